import { beforeAll, describe, expect, test } from 'vitest';
import { asAtlante, makeReport, storeRun, trialsOf } from '../../stats/reports.ts';
import { createProject } from '../../support/project.ts';
import { createReviewProject, POOR_RULES } from '../output/projects.ts';

describe('after an edit to the instructions', () => {
  const project = createReviewProject({ trials: 5 });
  beforeAll(async () => {
    await project.run(['eval', '--label', 'before']);
    project.write({ 'AGENTS.md': POOR_RULES });
    await project.run(['eval']);
  });

  test('the diff of the harness stands beside the change in each scenario and check', async () => {
    const { exitCode, stdout } = await project.run(['compare', 'before', 'latest']);
    expect(stdout).toContain(
      'Harness: AGENTS.md modified\n  @@ -1,2 +1,2 @@\n   Report defects.\n  -Check each quantity.',
    );
    expect(stdout).toMatch(/^review +5\/5 +0\/5 +−100 points +−100 to −39 +regressed +100% → 67% +pass\^3 100% → 0%$/m);
    expect(stdout).toMatch(/^ {2}review.md mentions "quantity" +5\/5 +0\/5 .* regressed/m);
    expect(stdout).toMatch(/^ {2}review.md mentions "invoiceTotal" +5\/5 +5\/5 .* inconclusive/m);
    expect(stdout).toContain('Regressed: the candidate passes less often in review, beyond what chance explains.');
    expect(exitCode).toBe(0);
  });

  test('the gate fails in one direction only, and the JSON is printed all the same', async () => {
    const down = await project.json(['compare', 'previous', 'latest', '--fail-on-regression']);
    const up = await project.json(['compare', 'latest', 'previous', '--fail-on-regression']);
    expect([down.exitCode, down.json.verdict, up.exitCode, up.json.verdict]).toEqual([1, 'regressed', 0, 'improved']);
    expect(down.json.harnessDiff).toMatchObject([{ path: 'AGENTS.md', patch: expect.stringContaining('+Be brief.') }]);
  });

  test('a misspelt run gets a suggestion', async () => {
    const { exitCode, stderr } = await project.run(['compare', 'befor', 'latest']);
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining('Did you mean "before"?')]);
  });
});

test('runs that are not comparable say what differs, and a gate on them exits 2', async () => {
  const project = createReviewProject();
  await storeRun(project, { review: 'ppp' });
  await storeRun(project, { review: 'ppp' }, { meta: { model: 'm2' } });
  const { exitCode, stdout } = await project.run(['compare', 'previous', 'latest']);
  expect(stdout).toContain(
    'Not comparable: the runs differ in more than the harness.\n  the model differs (m1, then m2)',
  );
  expect(exitCode).toBe(0);
  expect((await project.run(['compare', 'previous', 'latest', '--fail-on-regression'])).exitCode).toBe(2);
});

test('the gate does not pass a candidate that was never graded', async () => {
  const project = createReviewProject();
  await storeRun(project, { review: 'ppppp' });
  await storeRun(project, { review: 'ooooo' });
  const { exitCode, stdout } = await project.run(['compare', 'previous', 'latest', '--fail-on-regression']);
  expect([exitCode, stdout]).toEqual([1, expect.stringContaining('No scenario has graded trials in both runs')]);
});

test("Atlante's reports compare outside any project, saved in any encoding, with a warning", async () => {
  const text = (passed) => JSON.stringify(asAtlante(makeReport({ review: trialsOf(passed, 10) })), null, 2);
  const project = createProject({
    'old one/report.json': `\ufeff${text(9).replaceAll('\n', '\r\n')}`,
    'new.json': Buffer.from(`\ufeff${text(3)}`, 'utf16le'),
  });
  const { exitCode, json, stderr } = await project.json(['compare', 'old one', 'new.json', '--fail-on-regression']);
  expect(json).toMatchObject({
    comparable: null,
    harnessDiff: null,
    scenarios: { review: { interval: [-0.809, -0.1705] } },
  });
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining('warning [comparability-unknown]')]);
});
