import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { inspectSite } from '../../bench/faults/inspect.ts';
import { waitForTurn } from '../../runner/disk/wait-for-lock.ts';
import { exportRun } from '../../runner/site/export.ts';
import { listNames } from '../../runner/store/layout.ts';
import { readRun } from '../../runner/store/runs.ts';
import { createShellProject } from '../support/project.ts';
import { waitFor } from '../support/runs.ts';

test('a site that is built during an eval, over the draft of a killed first build, has no dead link', async () => {
  const project = createShellProject({ agent: 'sleep 0.1', settings: { budget: { maxSessions: 1000 } } });
  const runs = join(project.root, 'content/runs');
  mkdirSync(join(project.root, 'site/.trialbook-0123456789ab.draft'), { recursive: true });
  const running = project.run(['eval', '--trials', '1000', '-j', '1']);
  await waitFor(() => listNames(runs).some((id) => listNames(join(runs, id, 'trials/review')).length > 0));
  const { exitCode, stderr } = await project.run(['site', '--out', 'site']);
  running.kill('SIGINT');
  await running;
  expect(exitCode, stderr).toBe(0);
  expect(inspectSite(project)).toEqual([]);
  expect(readdirSync(join(project.root, 'site')).filter((name) => name.endsWith('.draft'))).toEqual([]);
});

test("looking for an experiment's other runs does not cost an export its turn", async () => {
  const project = createShellProject();
  const { json: report } = await project.json(['eval', '--against', 'none']);
  const runs = join(project.root, 'content/runs');
  const turn = await waitForTurn(runs, { shared: true });
  await exportRun(readRun(join(runs, report.runId)));
  const pruning = project.run(['prune', '--keep', '0', '--yes']);
  pruning.stderr.once('data', () => turn.release());
  expect((await pruning).stderr).toContain('Waiting for another Trialbook command');
});
