import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { findViolations, openSite, readTexts as read } from '../support/browser.ts';
import { createProject } from '../support/project.ts';
import { listFiles } from '../support/runs.ts';
import { storeRun } from './stored-runs.ts';

const patch = (...lines) => `diff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n${lines.join('\n')}\n`;
const OUTAGE = { verdict: 'infra-error', fault: 'host', error: 'It crashed.' };
const [pass, fail] = [Array(3).fill('pass'), Array(3).fill('fail')];
let [project, site, runs] = [];

beforeAll(async () => {
  project = createProject({ 'trialbook.jsonc': { content: 'content' } });
  const store = (day, scenarios, options) =>
    storeRun(project.root, { day, label: `day ${day}`, scenarios, ...options });
  const whole = { meta: { wholeSuite: true } };
  const long = [];
  for (let day = -49; day <= 0; day++)
    long.push(
      await storeRun(project.root, {
        day: day + 100,
        label: `old ${day}`,
        scenarios: { long: ['pass'] },
        meta: { host: 'other' },
      }),
    );
  const late = [1000, 2000].map((durationMs) => ({ verdict: 'timeout', durationMs }));
  const secret = { patch: patch('-a', '+WITHDRAWN'), diff: patch('-a', '+WITHDRAWN'), files: { 'b.txt': 'b' } };
  runs = {
    long,
    first: await store(1, { breaks: pass, steady: pass, deleted: fail }, whole),
    partial: await store(2, { steady: [secret, { patch: patch('-same\r', '+same') }, 'pass'] }),
    full: await store(
      3,
      { breaks: fail, steady: pass, mixed: [OUTAGE, OUTAGE, OUTAGE, ...late, 'pass'], down: [OUTAGE] },
      whole,
    ),
    crashes: await store(4, { steady: ['pass', OUTAGE, OUTAGE] }),
    last: await store(5, { steady: pass }, { harness: 'Revised.\n' }),
  };
  rmSync(listFiles(runs.partial.folder).find((file) => file.includes('/0-1/') && file.includes('patch')));
  const { exitCode, stderr } = await project.run(['site']);
  expect(exitCode, stderr).toBe(0);
  site = await openSite(join(project.root, '.trialbook/site'));
});
afterEach(async () => {
  await site.closePages();
  expect(site.problems).toEqual([]);
});
afterAll(() => site.close());

