import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { findViolations, openSite } from '../support/browser.ts';
import { REPOSITORY, scenario } from '../support/project.ts';
import {
  atlanteReport,
  buildSite,
  createAttached,
  createReader,
  createTarball,
  manifest,
  NAME,
  packFiles,
  preset,
  readTree,
  under,
} from './support.ts';

const MARKUP = '<img src=x onerror=alert(1)><script>alert(1)</script>';
const SCRIPTED = '@trialbook-examples/changelog';

let [reader, site, built] = [];

const small = (name, files = {}) =>
  under(
    name.replace('/', '-'),
    packFiles({ 'package.json': manifest({ name, description: `About ${name}.` }), ...files }),
  );

function createHostile() {
  const report = atlanteReport();
  report.meta.model = MARKUP;
  const evidence = { file: 'page.html', state: 'whole', bytes: 1, path: `../${MARKUP}.html` };
  Object.assign(report.scenarios.review.trials[0], { files: [evidence], diff: MARKUP });
  report.scenarios[`../../${MARKUP}`] = report.scenarios.review;
  const files = packFiles({
    'package.json': manifest({
      name: 'hostile.js',
      description: MARKUP,
      keywords: [MARKUP],
      license: MARKUP,
      scripts: { install: MARKUP },
    }),
    'atlante.jsonc': preset(MARKUP),
    'README.md': `# ${MARKUP}\n\n[a](javascript:alert(1)) [b](../../x) ![c](http://127.0.0.1:1/c.png)\n`,
    'eval/strict.eval.json': scenario({
      name: 'strict',
      description: MARKUP,
      task: { prompt: MARKUP, setup: ['echo', MARKUP] },
    }),
    'eval/report.json': report,
    'eval/page.html': MARKUP,
    'x.svg': `<svg>${MARKUP}</svg>`,
    [`eval/fixture/${MARKUP}`]: MARKUP,
    'a#b?c%2e%2e/index.html': MARKUP,
  });
  return createTarball(files, [{ path: 'package/../../x.html', content: MARKUP }]);
}

beforeAll(async () => {
  const folders = ['pack', 'report', '@acme-report', 'v', 'gone', 'damaged'].map((name) => `./${name}`);
  reader = createReader([...folders, 'hostile.tgz', join(REPOSITORY, 'examples/packs/changelog')], {
    ...small('report', { 'eval/report.json': atlanteReport() }),
    ...small('@acme/report', { 'eval/report.json': '{' }),
    ...small('v', { 'eval/report.json': { ...atlanteReport(), status: 'interrupted' } }),
    ...small('gone'),
    ...small('damaged'),
    'hostile.tgz': createHostile(),
  });
  cpSync((await createAttached()).root, join(reader.root, 'pack'), { recursive: true });
  await reader.sync();
  const inflated = atlanteReport();
  inflated.scenarios.strict.passRate = 1;
  reader.write({ 'pack/package.json': manifest({ version: '1.1.0' }), 'pack/eval/report.json': inflated });
  rmSync(join(reader.root, 'gone'), { recursive: true });
  await reader.sync();
  writeFileSync(join(reader.stored('damaged'), '1.0.0/snapshot.json'), '<<<<<<<');
  built = await buildSite(reader, '/a/b/');
  site = await openSite(built.out, '/a/b/');
});
afterEach(async () => {
  await site.closePages();
  expect(site.problems.splice(0)).toEqual([]);
});
afterAll(() => site?.close());

const textOf = async (route, selector = 'main', options) =>
  (await site.open(route, options)).locator(selector).innerText();
const badgeOf = (name) =>
  /<title>(.*)<\/title>/.exec(readFileSync(join(built.out, 'packs', name, 'badge.svg'), 'utf8'))[1];

