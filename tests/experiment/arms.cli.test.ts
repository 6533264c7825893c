import { expect, test } from 'vitest';
import { runExperiment } from '../../runner/experiment/evaluate.ts';
import { resolveOptions } from '../../runner/experiment/settings.ts';
import { createShellProject, WRITE_REVIEW } from '../support/project.ts';

test('three arms that differ in harness and host are stored as three runs, and take turns to go first', async () => {
  const { root } = createShellProject({ agent: `test ! -e AGENTS.md || ${WRITE_REVIEW}` });
  const request = await resolveOptions({ path: root, trials: 3, concurrency: 1 });
  const [own] = request.settings.arms;
  request.settings.arms = [
    { ...own, role: 'base', ref: 'none' },
    { ...own, role: 'candidate' },
    { ...own, role: 'candidate', host: { name: 'idle', command: ['true'] } },
  ];
  request.project.hosts.set('idle', { command: ['true'] });
  const order = [];
  const { runs } = await runExperiment(request, (event) => event.type === 'trial-start' && order.push(event.job.arm));

  expect(order).toEqual([0, 1, 2, 1, 2, 0, 2, 0, 1]);
  expect(runs.map(({ report }) => [report.meta.host, report.scenarios.review.passed, report.policy.kind])).toEqual([
    ['shell', 0, 'fixed'],
    ['shell', 3, 'fixed'],
    ['idle', 0, 'fixed'],
  ]);
  for (const { report } of runs)
    expect(report.scenarios.review.trials[0].harnessFingerprint).toBe(report.harness.fingerprint);
});