test('a later run of one passing scenario, or on another host, does not turn the overview or the badge green', async () => {
  const page = await site.open();
  expect(await read(page, 'h1')).toEqual(['1 scenario failing, 1 flaky, 1 not graded, 1 passing']);
  expect(await read(page, '#failing .name')).toEqual(['breaks', 'mixed']);
  expect((await read(page, '#failing .row'))[0]).toContain('as of 3 Jan 2026');
  expect(await read(page, '#older')).toEqual([
    expect.stringMatching(/3 scenarios is from an earlier run.*For 3 of them the harness has changed/),
  ]);
  expect(await read(page, '#others .name')).toEqual(['other · test/small']);
  expect(await page.locator('#trend .chart').count()).toBe(2);
  expect(project.read('.trialbook/site/badge.svg')).toMatch(/4\/9 passed.*#cf222e/s);
  expect(await findViolations(page)).toEqual([]);
});

test('each scenario is set against its own last result, across a partial run', async () => {
  expect(await read(await site.open(), '#changes .row:has(.name)')).toEqual([
    expect.stringMatching(/^regressed breaks since day 1, with the same harness 3\/3 → 0\/3/),
  ]);
});

test('outages stand apart from failures, and timeouts are one reason', async () => {
  const page = await site.open();
  expect(await read(page, '#failing .row:has-text("mixed") .reasons li')).toEqual([
    expect.stringMatching(/time limit.* 2 trials$/),
  ]);
  expect(await read(page, '#ungraded .reasons li')).toEqual([expect.stringContaining('It crashed.')]);
});

test('the result filter leaves crashes out of all passed, follows the scenario filter, and survives Back', async () => {
  const list = async (query) => read(await site.open(`runs/?host=opencode&${query}`), 'tbody th a');
  expect(await list('result=all+passed')).toEqual(['day 5', 'day 2']);
  expect(await list('result=all+passed&scenario=breaks')).toEqual(['day 1']);
  expect(await list('result=failures&scenario=steady')).toEqual([]);

  const page = await site.open('runs/');
  await page.getByLabel('Host').selectOption('opencode');
  await page.getByRole('link', { name: 'day 5' }).click();
  await page.waitForURL(/runs\/[^/?]+\/$/);
  await page.goBack();
  await expect.poll(() => page.getByLabel('Host').inputValue()).toBe('opencode');
});

test('a click in a crowded chart opens the run under the pointer', async () => {
  const page = await site.open('scenarios/long/', { viewport: { width: 375, height: 700 } });
  const { x, y, width, height } = await page.locator('.chart').first().locator('.mark').nth(20).boundingBox();
  await page.mouse.click(x + width / 2, y + height / 2);
  await page.waitForURL(new RegExp(runs.long[20].id));
});

test('a deleted patch is published nowhere, and a change of line ends is explained', async () => {
  const published = listFiles(join(project.root, '.trialbook/site'));
  expect(published.filter((file) => readFileSync(file, 'utf8').includes('WITHDRAWN'))).toEqual([]);
  expect(await read(await site.open(`runs/${runs.partial.id}/steady/1/`), '#changes .note')).toEqual([
    expect.stringContaining('Only line ends'),
  ]);
});

test("on a phone a failure's reason is in view, and advice cites no transcript that is not there", async () => {
  const page = await site.open(`runs/${runs.full.id}/`, { viewport: { width: 375, height: 700 } });
  const { x, width } = await page.locator('#scenario-breaks td.why').first().boundingBox();
  expect(x + width).toBeLessThanOrEqual(375);
  for (const [route, selector] of [
    ['scenarios/breaks/', '#runs td.why'],
    ['runs/', 'tbody .rate'],
    [`compare/?base=${runs.first.id}&candidate=${runs.full.id}`, '#results td .status'],
  ]) {
    const other = await site.open(route, { viewport: { width: 375, height: 700 } });
    const box = await other.locator(selector).first().boundingBox();
    expect(box.x + box.width, route).toBeLessThanOrEqual(375);
  }
  expect((await read(await site.open(`runs/${runs.full.id}/mixed/3/`), '.advice')).join()).toMatch(
    /^The trial did not complete(?!.*transcript)/,
  );
});

test.each([
  ['timed out', 'time limit'],
  ['review.md exists', 'steady'],
])('a search for "%s" finds it', async (query, words) => {
  const page = await site.open();
  await page.keyboard.press('/');
  await page.getByRole('searchbox').fill(query);
  await page.locator('dialog li', { hasText: words }).first().waitFor();
  expect(await page.locator('dialog li').count()).toBeLessThan(10);
});

test('a trial whose only change is to a private file does not say that nothing changed', async () => {
  const project = createProject({ 'trialbook.jsonc': { content: 'content' } });
  const changes = [{ path: 'NOTES.md', change: 'modified', kind: 'file', private: true }];
  const { id } = await storeRun(project.root, { scenarios: { review: [{ verdict: 'pass', changes }] } });
  await project.run(['site', '--out', 'out'], { reject: true });
  const page = project.read(`out/runs/${id}/review/0/index.html`);
  expect(page).toMatch(/NOTES\.md<\/code> was modified/);
  expect(page).not.toContain('changed nothing');
});

test.each([
  [[], 'unlikely to be chance'],
  [['b', 'c', 'd'], 'in this suite, could be chance'],
])('beside the scenarios %j, a fall is %j', async (others, words) => {
  const own = createProject({ 'trialbook.jsonc': { content: 'content' } });
  const all = (verdict) => Array(4).fill(verdict);
  const rest = (trials) => Object.fromEntries(others.map((name) => [name, trials]));
  await storeRun(own.root, { day: 1, scenarios: { a: all('pass'), ...rest(['pass', 'pass', 'fail', 'fail']) } });
  await storeRun(own.root, { day: 2, scenarios: { a: all('fail'), ...rest(['pass', 'pass', 'pass', 'fail']) } });
  await own.run(['site']);
  expect(own.read('.trialbook/site/index.html')).toContain(`>${words}<`);
});
