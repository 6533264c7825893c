import { expect, test } from 'vitest';
import { CLI, createFolder, scenario, writeFiles } from '../support/project.ts';
import { waitFor } from '../support/runs.ts';
import { arms, createPlanted, verdictsOfArms } from './planted.ts';

const settle = (without, cap = 400) => [
  'eval',
  '--until-settled',
  '--max-sessions',
  String(cap),
  ...arms('name=full', `name=cut,without=AGENTS.md#${without}`),
];

test('it finds the one scenario in six that a noisy host fails without a section', async () => {
  const project = createPlanted(['tests', 'a', 'b', 'c', 'd', 'e'], { noise: 8 });
  const { json, exitCode } = await project.json([...settle('Testing'), '-j', '1', '--fail-on-regression']);
  const { experiment, comparison } = json;
  expect([exitCode, experiment.stoppedBecause, comparison.verdict, comparison.pValues]).toEqual([
    1,
    'settled',
    'regressed',
    null,
  ]);
  expect(
    Object.keys(comparison.scenarios).filter((name) => comparison.scenarios[name].verdict === 'regressed'),
  ).toEqual(['tests']);
  expect(experiment.sessions).toBeLessThan(60);
  expect(json.scenarios.tests.trials.length).toBeGreaterThan(2 * json.scenarios.a.trials.length);

  expect((await project.json(['compare', 'previous', 'latest'])).json).toEqual(comparison);
  expect((await project.json(['compare', 'latest', 'previous'])).json.verdict).toBe('improved');
  // Trials that were chosen by their results are no baseline.
  expect((await project.run(['eval', '--fail-on-regression'])).stderr).toContain('no earlier run to compare with');
});

test('at a cap it says what is known and what more would cost, and --resume takes it to "no worse"', async () => {
  const project = createPlanted();
  const capped = await project.run([...settle('Manners', 41), '--fail-on-regression', '-j', '1']);
  expect(capped.stdout.split('\n').slice(0, 4)).toEqual([
    'Not settled, but 41% cheaper, after 40 sessions',
    '  It stopped at its cap.',
    '  The average rate did not drop by 11 points or more.',
    '  At these pass rates, about 4 more sessions would settle it (about $0.0818).',
  ]);
  expect([capped.exitCode, capped.stderr]).toEqual([
    0,
    expect.stringMatching(/gate-unsettled.*trialbook eval --resume/s),
  ]);
  expect((await project.run(['eval', '--resume', 'latest', '--margin', '0.3'])).stderr).toContain('the margin changed');

  const { stdout, exitCode } = await project.run(['eval', '--resume', 'latest', '--max-sessions', '100', '-j', '1']);
  expect([exitCode, stdout.split('\n')[0]]).toEqual([
    0,
    'No worse (within 10 points), and 41% cheaper, after 42 sessions',
  ]);
  expect(stdout).toContain('about the average rate');
  expect(stdout).toContain('Rate (descriptive)');
  expect((await project.json(['eval', '--resume', 'latest'])).json.experiment).toMatchObject({
    sessions: 42,
    stoppedBecause: 'settled',
  });
});

test('after kill -9 it finishes the half pair, and a regrade weighs the same pairs anew', async () => {
  const hook = 'has "make check" || [ $TRIALBOOK_TRIAL != 2 ] || { touch "$here/stuck"; sleep 600; }';
  const project = createPlanted(['tests'], { files: { 'hook.sh': hook } });
  const running = project.run([...settle('Testing'), '-j', '2']);
  let progress = '';
  running.stderr.on('data', (chunk) => {
    progress += chunk;
  });
  await waitFor(() => progress.split(/trial \d: /).length === 8);
  process.kill(running.pid, 'SIGKILL');
  await running;
  expect((await project.json(['compare', 'previous', 'latest'])).json).toMatchObject({
    verdict: 'inconclusive',
    sequential: { pairs: 2 },
  });

  project.write({ 'hook.sh': '' });
  const { json, stderr } = await project.json(['eval', '--resume', 'latest']);
  expect([json.experiment.sessions, json.comparison.verdict, stderr.match(/.*running\.\.\./g)]).toEqual([
    8,
    'regressed',
    ['tests (cut) trial 2 running...'],
  ]);

  project.write({
    'eval/tests.eval.json': scenario({ name: 'tests', checks: [{ type: 'file-absent', path: 'out.txt' }] }),
  });
  expect(verdictsOfArms((await project.json(['regrade', 'previous'])).json)).toEqual([undefined, 'improved']);
  expect((await project.json(['compare', 'previous', 'latest'])).json).toMatchObject({
    verdict: 'improved',
    sequential: { pairs: 4 },
  });
});

