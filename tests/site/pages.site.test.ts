import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { listFiles } from '../../runner/site/files.ts';
import { findViolations, openSite, readTexts as read } from '../support/browser.ts';
import { INVOICE } from '../support/project.ts';
import { createStory, HOSTILE } from './story.ts';

let [ids, site, out, built] = [];

beforeAll(async () => {
  const story = await createStory();
  ids = story.ids;
  out = join(story.project.root, '.trialbook/site');
  built = await story.project.run(['site', '--base', '/a/b/']);
  expect(built.exitCode, built.stderr).toBe(0);
  site = await openSite(out, '/a/b/');
});
afterEach(async () => {
  await site.closePages();
  expect(site.problems.splice(0)).toEqual([]);
});
afterAll(() => site?.close());

const listPageTypes = () => [
  ...['', 'runs/', `runs/${ids.after}/`, `runs/${ids.stopped}/`, 'scenarios/review/', '404.html'],
  ...[`runs/${ids.after}/review/1/`, `runs/${ids.stopped}/review/0/`, `runs/${ids.hostile}/hostile/0/`],
  `compare/?base=${ids.before}&candidate=${ids.after}`,
];

/** Opens a page with everything unfolded, and whatever its script fetches in place. */
async function openWhole(route, options) {
  const page = await site.open(route, options);
  if (route.startsWith('compare/')) await page.locator('#harness .d2h-ins').waitFor();
  await page.evaluate(() => {
    for (const fold of document.querySelectorAll('details')) fold.open = true;
  });
  return page;
}