test('every link works under a base path, and no name collides with a route', async () => {
  const names = ['report', '@acme/report', 'v', 'hostile.js'];
  const wanted = names.flatMap((name) => [`packs/${name}/`, `packs/${name}/report/`, `packs/${name}/v/1.0.0/`]);
  const files = readTree(built.out);
  const linked = new Set();
  for (const [path, html] of Object.entries(files).filter(([path]) => /^packs\/.*\.html$/.test(path))) {
    for (const [, link] of html.matchAll(/<(?:a|link|img|script) (?:[^>]*? )?(?:href|src)="([^"]*)"/g)) {
      const { pathname, hash } = new URL(link, `${site.url}${path}`);
      const route = pathname.slice('/a/b/'.length);
      expect(
        pathname.startsWith('/a/b/') && files[route.replace(/(^|\/)$/, '$1index.html')],
        `${link} in ${path}`,
      ).toEqual(expect.stringContaining(hash && `id="${hash.slice(1)}"`));
      linked.add(route);
    }
  }
  expect([...linked]).toEqual(expect.arrayContaining([...wanted, 'packs/v/v/1.0.0/report/strict/2/']));
  for (const name of names) expect(await textOf(`packs/${name}/`, 'h1')).toBe(`${name} 1.0.0`);
});

test('the list filters and sorts from its address, and never by pass rate', async () => {
  const page = await site.open('packs/?host=opencode&model=acme%2Fsmall&sort=-name');
  const names = () => page.locator('tbody a.name').allInnerTexts();
  expect(await names()).toEqual(['v', 'report', NAME]);
  expect(await page.locator('thead button').allInnerTexts()).toEqual([
    'Pack',
    'Self-reported gain',
    'Scenarios',
    'Tokens',
    'Updated',
  ]);

  await page.goto(`${site.url}packs/`);
  await page.getByLabel('Has a report').selectOption('no');
  expect(await names()).toEqual(['@acme/report', 'gone']);
  await page.getByLabel('Filter by text').fill('stale');
  expect(await page.evaluate(() => location.search)).toBe('?report=no&q=stale');
  await page.reload();
  expect(await names()).toEqual(['gone']);
});

test("Atlante's report shows its 0/3 scenario, down to the trial", async () => {
  expect(await textOf('packs/report/report/', '#scenario-strict')).toMatch(/0\/3\s+0% \(0% to 56%\)/);
  expect(await textOf('packs/report/report/')).toMatch(/Self-reported.*2 Mar 2026.*opencode.*acme\/small/s);
  expect(await textOf('packs/report/v/1.0.0/report/strict/1/', '.outcome')).toContain('exited 1, not 0');
});

test('an inflated rate is flagged on the page, the list and the badge, and is never displayed', async () => {
  expect(await textOf(`packs/${NAME}/report/`, '[data-finding=consistent]')).toMatch(
    /fails.*strict claims a passRate of 1, and its trials give 0\./s,
  );
  expect(await textOf('packs/', `tr[data-name="${NAME}"]`)).toMatch(/3\/6.*not consistent/s);
  expect(badgeOf(NAME)).toBe('self-reported: 3/6 passed, not consistent');
});

test('results are shown across versions', async () => {
  const page = await site.open(`packs/${NAME}/report/`);
  expect(await page.locator('#history tbody .cell').allInnerTexts()).toEqual(['3/3', '1/2', '0/3', '1/2']);
});

test.each([
  ['gone', 'The pack declares a report at eval/report.json, and does not ship it.', 'report missing'],
  ['@acme/report', 'The file is not valid JSON', 'report malformed'],
  ['v', 'run was interrupted.', '3/6 passed (interrupted)'],
])('what is wrong with the report of %s is explained', async (name, explanation, badge) => {
  expect(await textOf(`packs/${name}/`, '#results')).toContain(explanation);
  expect(await textOf(`packs/${name}/report/`)).toContain(explanation);
  expect(badgeOf(name)).toBe(`self-reported: ${badge}`);
});

test('a damaged snapshot is named, and the rest is built', async () => {
  expect(built.stderr).toContain("A pack's snapshot is left out of the site.");
  expect(await textOf('packs/', '.notice')).toContain('packs/damaged/1.0.0/snapshot.json');
});

