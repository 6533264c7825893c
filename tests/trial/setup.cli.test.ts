import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createFolder, createShellProject, scenario } from '../support/project.ts';
import { runCases, verdictsOf } from '../support/runs.ts';

const sh = (script) => ['sh', '-c', script];
const passes = (script) => [{ type: 'command', run: sh(script) }];
const codesOf = (trial) => (trial.warnings ?? []).map(({ code }) => code);

test('with setupOnce, setup runs once for each arm, and each trial has a copy that points at itself', async () => {
  const count = join(createFolder(), 'count');
  const setup = sh(
    `echo >> ${count}; mkdir env; echo 0 > env/state; echo "$PWD" > env/home; ln -s "$PWD/env/state" env/link`,
  );
  const task = { setup, setupOnce: true };
  const checks = [
    ...passes('test "$(cat env/home)" = "$PWD" && test "$(cat env/state | wc -l)" = 2'),
    { type: 'diff-allowlist', allow: [] },
  ];
  const project = createShellProject({
    agent: 'echo 1 >> env/link',
    scenarios: ['a', 'b'].map((name) => scenario({ name, task, checks })),
    files: { 'eval/fixture/.gitignore': 'env\n' },
  });
  const { json } = await project.json(['eval', '--trials', '3', '--against', 'none']);
  expect([verdictsOf(json, 'a'), verdictsOf(json, 'b')].flat()).toEqual(Array(6).fill('pass'));
  expect(readFileSync(count, 'utf8')).toBe('\n\n');
  expect(json.scenarios.a.trials[0]).toMatchObject({
    sharedSetup: true,
    setupMs: expect.any(Number),
    ignored: [{ path: 'env', count: 1 }],
  });
});

test('setup is left as it made the sandbox, and what cannot be shared or kept is said', async () => {
  const identity = 'git -c user.name=a -c user.email=a@example.org';
  const { project, report, trials } = await runCases({
    staged: {
      task: { setup: sh(`git init -q; git add .; ${identity} commit -qm One; echo >> invoice.js; git add invoice.js`) },
      checks: passes('test "$(git status --short)" = "M  invoice.js"'),
    },
    'tracked-path': {
      task: { setup: sh('echo "$PWD" > where'), setupOnce: true },
      checks: passes('test "$(cat where)" = "$PWD" && test -z "$(git status --short)"'),
    },
    binary: {
      task: { setup: sh('printf "\\0%s" "$PWD" > program'), setupOnce: true },
      checks: passes('grep -q "$PWD" program'),
    },
    server: { task: { setup: sh('sleep 600 &') }, checks: passes('true') },
    slow: { task: { setup: ['sleep', '2.1'] }, checks: passes('true') },
  });
  expect(Object.values(trials).map(({ verdict }) => verdict)).toEqual(Array(5).fill('pass'));
  expect([trials.binary, trials.server, trials.slow].map(codesOf)).toEqual([
    ['setup-not-shared'],
    ['setup-left-processes'],
    ['slow-setup'],
  ]);
  expect(trials.server.warnings[0].message).toContain('task.services');
  const { json } = await project.json(['regrade', report.runId]);
  expect(['staged', 'tracked-path', 'binary'].flatMap((name) => verdictsOf(json, name))).toEqual([
    'pass',
    'pass',
    'pass',
  ]);
});

test('a shared setup that fails is not tried again, and starts no session', async () => {
  const count = join(createFolder(), 'count');
  const task = { setup: sh(`echo >> ${count}; echo broken; exit 4`), setupOnce: true };
  const { json } = await createShellProject({ scenarios: [scenario({ task })] }).json(['eval', '--trials', '3']);
  expect(json.scenarios.review.trials).toMatchObject(
    Array(3).fill({ fault: 'setup', error: expect.stringContaining('exited 4: broken') }),
  );
  expect(readFileSync(count, 'utf8')).toBe('\n');
});
