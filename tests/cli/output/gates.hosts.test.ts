import { describe, expect, test } from 'vitest';
import { CLAUDE_CODE, createHostProject } from '../../support/hosts.ts';
import { play, startModel, write } from '../../support/model.ts';
import { createShellProject, WRITE_REVIEW } from '../../support/project.ts';
import { createReviewProject, listStored, POOR_RULES, parseJunit } from './projects.ts';

/** Its commit has instructions that work, and its working tree has some that do not. */
async function createEditedProject({ hasRun = false } = {}) {
  const project = createReviewProject({ trials: 3 });
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']]) await project.git(...args);
  if (hasRun) await project.run(['eval']);
  project.write({ 'AGENTS.md': POOR_RULES });
  return project;
}

const findRemedy = (stdout) => /To settle it: trialbook (.*)/.exec(stdout)[1].split(' ');

describe('--min-pass-rate', () => {
  test('nine scenarios at 10/10 and one at 0/10 fail a minimum of 80%', async () => {
    const names = Array.from({ length: 10 }, (_, n) => `review-${'abcdefghij'[n]}`);
    const project = createReviewProject({ names, trials: 10, marks: ['review-d.miss'] });
    const outputs = ['--junit', 'out/junit.xml', '--summary', 'out/summary.md'];
    const { exitCode, stdout } = await project.run(['eval', '--min-pass-rate', '0.8', ...outputs]);
    expect(stdout).toMatch(/^Total +90\/100/m);
    expect(stdout).toContain('Gate --min-pass-rate failed. Below 80%: review-d (0/10).');
    expect(exitCode).toBe(1);
    expect(parseJunit(project.read('out/junit.xml'))).toMatchObject({ tests: '101', failures: '11', errors: '0' });
    expect(project.read('out/summary.md')).toContain('**Gate `--min-pass-rate` failed.** Below 80%: review-d (0/10).');
  });

  test('alone decides: a rate of exactly the minimum passes, even if the outage had failed', async () => {
    const project = createReviewProject({ trials: 5, marks: ['review-4.outage'] });
    const { exitCode, stdout } = await project.run(['eval', '--min-pass-rate', '0.8']);
    expect(stdout).toMatch(/^review +4\/4 +100% \(51% to 100%\) +100% +1 outage/m);
    expect(exitCode).toBe(0);
  });

  test('exits 3 when one trial passes and the rest crash or are skipped, and names them', async () => {
    const project = createReviewProject({ trials: 10, marks: ['review-1.outage'] });
    const { exitCode, stdout } = await project.run(['eval', '--min-pass-rate', '1', '--max-sessions', '2']);
    expect(stdout).toContain('review has 1 of 10 and is missing trials 1, 2, 3, 4, 5, 6, 7, 8 and 9');
    expect(stdout).toMatch(/Gate --min-pass-rate could not decide\..* trialbook eval --resume \S+ --min-pass-rate 1$/m);
    expect(exitCode).toBe(3);
  });

  test('does not pass a scenario with no graded trial, even at 0', async () => {
    const project = createReviewProject({ names: ['a', 'b'] });
    const { exitCode, stdout } = await project.run(['eval', '--min-pass-rate', '0', '--max-sessions', '1']);
    expect(stdout).toContain('b has 0 of 1');
    expect(exitCode).toBe(3);
  });
});

