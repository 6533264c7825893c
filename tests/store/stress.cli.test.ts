import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { waitForTurn } from '../../runner/disk/wait-for-lock.ts';
import { CLI, createFolder, createProject, createShellProject, scenario, writeFiles } from '../support/project.ts';
import { verdictsOf, waitFor } from '../support/runs.ts';

test.each(['SIGKILL', 'SIGINT'])(
  'a regrade that ends in %s stores nothing, so `latest` is the original',
  async (signal) => {
    const folder = createFolder();
    // While `hang` exists, the first trial is graded and the second waits.
    const script = `cd ${folder}; [ -e hang ] || exit 0; mkdir first && exit 0; touch second; sleep 600`;
    const checks = [{ type: 'command', run: ['sh', '-c', script] }];
    const project = createShellProject({ scenarios: [scenario({ checks })] });
    const { json: original } = await project.json(['eval', '--trials', '2']);
    writeFiles(folder, { hang: '' });
    const first = project.run(['regrade', 'latest']);
    await waitFor(() => existsSync(join(folder, 'second')));
    first.kill(signal);
    await first;

    rmSync(join(folder, 'hang'));
    const { json: report } = await project.json(['regrade', 'latest']);
    expect([report.derivedFrom.runs, verdictsOf(report)]).toEqual([[original.runId], ['pass', 'pass']]);
    expect(readdirSync(join(project.root, 'content/runs')).sort()).toEqual([original.runId, report.runId].sort());
  },
);

test('prune waits for a command that is reading the runs', async () => {
  const project = createShellProject();
  const { json: report } = await project.json(['eval']);
  const runs = join(project.root, 'content/runs');
  const turn = await waitForTurn(runs, { shared: true });
  const pruning = project.run(['prune', '--keep', '0', '--yes']);
  let said = '';
  pruning.stderr.on('data', (chunk) => {
    said += chunk;
  });
  await waitFor(() => said.includes('Waiting for another Trialbook command'));
  expect(existsSync(join(runs, report.runId))).toBe(true);
  turn.release();
  expect([(await pruning).exitCode, readdirSync(runs)]).toEqual([0, []]);
});

test('a full temporary disk is named, and gives no verdict', async () => {
  const project = createShellProject();
  const small = ['--dev-bind', '/', '/', '--size', '8192', '--tmpfs', project.temp];
  const { exitCode, stdout, stderr } = await project.exec('bwrap', [...small, process.execPath, CLI, 'verify']);
  expect([exitCode, stdout]).toEqual([3, '']);
  expect(stderr).toContain(`error [disk-full]: The disk of ${project.temp} is full`);
});

test('init writes into a folder that is mounted apart', async () => {
  const project = createProject({ 'eval/.keep': '' });
  const mounted = ['--dev-bind', '/', '/', '--tmpfs', join(project.root, 'eval')];
  const script = '"$0" "$1" init --host claude-code >&2 && ls eval/scenarios';
  const { stdout, stderr } = await project.exec('bwrap', [...mounted, 'sh', '-c', script, process.execPath, CLI]);
  expect(stdout, stderr).toContain('.eval.json');
});