describe.each([true, false])('with JavaScript %s', (javaScriptEnabled) => {
  test('a cell of the home page leads to a marked line of review.md', async () => {
    const page = await site.open('', { javaScriptEnabled });
    await page.locator('.grid .cell.flaky').first().click();
    await page.locator('.matrix tr', { hasText: 'Trial 0' }).locator('.cell').nth(1).click();
    await page.waitForURL(/review\/0\/#check-2$/);
    if (!javaScriptEnabled) await page.locator('#check-2:not([open]) > summary').click();
    await page.locator('#check-2').getByRole('link', { name: '5', exact: true }).click();
    const marks = page.locator('.lines > :target mark');
    await marks.first().waitFor();
    expect(await marks.evaluateAll((all) => all.map((mark) => [mark.textContent, mark.dataset.check]))).toEqual([
      ['invoiceTotal', '1'],
      ['quantity', '2'],
    ]);
  });

  test('a red cell leads to its cause in two clicks, and on to the hunk', async () => {
    const page = await site.open('', { javaScriptEnabled });
    await page.locator('.grid .cell.flaky').first().click();
    await page.locator('.matrix tr', { hasText: 'Trial 1' }).locator('.cell.fail').click();
    await page.waitForURL(/review\/1\/#check-3$/);
    expect(await read(page, '.outcome p')).toEqual([
      'Failed: invoice.js changed outside the allowlist.',
      "Look at the diff to see what else the agent edited or created. If it is a cache, add it to the fixture's .gitignore.",
    ]);
    await page.locator('#check-3').getByRole('link', { name: 'invoice.js' }).click();
    await page.locator('.d2h-info:target').waitFor();
    expect(await read(page, ':target ~ .d2h-ins ins')).toEqual(['* item.quantity']);
  });

  test('a file switches between its two views, each with the marks', async () => {
    const page = await site.open(`runs/${ids.after}/review/0/`, { javaScriptEnabled });
    const marked = ['invoiceTotal', 'quantity', 'quantity'];
    expect(await read(page, '#files .prose mark:visible')).toEqual(marked);
    await page.locator('#files').getByLabel('Source').check();
    expect(await read(page, '#files .lines mark:visible')).toEqual(marked);
    expect(await page.locator('#files .prose').isVisible()).toBe(false);
    expect(await read(page, '#files .lines .section')).toEqual(['# Review']);
  });
});

test('under /a/b/ on a plain file server, every link and anchor works', async () => {
  const routes = await site.crawl();
  const pages = listFiles(out).filter((path) => path.endsWith('index.html'));
  const reached = new Set(routes.map((route) => `${route.split('?')[0]}index.html`));
  expect(pages.filter((path) => !reached.has(path))).toEqual([]);
});

test('search opens with a slash, and leads from a reason to its trial', async () => {
  const page = await site.open(`runs/${ids.before}/review/0/`);
  await page.keyboard.press('/');
  await page.keyboard.type('never mentions quantty');
  await expect.poll(() => read(page, 'dialog a > span:not(.tag)')).toEqual(['review.md never mentions "quantity"']);
  expect(await findViolations(page)).toEqual([]);
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('Enter');
  await page.waitForURL(`${site.url}runs/${ids.after}/review/2/`);
});

test('each type of page fits a phone, loads at most 30 kB of gzipped script, and passes axe in both themes', async () => {
  const weigh = (paths) => paths.reduce((sum, path) => sum + gzipSync(readFileSync(join(out, path))).length, 0);
  for (const route of listPageTypes()) {
    const page = await openWhole(route, { viewport: { width: 375, height: 700 } });
    expect(await page.evaluate(() => document.documentElement.scrollWidth), route).toBe(375);

    const names = await page.evaluate(() => performance.getEntriesByType('resource').map(({ name }) => name));
    const loaded = names.map((name) => name.slice(site.url.length));
    const scripts = weigh(loaded.filter((path) => path.endsWith('.js')));
    expect(scripts, route).toBeGreaterThan(0);
    expect(scripts, route).toBeLessThanOrEqual(30_000);

    // The point of this one is its markup. Its 2,600 lines would take axe minutes.
    await page.evaluate(() => {
      for (const line of document.querySelectorAll(':is(.lines, .d2h-wrapper) > :nth-child(n+30)')) line.remove();
    });
    await page.setViewportSize({ width: 1280, height: 720 });
    if (route.endsWith('/review/1/')) {
      expect(weigh([`${route}index.html`, ...loaded])).toBeLessThanOrEqual(60_000);
      await page.locator('#files').getByLabel('Source').check();
    }
    expect(await findViolations(page), route).toEqual([]);
    await page.emulateMedia({ colorScheme: 'dark' });
    expect(await findViolations(page, { coloursOnly: true }), route).toEqual([]);
    await page.context().close();
  }
});

test('markup in review.md is shown as text, and nothing runs or is fetched', async () => {
  const page = await openWhole(`runs/${ids.hostile}/hostile/0/`);
  const review = page.locator('.file', { hasText: 'onerror' });
  const rendered = await review.locator('.prose').innerText();
  for (const line of HOSTILE.split('\n').filter((text) => !text.startsWith('````'))) expect(rendered).toContain(line);
  expect((await review.locator('.lines code').allTextContents()).join('\n')).toBe(HOSTILE.trimEnd());
  expect(await page.locator('main :is(script, img, svg, b), a[href^=javascript]').count()).toBe(0);
  expect(await page.title()).toBe('hostile, trial 0 · Trialbook');
  expect(await read(page, '.crumbs a')).toEqual(['Runs', '<i>hostile</i>']);
});

test('the policy blocks a script and an image that escaping had let through', async () => {
  const page = await site.open('');
  const blocked = await page.evaluate(
    () =>
      new Promise((resolve) => {
        const directives = new Set();
        addEventListener('securitypolicyviolation', ({ effectiveDirective }) => {
          if (directives.add(effectiveDirective).size === 2) resolve([...directives].sort());
        });
        const markup = '<script>document.title = "ran"</script><img src="https://example.org/a.png">';
        document.body.append(document.createRange().createContextualFragment(markup));
      }),
  );
  expect(blocked).toEqual(['img-src', 'script-src-elem']);
  expect(await page.title()).toBe('Overview · Trialbook');
  await page.context().close();
  expect(site.problems.splice(0).filter((problem) => !problem.includes('Content Security Policy'))).toEqual([]);
});

test("an agent's page is downloaded as plain text", async () => {
  expect(listFiles(join(out, 'raw')).filter((path) => !/^[^.]+\.(txt|bin)$/.test(path))).toEqual([]);
  const page = await site.open(`runs/${ids.hostile}/hostile/0/`);
  const link = page.locator('.file', { hasText: 'page.html' }).locator('a[download]');
  await page.goto(new URL(await link.getAttribute('href'), site.url).href);
  expect(await page.locator('body').innerText()).toBe('<script>document.title = "ran"</script>\n');
  site.problems.splice(0, Infinity, ...site.problems.filter((problem) => !problem.includes('favicon.ico')));
});

test('a diff explains binary and moved files, and holds a long one whole', async () => {
  const page = await openWhole(`runs/${ids.hostile}/hostile/0/`);
  expect(await read(page, '#changes .note')).toEqual(['A binary file.', 'Moved, with the same content.']);
  expect(await page.locator('#changes .d2h-ins').count()).toBeGreaterThan(5000);
  expect(await read(page, '#changes .path')).toContain('invoice.js → moved.js');
});

test('a new file in UTF-16 has its lines in the diff', async () => {
  const page = await openWhole(`runs/${ids.hostile}/hostile/0/`);
  const lines = page.locator('#changes details', { hasText: 'wide.txt' }).locator('.d2h-ins code');
  expect(await lines.allTextContents()).toEqual(['one', 'two']);
});

test('a diff goes side by side, and stays so on the next page', async () => {
  const page = await site.open(`runs/${ids.after}/review/1/`);
  const locate = async () =>
    Promise.all(['del', 'ins'].map((kind) => page.locator(`#diff-1 .d2h-${kind}`).boundingBox()));
  const [deleted, added] = await locate();
  expect(added.y).toBeGreaterThan(deleted.y);
  await page.getByLabel('Side by side').check();
  await page.reload();
  const [left, right] = await locate();
  expect([right.y, right.x > left.x]).toEqual([left.y, true]);
});

test("a command's output keeps its colours, and keys lead to the next failure", async () => {
  const page = await openWhole(`runs/${ids.after}/review/2/`);
  expect(await read(page, '#check-4 .ansi-green')).toEqual(['all good']);
  await page.keyboard.press('f');
  await page.waitForURL(/review\/1\/$/);
});

test('a transcript folds the calls that went well', async () => {
  const page = await site.open(`runs/${ids.stopped}/review/0/`);
  expect(await read(page, '.timeline > li > :last-child')).toEqual([
    'Prompt Review invoice.js.',
    'read invoice.js',
    'shell npm test error subagent tester output 1 failed',
    'Warning from the host Retrying.',
    'Agent Done </div><script>.',
  ]);
});

test('the home page says how the harness is doing and what changed', async () => {
  const page = await site.open('');
  expect(await read(page, 'h1')).toEqual(['1 scenario failing, 1 flaky']);
  expect(await read(page, '#changes .row')).toEqual([
    'turned flaky review 3/3 → 1/3 by itself, could be chance',
    'Since before, with a changed harness. Compare the two',
  ]);
  expect(readFileSync(join(out, 'badge.svg'), 'utf8')).toContain('<title>evals: 1/4 passed</title>');
});

test("a scenario's page has the text of its fixture, but for keys and files such as .env", async () => {
  const page = await openWhole('scenarios/review/');
  expect(await read(page, '#fixture .file .path')).toEqual(['invoice.js', 'key.txt']);
  expect((await page.locator('#fixture .lines code').allTextContents()).join('\n')).toBe(`${INVOICE}[redacted]`);
  expect(await read(page, '#fixture .paths li')).toEqual(['.env']);
});

test('a corrupt report is named in the output and on the site', async () => {
  const file = 'content/runs/2025-01-01T00-00-00-dead/report.json';
  expect(built.stderr).toContain(
    `A run is left out of the site. The file is not valid JSON: it ends too early\n  at: ${file}:1:12`,
  );
  expect((await read(await site.open('runs/'), '.notice'))[0]).toContain(`${file}: The file is not valid JSON`);
});

test('a run keeps outages apart, and says that it is unfinished and its harness stale', async () => {
  const page = await site.open(`runs/${ids.stopped}/`);
  expect(await read(page, '.notice strong')).toEqual(['Unfinished.', 'Stale harness.']);
  expect(await read(page, '.matrix tbody td:first-of-type')).toEqual(['timeout', 'pass']);
  expect(await read(page, '#ungraded tbody .status')).toEqual(['outage', 'skipped']);
  expect((await read(page, '.totals > div'))[0]).toBe('Passed 1/2 1 outage, 1 skipped');
});

test('a scripted run says so wherever its counts are', async () => {
  const places = [
    ['', `.grid thead th:has([href*="${ids.scripted}"])`],
    ['runs/', `tr:has([href*="${ids.scripted}"]) .rate`],
    ['scenarios/review/', `tr:has([href*="${ids.scripted}"]) .rate`],
    [`runs/${ids.scripted}/`, '.totals'],
    [`runs/${ids.scripted}/review/0/`, '.notice'],
    [`compare/?base=${ids.scripted}&candidate=${ids.after}`, '#verdict .notice >> nth=0'],
  ];
  for (const [route, selector] of places) {
    expect(await (await site.open(route)).locator(selector).innerText(), route).toMatch(/scripted/i);
  }
});

test("Atlante's report renders with what it has, whatever its scenarios are called", async () => {
  const page = await site.open(`runs/${ids.foreign}/`);
  expect(await read(page, 'summary .name')).toEqual(['../<b>odd</b> name?#', 'constructor']);
  await page.locator('.cell.fail').first().click();
  await page.waitForURL(/#check-1$/);
  expect(await read(page, 'h1, .d2h-del code, #changes .notice strong')).toEqual([
    '../<b>odd</b> name?#, trial 0',
    'old',
    'Cut.',
  ]);
});

describe('the compare page', () => {
  const headline = (page) => page.locator('#verdict .outcome > .status').innerText();

  test('puts the diff of the harness beside the results of each scenario and check', async () => {
    const page = await site.open('');
    await page.getByRole('link', { name: 'Compare the two' }).click();
    expect(await headline(page)).toBe('Inconclusive: these trials do not tell the two runs apart.');
    const rows = await read(page, '#results tbody tr');
    expect(rows).toHaveLength(5);
    expect(rows[0]).toBe('The whole trial 3/3 1/3 −67 points −94 to +6 inconclusive');
    expect((await read(page, '#results .facts > div')).slice(0, 3)).toEqual([
      'Score 100% → 83%',
      expect.stringMatching(/^Time /),
      'Chance of 3 passes in a row 100% → 0%',
    ]);
    expect(rows[2]).toContain('review.md mentions "quantity" 3/3 2/3');
    expect(await read(page, '#harness code')).toEqual([
      'Report defects. Do not fix them.',
      'Report defects. Be brief.',
    ]);
    const [results, harness] = await Promise.all(['#results', '#harness'].map((id) => page.locator(id).boundingBox()));
    expect(harness.x).toBeGreaterThan(results.x + results.width);
  });

  test('keeps the choice in the address, and says what makes runs not comparable', async () => {
    const page = await site.open('compare/');
    await page.waitForURL(`${site.url}compare/?base=${ids.before}&candidate=${ids.after}`);
    await page.locator('[name=base]').selectOption(ids.stopped);
    await page.getByRole('button', { name: 'Swap' }).click();
    await page.reload();
    expect(await page.evaluate(() => location.href)).toBe(
      `${site.url}compare/?base=${ids.after}&candidate=${ids.stopped}`,
    );
    expect(await headline(page)).toBe('Not comparable: the runs differ in more than the harness.');
    expect(await read(page, '#verdict .advice')).toContain('the host differs (shell, then opencode)');
  });

  test('explains a run that is gone, and the lack of JavaScript', async () => {
    const page = await site.open('compare/?base=<b>gone');
    expect(await page.locator('#verdict .notice').innerText()).toBe('This site has no run "<b>gone". Choose another.');
    const plain = await site.open('compare/', { javaScriptEnabled: false });
    expect(await plain.locator('main').innerText()).toContain('trialbook compare previous latest');
  });
});

test('a check shows the text that it read: the answer, or a hidden file that replaced the written one', async () => {
  const page = await openWhole(`runs/${ids.hostile}/hostile/0/`);
  expect(await read(page, '#answer .prose mark')).toEqual(['wrote']);
  expect(await read(page, '.file:has-text("as a check read it") code')).toEqual(['the hidden copy']);
  expect(await read(page, '#check-5 mark')).toEqual(['hidden']);
});