describe('--fail-on-regression', () => {
  test('fails an edit that crashes 6 of 8 trials, and says so in every output', async () => {
    const project = createShellProject({
      agent: `if [ -e AGENTS.md ] && [ $((TRIALBOOK_TRIAL % 4)) != 0 ]; then exit 9; fi; ${WRITE_REVIEW}`,
      settings: { budget: { trials: 8, maxSessions: 100 } },
    });
    const outputs = ['--junit', 'junit.xml', '--summary', 'summary.md'];
    const run = await project.run(['eval', '--against', 'none', '--fail-on-regression', ...outputs]);
    const compared = await project.run(['compare', 'previous', 'latest', '--fail-on-regression']);
    expect([run.exitCode, compared.exitCode]).toEqual([1, 1]);
    for (const text of [run.stdout, compared.stdout, project.read('junit.xml'), project.read('summary.md')]) {
      expect(text).toContain('The candidate had more outages than chance explains: 6 of 8 trials, against 0 of 8');
    }
  });

  test('a later run of one scenario does not take the others out of the gate', async () => {
    const project = createReviewProject({ names: ['a', 'b'] });
    const { json: whole } = await project.json(['eval']);
    const { json: narrow } = await project.json(['eval', '--scenario', 'a']);
    const gate = async (...flags) => (await project.json(['eval', '--fail-on-regression', ...flags])).json.comparison;
    expect((await gate('--scenario', 'a')).base).toBe(narrow.runId);
    expect((await gate()).base).toBe(whole.runId);
  });

  test("with --out, the project's own runs still give a baseline and an estimate", async () => {
    const project = createReviewProject();
    const { json: first } = await project.json(['eval']);
    const flags = ['eval', '--out', 'elsewhere', '--fail-on-regression'];
    expect((await project.json([...flags, '--dry-run'])).json.estimate.trials).toBe(1);
    const { json: second } = await project.json(flags);
    expect(second.comparison.base).toBe(first.runId);
    expect((await project.json(flags)).json.comparison.base).toBe(second.runId);
  });

  test('compares with the last comparable run, and states what it could detect', async () => {
    const project = createReviewProject({ trials: 5, marks: ['review-0.miss'] });
    const { json: first } = await project.json(['eval']);
    const same = await project.json(['eval', '--fail-on-regression']);
    expect([same.exitCode, same.json.comparison.base]).toEqual([0, first.runId]);
    expect(same.stderr).toContain('The smallest drop that could be detected is 80 points (4/5 to 0/5).');

    project.write({ 'AGENTS.md': POOR_RULES });
    const worse = await project.run(['eval', '--fail-on-regression']);
    expect(worse.stdout).toContain('  -Check each quantity.\n  +Be brief.');
    expect(worse.stdout).toContain('Gate --fail-on-regression failed. The suite regressed.');
    expect(worse.exitCode).toBe(1);

    const again = await project.json(['eval', '--fail-on-regression']);
    expect([again.exitCode, again.json.gate, again.json.comparison.base]).toEqual([1, 'failed', same.json.runId]);
  });

  test('finds its baseline when the model is named by an alias that the host resolves', async () => {
    await using model = await startModel(play(write('review.md', 'invoiceTotal ignores quantity.')));
    const project = createHostProject(CLAUDE_CODE, model, { settings: { model: 'sonnet' } });
    const { json: first } = await project.json(['eval']);
    expect(first.meta.model).not.toBe('sonnet');
    const { exitCode, json } = await project.json(['eval', '--fail-on-regression']);
    expect([exitCode, json.comparison]).toMatchObject([0, { base: first.runId, comparable: true }]);
  });

  test('3/3 to 0/3 fails against a stored run, with a command that settles it', async () => {
    const project = await createEditedProject({ hasRun: true });
    const { exitCode, stdout } = await project.run(['eval', '--fail-on-regression']);
    expect([exitCode, stdout]).toEqual([1, expect.stringContaining('but review fell from 3/3 to 0/3')]);
    const settled = await project.json(findRemedy(stdout));
    expect([settled.exitCode, settled.json.comparison.verdict]).toEqual([1, 'regressed']);
  });

  test('3/3 to 0/3 against a ref is settled with fresh trials, as soon as the cap has room', async () => {
    const project = await createEditedProject();
    const capped = await project.run(['eval', '--against', 'HEAD', '--fail-on-regression', '--max-sessions', '7']);
    expect([capped.exitCode, capped.stdout]).toEqual([1, expect.stringContaining('after 6 sessions')]);
    const { exitCode, json } = await project.json(findRemedy(capped.stdout));
    expect([exitCode, json.comparison.verdict, json.scenarios.review.passed]).toEqual([1, 'regressed', 0]);
    expect(json.scenarios.review.graded).toBeGreaterThan(3);
  });

  test('fresh trials clear a break that was chance', async () => {
    const project = await createEditedProject();
    project.write({ 'agent.sh': `[ $TRIALBOOK_TRIAL -lt 3 ] && grep -q brief AGENTS.md || ${WRITE_REVIEW}` });
    const { exitCode, stdout } = await project.run(['eval', '--against', 'HEAD', '--fail-on-regression']);
    expect([exitCode, stdout]).toEqual([0, expect.stringContaining('The gate ran more trials of review')]);
    expect(stdout).toContain('at least 3 trials of each scenario');
  });

  test('is implied by --until-settled, so an improvement exits 0', async () => {
    const project = createReviewProject({ marks: ['review-0.miss'] });
    const { exitCode, stdout } = await project.run([
      'eval',
      '--against',
      'none',
      '--until-settled',
      '--max-sessions',
      '40',
    ]);
    expect([exitCode, stdout]).toEqual([0, expect.stringMatching(/^Improved/)]);
  });

  test('refuses before any trial when no earlier run is comparable, and says why', async () => {
    const project = createReviewProject();
    const first = await project.run(['eval', '--fail-on-regression']);
    expect([first.exitCode, listStored(project)]).toEqual([2, []]);
    await project.run(['eval']);
    project.write({ 'eval/fixture/more.js': '' });
    const { exitCode, stderr } = await project.run(['eval', '--fail-on-regression']);
    expect(stderr).toContain('is not comparable, as review: the fixture differs');
    expect([exitCode, listStored(project).length]).toEqual([2, 1]);
  });
});
