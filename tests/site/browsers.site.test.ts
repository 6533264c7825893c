import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { createSkillAuthor, PLUGIN, playSkill } from '../packs/plugin-author.ts';
import { serveFiles } from '../support/browser.ts';
import { CLAUDE_CODE } from '../support/hosts.ts';
import { startModel } from '../support/model.ts';
import { BROWSERS, openBrowser } from '../support/puppeteer.ts';

let [server, url, exported, run] = [];

// Every figure here is Claude Code's own: it counts 200 tokens for each reply of the model, and prices them.
beforeAll(async () => {
  await using model = await startModel(playSkill);
  const project = createSkillAuthor(PLUGIN, { packs: ['.'] });
  const env = CLAUDE_CODE.env(model);
  await project.run(['eval', '--trials', '1', '--label', 'first'], { env, reject: true });
  run = (await project.json(['eval', '--against', 'none', '--trials', '2'], { env })).json;
  for (const command of ['packs attach latest', 'packs sync', 'site', 'export latest --out sent.html'])
    await project.run(command.split(' '), { reject: true });
  server = await serveFiles(join(project.root, '.trialbook/site'), '/');
  url = `http://127.0.0.1:${server.address().port}/`;
  exported = pathToFileURL(join(project.root, 'sent.html')).href;
});
afterAll(() => server?.close().closeAllConnections());

describe.each(BROWSERS)('in %s', (name) => {
  let { page, problems, close, click, follow, read } = {};

  beforeAll(async () => {
    ({ page, problems, close, click, follow, read } = await openBrowser(name, [url, exported]));
  });
  afterEach(() => expect(problems.splice(0)).toEqual([]));
  afterAll(() => close?.());

  test("the overview has the host's tokens and cost, and their trend", async () => {
    await page.goto(url);
    expect(await read('h1')).toEqual(['The scenario passes']);
    expect((await read('.totals > div')).slice(3, 5)).toEqual([
      'Tokens 1,200 600 per trial',
      'Cost $0.0044 $0.0022 per trial',
    ]);
    expect(await read('#trend figcaption')).toEqual(['Pass rate, with its 95% interval', 'Cost of a trial']);
  });

  test('a filter leads to the run that failed, and on to the marks and the diff of per trial', async () => {
    await page.goto(`${url}runs/`);
    expect(await read('tbody .rate .status')).toEqual(['2/2', '0/2', '1/1']);
    await page.select('[name=result]', 'failures');
    expect(await read('tbody .rate .status')).toEqual(['0/2']);
    await follow('tbody tr:not([hidden]) th a');
    await follow('.matrix a.cell.fail');
    expect(await read('.outcome .status')).toEqual([expect.stringContaining('never mentions "quantity"')]);
    expect(await read('#files .prose mark')).toEqual(['invoiceTotal']);
    await click('#files .switch label:has([value=source])');
    expect([await read('#files .prose mark'), await read('#files .lines mark')]).toEqual([[], ['invoiceTotal']]);

    const locateAdded = () => page.$eval('.d2h-ins', (row) => row.getBoundingClientRect().x);
    const unified = await locateAdded();
    await click('#changes .switch label:has([value=split])');
    expect(await locateAdded()).toBeGreaterThan(unified + 200);
  });

  test('search leads from a reason to its trial', async () => {
    await page.goto(url);
    await page.keyboard.press('/');
    await page.keyboard.type('never mentions quantity');
    expect(await read('dialog a')).toEqual([expect.stringContaining('review.md never mentions "quantity"')]);
    await follow('dialog a');
    expect(await read('h1')).toEqual(['review, trial 0']);
  });

  test('an experiment shows its arms, and leads to their comparison', async () => {
    await page.goto(`${url}experiments/`);
    await follow('.answers a');
    expect(await read('#arms .values')).toEqual([
      expect.stringContaining('Passed 0/2 Cost $0.0029 per trial Tokens 800 per trial'),
      expect.stringContaining('Passed 2/2 Cost −25% Tokens −25%'),
    ]);
    await follow('#arms a[href*="compare/"]');
    expect(page.url()).toContain(`candidate=${run.runId}`);
    expect((await read('#results tbody tr'))[0]).toMatch(/^The whole trial 0\/2 2\/2 \+100 points/);
    expect(await read('#harness .d2h-ins code')).toContain('Look at the quantity.');
  });

  test('the list of packs has the gain of a plugin and its cost, and leads to its skill', async () => {
    await page.goto(`${url}packs/`);
    expect(await read('.gain')).toEqual([
      expect.stringMatching(/^\+100 points \(.+\) at 0\.75× the cost\. Without it, 0\/2 passed\.$/),
    ]);
    await follow('tbody .name');
    expect(await read('#prompts .name')).toEqual(['audit']);
  });

  test('the exported file opens from disk, and leads to a trial and back', async () => {
    await page.goto(exported);
    await click('#arms a.name');
    await click('.matrix a.cell.fail');
    expect(await read('#files .prose mark')).toEqual(['invoiceTotal']);
    await page.evaluate(() => history.back());
    expect(await read('.matrix tbody th')).toEqual(['Trial 0', 'Trial 1']);
  });
});
