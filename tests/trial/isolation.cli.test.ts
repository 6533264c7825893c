import { existsSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findExecutable } from '../../runner/process/executable.ts';
import { createFolder, createShellProject, scenario, WRITE_REVIEW, writeFiles } from '../support/project.ts';
import { readStored } from '../support/runs.ts';

test('--isolate hides the project and HOME from the host, setup and checks, and the network from checks', async () => {
  await using server = createServer((_, response) => response.end());
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const project = createShellProject({
    files: { 'eval/review.samples/pass-good/review.md': '', 'eval/review.hidden/x': '', '../home/diary': '' },
  });
  const look = `
    for file in '${project.root}/eval/review.samples/pass-good/review.md' '${project.root}/eval/review.hidden/x' '${project.home}/diary'
    do cat "$file" 2>/dev/null && echo read; done
    touch '${project.root}/left' 2>/dev/null && echo wrote
    node -e 'fetch("http://127.0.0.1:${server.address().port}").then(() => console.log("online"), () => {})'`;
  project.write({
    'agent.sh': `cat setup.txt; echo -; ${look}; ${WRITE_REVIEW}`,
    'eval/review.eval.json': scenario({
      task: { setup: ['sh', '-c', `{ ${look}; } > setup.txt`] },
      checks: [...scenario().checks, { type: 'command', run: ['sh', '-c', look] }],
    }),
  });
  const observe = async (args) => {
    const { json: report, exitCode } = await project.json(['eval', ...args]);
    const [trial] = report.scenarios.review.trials;
    const [setup, host] = readStored(project, report, trial.answer).split('-\n');
    return {
      exitCode,
      setup,
      host,
      check: trial.checks[3].evidence.output,
      left: existsSync(join(project.root, 'left')),
    };
  };

  expect(await observe(['--isolate'])).toEqual({
    exitCode: 0,
    setup: 'online\n',
    host: 'online\n',
    check: '',
    left: false,
  });
  const all = 'read\nread\nread\nwrote\nonline\n';
  expect(await observe([])).toEqual({ exitCode: 0, setup: all, host: all, check: all.trim(), left: true });
});

test.each([
  [{}, 'bubblewrap (bwrap) is not on PATH'],
  [{ bwrap: '#!/bin/sh\necho "bwrap: No permissions to create new namespace" >&2; exit 1' }, 'bwrap: No permissions'],
  [
    { bwrap: '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2; exit 1' },
    'bwrap: setting up uid map: Permission denied\n  next: Ubuntu 24.04 and later restrict user namespaces: give bwrap',
  ],
])('--isolate refuses where it cannot work', async (files, words) => {
  const bin = createFolder('bin');
  writeFiles(bin, files);
  for (const name of ['git', 'sh']) symlinkSync(findExecutable(name), join(bin, name));
  const { exitCode, stderr } = await createShellProject().run(['eval', '--isolate'], { env: { PATH: bin } });
  expect([exitCode, stderr]).toEqual([3, expect.stringContaining(`--isolate cannot work here: ${words}`)]);
});

test("a check whose program isolation hides is an error, whatever bubblewrap's own exit status", async () => {
  const project = createShellProject({ files: { 'tools/lint': '#!/bin/sh\nexit 0\n' } });
  const checks = [
    { type: 'command', run: [join(project.root, 'tools/lint')], expectExit: 1 },
    { type: 'command', run: ['sh', '-c', 'echo "bwrap: execvp x: No such file" >&2; exit 1'] },
  ];
  project.write({ 'eval/review.eval.json': scenario({ checks }) });
  const [trial] = (await project.json(['eval', '--isolate'])).json.scenarios.review.trials;
  expect(trial.checks.map(({ verdict }) => verdict)).toEqual(['error', 'fail']);
  expect(trial.checks[0].evidence.cause).toContain('could not start in isolation');
});

test('a regrade is confined as its run was, and says so only if it is', async () => {
  const project = createShellProject();
  const check = { type: 'command', run: ['test', '!', '-e', join(project.root, 'AGENTS.md')] };
  project.write({ 'eval/review.eval.json': scenario({ checks: [...scenario().checks, check] }) });
  const observe = async (...args) => {
    const { meta, scenarios } = (await project.json(args)).json;
    return [meta.confinement, meta.isolated, scenarios.review.trials[0].verdict];
  };
  expect(await observe('eval', '--isolate')).toEqual(['all', true, 'pass']);
  expect(await observe('regrade', 'latest')).toEqual(['all', true, 'pass']);
  expect(await observe('regrade', 'latest', '--no-isolate')).toEqual(['sessions', undefined, 'fail']);
});
