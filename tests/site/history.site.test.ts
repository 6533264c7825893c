import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { openSite, readTexts as read } from '../support/browser.ts';
import { createProject } from '../support/project.ts';
import { storeRun } from './stored-runs.ts';

let [site, long, regraded] = [];

beforeAll(async () => {
  const project = createProject({ 'trialbook.jsonc': { content: 'content' } });
  const store = (day, options) => storeRun(project.root, { day, label: `day ${day}`, ...options });
  const step = { type: 'tool', tool: 'read', name: 'read', status: 'ok', output: 'Some output.\n'.repeat(20) };
  const events = Array.from({ length: 10_000 }, (_, at) =>
    at === 5 ? { ...step, output: 'x'.repeat(20_000_000) } : step,
  );
  const cited = { index: 0, type: 'tool-used', verdict: 'pass', evidence: { tool: 'read', events: [5000] } };
  long = await store(1, { scenarios: { long: [{ events, checks: [cited] }] } });
  for (let day = 2; day <= 24; day++) await store(day, { scenarios: { filler: [{ cost: day }] } });

  const [pass, fail] = [
    ['pass', 'pass'],
    ['fail', 'fail'],
  ];
  const revised = { harness: 'Revised.\n' };
  const reworded = { ...revised, task: 'Another prompt.' };
  await store(25, { scenarios: { review: fail } });
  await store(26, { scenarios: { review: pass }, meta: { model: 'test/large' } });
  await store(27, { scenarios: { review: pass }, ...revised });
  const original = await store(28, { scenarios: { review: pass, mended: fail, steady: pass }, ...reworded });
  await store(29, { scenarios: { review: fail, mended: pass, steady: pass }, ...reworded });
  const derivedFrom = { kind: 'regrade', runs: [original.id] };
  regraded = await store(30, { scenarios: { review: pass, mended: fail, steady: pass }, ...reworded, derivedFrom });
  await store(31, { scenarios: { steady: ['pass'] }, ...reworded, status: 'running' });

  const { exitCode, stderr } = await project.run(['site']);
  expect(exitCode, stderr).toBe(0);
  site = await openSite(join(project.root, '.trialbook/site'));
});
afterEach(async () => {
  await site.closePages();
  expect(site.problems.splice(0)).toEqual([]);
});
afterAll(() => site?.close());

test('of 10,000 events and a 20 MB line, the page says what was cut and links the stored file', async () => {
  const route = `runs/${long.id}/long/0/`;
  expect((await (await fetch(site.url + route)).text()).length).toBeLessThan(300_000);
  const page = await site.open(`${route}#event-6`);
  expect(await read(page, '#transcript h2')).toEqual(['Transcript 10,000 steps, 10,000 tool calls']);
  expect(await read(page, '.gap')).toEqual(
    [4940, 4939].map((count) => `${count.toLocaleString('en')} more steps. Download the stored transcript`),
  );
  expect(await page.locator('#event-5001, #event-10000').count()).toBe(2);
  expect(await page.locator('#event-6 .fold').innerText()).toMatch(/^19,999,\d{3} more characters/);
  const stored = await fetch(new URL(await page.locator('#event-6 .fold a').getAttribute('href'), site.url));
  expect((await stored.text()).trimEnd().split('\n')).toHaveLength(10_000);
});

test('the home page goes by finished runs, and counts a regrade in the place of its original', async () => {
  const page = await site.open('');
  expect(await read(page, 'h1, .notice')).toEqual([
    '1 scenario failing, 4 passing',
    'A later run, day 31, is unfinished.',
  ]);
  expect((await read(page, '#changes .row')).slice(0, 2)).toEqual([
    'regressed review 2/2 → 0/2 by itself, could be chance',
    'recovered mended 0/2 → 2/2 by itself, could be chance',
  ]);
  expect((await read(page, '.grid thead a')).slice(0, 4)).toEqual(['day 31', 'day 29', 'day 30', 'day 27']);
});

test("a scenario's chart has a series for each model, marks a new harness, and breaks where the task changed", async () => {
  const page = await site.open('scenarios/review/');
  const chart = page.locator('.chart').first();
  const across = (selector, names) =>
    chart
      .locator(selector)
      .evaluateAll(
        (all, keys) => all.map((element) => keys.map((key) => Number.parseFloat(element.getAttribute(key)))),
        names,
      );
  // The five runs stand at 10%, 30%, 50%, 70% and 90%.
  expect(await across('.series-0 > .join', ['x1', 'x2'])).toEqual([
    [10, 50],
    [70, 90],
  ]);
  expect(await across('a.series-1 > svg', ['x'])).toEqual([[30]]);
  expect(await across('.change > svg', ['x'])).toEqual([[40]]);
  expect(await read(page, '#checks .row')).toEqual(['1 review.md exists fails most 4 of 8']);
  expect(await read(page, '.prompt')).toEqual(['Another prompt.']);
  await chart.locator('a.series-0').nth(2).click();
  await page.waitForURL(`${site.url}runs/${regraded.id}/#scenario-review`);
});

test('the list of runs keeps its page, filters and order in the address', async () => {
  const page = await site.open('runs/');
  const listRuns = () => read(page, 'tbody th a');
  expect(await read(page, '.pager span')).toEqual(['1 to 25 of 31 runs']);
  await page.getByRole('button', { name: 'Next' }).click();
  expect(await listRuns()).toEqual([6, 5, 4, 3, 2, 1].map((day) => `day ${day}`));

  await page.getByLabel('Scenario', { exact: true }).selectOption('filler');
  await page.getByLabel('Filter by text').fill('01-2');
  await page.getByRole('button', { name: 'Cost' }).click();
  await page.getByRole('button', { name: 'Cost' }).click();
  expect(await page.evaluate(() => location.href)).toBe(`${site.url}runs/?scenario=filler&q=01-2&sort=cost`);
  await page.reload();
  expect(await listRuns()).toEqual([20, 21, 22, 23, 24].map((day) => `day ${day}`));
  await page.goBack();
  await expect.poll(listRuns).toEqual([24, 23, 22, 21, 20].map((day) => `day ${day}`));

  expect(await read(await site.open('runs/?model=gone'), '.pager span')).toEqual(['No run matches.']);
  expect(await (await site.open('runs/', { javaScriptEnabled: false })).locator('tbody tr:visible').count()).toBe(31);
});
