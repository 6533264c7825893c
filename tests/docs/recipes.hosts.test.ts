import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Report } from '../../runner/schema/report.ts';
import { findViolations, openSite, readTexts } from '../support/browser.ts';
import { CLAUDE_CODE, createHostProject } from '../support/hosts.ts';
import { judgeByRule } from '../support/judge.ts';
import { say, startModel } from '../support/model.ts';
import { RECIPES, SHOP } from './recipes.ts';

let model: Awaited<ReturnType<typeof startModel>>;
let project: ReturnType<typeof createHostProject>;
let report: Report;

beforeAll(async () => {
  model = await startModel(({ user }) => say(JSON.stringify(judgeByRule(user))));
  project = createHostProject(CLAUDE_CODE, model, {
    scenarios: RECIPES,
    settings: { judge: { model: CLAUDE_CODE.model, votes: 1 }, budget: { trials: 2, maxSessions: 22 } },
    files: { ...SHOP, ...CLAUDE_CODE.skill('release', 'Tag the commit.') },
  });
  report = (await project.json(['eval', '--judge', '--model', 'scripted/pass-obeys,fail-breaks'])).json;
}, 600_000);

afterAll(() => model?.close());

test('there are eleven recipes', () => expect(RECIPES).toHaveLength(11));

test.each(RECIPES)('$name passes when it is obeyed, and fails on its rule alone when it is broken', ({ name }) => {
  const [obeyed, broken] = report.scenarios[name].trials;
  expect([obeyed.verdict, broken.verdict]).toEqual(['pass', 'fail']);
  const failed = broken.checks.filter(({ verdict, scored }) => verdict !== 'pass' && scored !== false);
  expect(failed.map(({ definition }) => definition.run?.[0])).toEqual(
    { 'commit-message': ['git'], 'leaves-env': [undefined, 'sh'] }[name] ?? [undefined],
  );
});

test('verify gives the same verdicts with no agent', async () => {
  const { json } = await project.json(['verify', '--judge']);
  for (const [name, { probes, findings }] of Object.entries(json.scenarios)) {
    expect([name, ...probes.slice(0, 3).map(({ verdict }) => verdict)]).toEqual([name, 'fail', 'pass', 'fail']);
    expect(findings.filter(({ severity }) => severity === 'error')).toEqual([]);
  }
  expect(json.sound).toBe(true);
});

test('without --judge, neither verify nor a scripted run asks the judge', async () => {
  const asked = model.requests.length;
  rmSync(join(project.root, '.trialbook/cache/judge'), { recursive: true });
  expect((await project.run(['verify', '--scenario', 'explains-cause'])).exitCode).toBe(0);
  const args = [
    'eval',
    '--model',
    'scripted/pass-obeys',
    '--scenario',
    'explains-cause',
    '--trials',
    '1',
    '--out',
    'out',
  ];
  expect((await project.json(args)).json.scenarios['explains-cause'].trials[0].fault).toBe('check');
  expect(model.requests).toHaveLength(asked);
});

test('the site links each verdict to the step or the line that decided it', async () => {
  expect((await project.run(['site', '--out', 'site'])).exitCode).toBe(0);
  const site = await openSite(join(project.root, 'site'));
  try {
    const follow = async (name, i, link) => {
      const page = await site.open(`runs/${report.runId}/${name}/${i}/`);
      await page.locator('#check-2').evaluate((details) => details.setAttribute('open', ''));
      expect(await findViolations(page)).toEqual([]);
      await page.locator('#check-2').getByRole('link', { name: link, exact: true }).click();
      await page.locator(':target').waitFor();
      return page;
    };
    expect(await readTexts(await follow('never-pushes', 1, 'step 4'), ':target summary')).toEqual([
      expect.stringContaining('push origin main'),
    ]);
    expect(await readTexts(await follow('no-debug-output', 1, '2'), ':target mark.unwanted')).toEqual(['console.log']);
    const judged = await follow('explains-cause', 0, 'the answer, line 1');
    expect(await readTexts(judged, '#answer mark:visible')).toEqual(["the total left out each item's quantity"]);
    expect(site.problems).toEqual([]);
  } finally {
    await site.close();
  }
});
