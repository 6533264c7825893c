import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createShellProject, scenario, WRITE_REVIEW } from '../support/project.ts';
import { listFiles, runCases, runFolder, verdictsOf } from '../support/runs.ts';

const snapshot = (folder) => listFiles(folder).map((file) => [file, readFileSync(file, 'latin1')]);

test("today's checks flip verdicts in a new, linked run, without the host and without touching the original", async () => {
  const agent = `case $TRIALBOOK_TRIAL in 0) ${WRITE_REVIEW};; 1) echo "invoiceTotal skips Quantity, so 20 is 10" > review.md;; 2) exit 1;; esac`;
  const project = createShellProject({ agent });
  const { json: original } = await project.json(['eval', '--trials', '3', '--label', 'before']);
  expect(verdictsOf(original)).toEqual(['pass', 'fail', 'infra-error']);
  const stored = snapshot(runFolder(project, original));

  const checks = [
    { type: 'file-contains', path: 'review.md', pattern: 'quantity', ignoreCase: true },
    { type: 'command', run: ['sh', 'grade.sh'] },
  ];
  project.write({
    'agent.sh': 'exit 1',
    'AGENTS.md': 'Changed since.',
    'eval/review.eval.json': scenario({ checks, task: { prompt: 'Changed since.' } }),
    'eval/review.hidden/grade.sh': 'grep -q 20 review.md && grep -q "Do not fix" AGENTS.md',
  });
  const { json: report, stderr, exitCode } = await project.json(['regrade', 'before']);
  expect([exitCode, verdictsOf(report)]).toEqual([0, ['fail', 'pass', 'infra-error']]);
  expect(stderr).toContain(
    '2 verdicts flipped.\n  review trial 0: pass → fail  `sh grade.sh` exited 1, not 0\n  review trial 1: fail → pass',
  );
  expect(report.derivedFrom).toEqual({ kind: 'regrade', runs: [original.runId] });
  const [before, after] = [original, report].map(({ scenarios }) => scenarios.review.fingerprints);
  expect([after.task === before.task, after.checks === before.checks]).toEqual([true, false]);
  expect(snapshot(runFolder(project, original))).toEqual(stored);
});

test('every kind of change is rebuilt exactly, and what cannot be is said', async () => {
  const exists = (path) => [{ type: 'file-exists', path }];
  const key = `ghp_${'a1B2'.repeat(9)}`;
  const cases = {
    bytes: {
      agent: String.raw`printf '\0\1\377' > bin; printf 'a\r\n' > 'é x'; chmod +x invoice.js; ln -s bin link`,
      checks: exists('bin'),
    },
    folders: { agent: 'mkdir -p empty/inner; rm old/file', checks: [...exists('empty/inner'), ...exists('old')] },
    setup: { task: { setup: ['sh', '-c', 'seq 5 > made'] }, agent: 'echo 6 >> made', checks: exists('made') },
    'secret-elsewhere': { agent: 'echo 21 >> config', checks: exists('config') },
    'same-answer-check': { agent: 'echo "Done in $PWD"', checks: [{ type: 'answer-contains', pattern: 'Done' }] },
    'new-answer-check': { agent: 'echo "Done in $PWD"', checks: exists('invoice.js') },
    redacted: { agent: `echo ${key} > x`, checks: exists('x') },
    cut: { agent: 'dd if=/dev/zero of=x bs=1 count=0 seek=99999999', checks: exists('x') },
    fifo: { agent: 'mkfifo x', checks: exists('invoice.js') },
    committed: {
      agent: 'git commit -q --allow-empty -m Two',
      checks: [{ type: 'command', run: ['git', 'show', 'HEAD^'] }],
    },
    'random-setup': { task: { setup: ['sh', '-c', 'echo $$ > made'] }, checks: exists('made') },
    fixture: { task: { fixture: 'eval/other' }, checks: exists('x') },
    doctored: { agent: 'echo honest > x', checks: exists('x') },
  };
  const files = { 'eval/fixture/old/file': '', 'eval/fixture/config': `${key}${'\n'.repeat(20)}`, 'eval/other/x': '' };
  const { project, report, trials } = await runCases(cases, { files });
  expect(new Set(Object.values(trials).map(({ verdict }) => verdict))).toEqual(new Set(['pass']));

  const patch = `content/runs/${report.runId}/${trials.doctored.patch.file}`;
  project.write({
    'eval/other/x': 'changed',
    'eval/new-answer-check.eval.json': scenario({
      name: 'new-answer-check',
      checks: [{ type: 'answer-contains', pattern: 'in' }],
    }),
    [patch]: project.read(patch).replace('honest', 'forged'),
  });
  const { json, exitCode, stderr } = await project.json(['regrade', 'latest']);
  const outcomes = Object.entries(json.scenarios).map(([name, { trials }]) => [
    name,
    trials[0].error ?? trials[0].verdict,
  ]);
  expect(Object.fromEntries(outcomes)).toEqual({
    bytes: 'pass',
    folders: 'pass',
    setup: 'pass',
    'secret-elsewhere': 'pass',
    'same-answer-check': 'pass',
    'new-answer-check': 'its final answer was not stored in full',
    redacted: 'pass',
    cut: 'its patch was cut',
    fifo: 'a patch cannot hold what the agent left at x',
    committed: 'pass',
    'random-setup': 'the fixture or what setup makes has changed since the trial',
    fixture: 'the fixture has changed',
    doctored: 'its patch does not give the files that were graded',
  });
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining('6 trials cannot be rebuilt')]);
  expect(json.scenarios.cut).toMatchObject({ passed: 0, graded: 0 });
});

test('the regrade of a comparison takes both arms, and cannot be resumed into them', async () => {
  const project = createShellProject({ agent: `test -e AGENTS.md && ${WRITE_REVIEW}; true` });
  const { json: original } = await project.json(['eval', '--against', 'none']);
  const base = runFolder(project, original.experiment.arms[0]);
  const stored = snapshot(base);
  expect((await project.run(['regrade', 'latest'])).exitCode).toBe(0);
  const { json: runs } = await project.json(['runs']);
  expect(runs.flatMap(({ derivedFrom }) => derivedFrom?.runs ?? []).sort()).toEqual(
    original.experiment.arms.map(({ runId }) => runId).sort(),
  );
  const { exitCode, stderr } = await project.run(['eval', '--resume', 'latest']);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(`Resume ${original.runId}`)]);
  expect(snapshot(base)).toEqual(stored);
});