test('a scripted report says so wherever its counts appear', async () => {
  expect(await textOf('packs/', `tr[data-name="${SCRIPTED}"] .rate`)).toContain('scripted');
  expect(await textOf(`packs/${SCRIPTED}/`, '#versions .rate')).toContain('scripted');
  for (const route of ['', 'report/', 'v/1.0.0/report/quiet-security-fix/0/']) {
    expect(await textOf(`packs/${SCRIPTED}/${route}`)).toContain('Scripted model:');
  }
  expect(badgeOf(SCRIPTED)).toMatch(/^self-reported: .*\(scripted\)$/);
});

test("the site's search finds a pack by its agent", async () => {
  const page = await site.open('packs/');
  await page.keyboard.press('/');
  await page.locator('site-search input').fill('changelog-writer');
  const result = page.locator('site-search a').first();
  expect(await result.innerText()).toMatch(/@trialbook-examples\/changelog.*self-reported 6\/6 passed \(scripted\)/s);
  expect(await result.getAttribute('href')).toMatch(new RegExp(`/a/b/packs/${SCRIPTED}/$`));
});

test('markup in a pack stays text, and none of its files is served as a page', async () => {
  const page = await site.open('packs/hostile.js/');
  for (const part of ['.lead', '#readme', '#prompts', '#commands', '#scenarios', '#results']) {
    expect(await page.locator(part).innerText()).toContain(MARKUP);
  }
  expect(await page.locator('#readme .prose :is(a, img)').count()).toBe(0);
  const live = Object.entries(readTree(built.out)).filter(([path]) => !/\.(txt|bin|json)$/.test(path));
  const outsideAttributes = (text) => text.replace(/="[^"]*"/g, '');
  expect(
    live.filter(([, text]) => /<img src=x|<script>alert/.test(outsideAttributes(text))).map(([path]) => path),
  ).toEqual([]);
  expect(
    live
      .map(([path]) => path)
      .filter((path) => /^(raw|packs)\//.test(path) && !/\/(index\.html|badge\.svg)$/.test(path)),
  ).toEqual([]);
});

test('the list, a prompt and a file can be read without JavaScript', async () => {
  const page = await site.open('packs/', { javaScriptEnabled: false });
  await page.getByRole('link', { name: NAME, exact: true }).click();
  await page.waitForURL(`**/${NAME}/`);
  expect(await page.locator('#prompts').innerText()).toContain('You review code.');
  await page.locator('#files summary', { hasText: 'fixture/' }).click();
  await page.locator('#files').getByRole('link', { name: 'invoice.js' }).click();
  await page.waitForURL('**/files/**');
  expect(await page.locator('#file').innerText()).toContain('export function invoiceTotal');
  const download = await page.getByRole('link', { name: 'Download' }).getAttribute('href');
  expect(await (await fetch(new URL(download, site.url))).text()).toBe(reader.read('pack/eval/fixture/invoice.js'));
});

test('axe finds nothing in either theme, and nothing overflows 1280 or 375 px', async () => {
  const page = await site.open(`packs/${NAME}/`);
  const file = (await page.locator('#files a').last().getAttribute('href')).slice('/a/b/packs/'.length);
  for (const route of [
    '',
    `${NAME}/`,
    `${NAME}/report/`,
    `${NAME}/v/1.0.0/report/strict/1/`,
    'gone/',
    'gone/report/',
    'hostile.js/',
    `${SCRIPTED}/`,
    file,
  ]) {
    await page.goto(`${site.url}packs/${route}`);
    await page.evaluate(() => {
      for (const details of document.querySelectorAll('details')) details.open = true;
    });
    for (const [colorScheme, width] of [
      ['light', 1280],
      ['dark', 375],
    ]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 800 });
      expect(await findViolations(page, { coloursOnly: colorScheme === 'dark' }), route).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), route).toBeLessThanOrEqual(width);
    }
  }
});