test('a candidate that crashes its host is never called no worse', async () => {
  const project = createPlanted(['other'], {
    files: { 'hook.sh': 'has "Be kind" || [ $((TRIALBOOK_TRIAL % 3)) = 0 ] || exit 1' },
  });
  const some = await project.json([...settle('Manners'), '--margin', '0.4', '--fail-on-regression']);
  expect([some.exitCode, some.json.comparison.verdict, some.json.comparison.unevenOutages.side]).toEqual([
    1,
    'inconclusive',
    'candidate',
  ]);

  project.write({ 'hook.sh': 'has "Be kind" || exit 1' });
  const all = await project.json([...settle('Manners'), '-j', '1']);
  expect([all.exitCode, all.json.experiment.stoppedBecause, all.json.experiment.sessions]).toEqual([1, 'outage', 10]);
  expect(all.stderr).toContain('scenario-given-up');
});

test('pairs that an outage spoilt and --resume made up for do not fail the gate', async () => {
  const folder = createFolder();
  const project = createPlanted(['other'], { task: { setup: ['test', '-e', `${folder}/up`] } });
  const flags = ['--margin', '0.9', '--min-pass-rate', '1', '-j', '1'];
  await project.run([...settle('Manners'), ...flags]);
  await project.run(['eval', '--resume', 'latest', ...flags]);
  writeFiles(folder, { up: '' });
  const { json, exitCode } = await project.json(['eval', '--resume', 'latest', ...flags]);
  const { trials, graded } = json.scenarios.other;
  expect(graded).toBeLessThan(trials.length / 2);
  expect([exitCode, json.comparison.verdict]).toEqual([0, 'no-worse']);
});

test('two candidates are compared on all of their trials, and --json has the gate of each', async () => {
  const project = createPlanted(['tests', 'a', 'b', 'c', 'd', 'e']);
  const { json, exitCode } = await project.json([
    ...settle('Testing'),
    ...arms('name=short,without=AGENTS.md#Manners'),
  ]);
  expect([exitCode, json.gates.map(({ status, message }) => `${message.split(':')[0]} ${status}`)]).toEqual([
    1,
    ['cut 1', 'short 0'],
  ]);
  const between = await project.json(['compare', 'latest', 'previous', '--fail-on-regression']);
  expect([between.exitCode, between.json.verdict, between.json.sequential]).toEqual([1, 'regressed', null]);
  expect(between.json.notes.join()).toContain('chose its trials by their results');
});

test('in a terminal, progress shows the evidence growing', async () => {
  const project = createPlanted(['tests']);
  const command = [process.execPath, CLI, ...settle('Testing'), '-j', '1'].map((word) => `'${word}'`).join(' ');
  const { stdout } = await project.exec(
    'python3',
    ['-c', 'import pty, sys; pty.spawn(["sh", "-c", sys.argv[1]])', command],
    { env: { TERM: 'xterm', NO_COLOR: '1' }, input: '' },
  );
  expect(stdout).toMatch(/cut +█{4}░{16} +regressed\? +2\.0 of 20.*cut +█{15,19}░+ +regressed\? +1\d\.\d of 20/s);
});
