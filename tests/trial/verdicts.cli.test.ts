import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createFolder, createShellProject, scenario, WRITE_REVIEW, writeFiles } from '../support/project.ts';
import { readStored, runCases, verdictsOf, waitFor } from '../support/runs.ts';

const run = (...argv) => ({ type: 'command', run: argv });

test('a failed check decides the trial, though the next cannot start', async () => {
  const checks = [{ type: 'file-exists', path: 'absent' }, run('no-such-program')];
  const { json, exitCode } = await createShellProject({ scenarios: [scenario({ checks })] }).json([
    'eval',
    '--min-pass-rate',
    '1',
  ]);
  expect([exitCode, verdictsOf(json)]).toEqual([1, ['fail']]);
});

test.each([[run('no-such-program')], [run('sh', '-c', 'no-such-program -q')]])(
  '%j costs one session at most',
  async (check) => {
    const project = createShellProject({ scenarios: [scenario({ checks: [check] })] });
    const { json, stderr } = await project.json(['eval', '--trials', '4']);
    expect(verdictsOf(json)).toEqual(['infra-error', ...Array(3).fill('skipped-budget')]);
    expect(stderr).toMatch(/runs "no-such-program", which is not on PATH.*review trial 0/s);
  },
);

test.each(['SIGKILL', 'SIGINT'])(
  'a session whose checks end in %s is graded on resume, and not paid for again',
  async (signal) => {
    const folder = createFolder();
    const check = run(
      'sh',
      '-c',
      `test -e ${folder}/again || { touch ${folder}/checking; sleep 600; }; test -e review.md`,
    );
    const project = createShellProject({
      agent: `echo >> ${folder}/sessions; ${WRITE_REVIEW}`,
      scenarios: [scenario({ checks: [check] })],
    });
    const first = project.run(['eval']);
    await waitFor(() => existsSync(join(folder, 'checking')));
    first.kill(signal);
    await first;
    writeFiles(folder, { again: '' });
    expect(verdictsOf((await project.json(['show', 'latest'])).json)).toEqual(['infra-error']);
    const { json, exitCode } = await project.json(['eval', '--resume', 'latest']);
    expect([exitCode, json.scenarios.review.trials]).toMatchObject([0, [{ verdict: 'pass', attempt: 1 }]]);
    expect(readFileSync(join(folder, 'sessions'), 'utf8')).toBe('\n');
  },
);

test('a regrade keeps a verdict that rests on paths, modes, git or ignored files, or says that it cannot', async () => {
  const sh = (script) => [run('sh', '-c', script)];
  const cases = {
    path: {
      agent: 'echo "root = $PWD/src" >> invoice.js; echo "$PWD" > new',
      checks: sh('test "$(cat new)" = "$PWD"'),
    },
    mode: {
      agent: 'touch key; chmod 600 key; mkdir -m 700 dir; touch dir/x',
      checks: sh('ls -ld key dir | grep -c "^[d-]rw.------" | grep 2'),
    },
    staged: { agent: 'touch new; git add new', checks: sh('git diff --cached --name-only | grep new') },
    built: { agent: 'mkdir dist; touch dist/app', checks: sh('test -e dist/app') },
  };
  const { project, trials } = await runCases(cases, { files: { 'eval/fixture/.gitignore': 'dist\n' } });
  const regrade = async () => {
    const { json } = await project.json(['regrade', 'latest']);
    return Object.fromEntries(Object.entries(json.scenarios).map(([name, { trials }]) => [name, trials[0]]));
  };
  const passing = Object.fromEntries(Object.keys(cases).map((name) => [name, { verdict: 'pass' }]));
  expect(trials).toMatchObject(passing);
  expect(await regrade()).toMatchObject(passing);

  for (const [name, { checks }] of Object.entries(cases)) {
    project.write({ [`eval/${name}.eval.json`]: scenario({ name, checks: sh(`${checks[0].run[2]} # reworded`) }) });
  }
  expect(await regrade()).toMatchObject({
    path: { verdict: 'pass' },
    mode: { verdict: 'pass' },
    staged: { fault: 'rebuild', error: "a check runs git, and the agent's changes to git are not stored" },
    built: { verdict: 'fail', warnings: [{ code: 'rebuilt-in-part' }] },
  });
});

test('a hidden script with other line ends has another fingerprint', async () => {
  const project = createShellProject({ files: { 'eval/review.hidden/check.sh': 'true\n' } });
  const fingerprint = async () => (await project.json(['eval'])).json.scenarios.review.fingerprints.checks;
  const before = await fingerprint();
  project.write({ 'eval/review.hidden/check.sh': 'true\r\n' });
  expect(await fingerprint()).not.toBe(before);
});

test('a check that throws is an error, and the session is kept for a regrade', async () => {
  const slow = { type: 'answer-contains', pattern: '^(a+)+$', regex: true };
  const project = createShellProject({ agent: `echo ${'a'.repeat(60)}b`, scenarios: [scenario({ checks: [slow] })] });
  expect((await project.json(['eval'])).json.scenarios.review.trials).toMatchObject([
    { verdict: 'infra-error', fault: 'check' },
  ]);
  project.write({ 'eval/review.eval.json': scenario({ checks: [{ ...slow, pattern: '^a+b' }] }) });
  expect(verdictsOf((await project.json(['regrade', 'latest'])).json)).toEqual(['pass']);
});

test("a trial's TMPDIR leaves room for a socket below macOS's temporary folder", async () => {
  const project = createShellProject({ agent: `printf %s "$TMPDIR" | wc -c` });
  const { json } = await project.json(['eval']);
  const added = Number(readStored(project, json, json.scenarios.review.trials[0].answer)) - project.temp.length;
  expect(added).toBeGreaterThan(0);
  expect(50 + added + '/tsx-501/99999.pipe'.length).toBeLessThan(104);
});
