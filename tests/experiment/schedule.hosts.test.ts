import { expect, test } from 'vitest';
import { CLAUDE_CODE, createHostProject } from '../support/hosts.ts';
import { play, RATE_LIMITED, refuse, say, startModel, UNAUTHORIZED, write } from '../support/model.ts';
import { listFiles, verdictsOf } from '../support/runs.ts';

const review = play(write('review.md', 'invoiceTotal ignores quantity.'));

const countAttempts = (project) => listFiles(project.root).filter((file) => file.endsWith('/attempt.json')).length;

test('a rate limit is retried, on record, and a failed trial is not', async () => {
  await using model = await startModel();
  const project = createHostProject(CLAUDE_CODE, model);
  model.reply = (request) => [RATE_LIMITED, review(request), say('No time.')][countAttempts(project)];
  const { json: report, stderr } = await project.json(['eval', '--trials', '2', '-j', '1']);
  expect(verdictsOf(report)).toEqual(['pass', 'fail']);
  expect(report.scenarios.review.trials[0].earlierAttempts).toMatchObject([{ verdict: 'infra-error' }]);
  expect(stderr).toContain('Trying again in');
  expect(countAttempts(project)).toBe(3);
});

test('an outage outranks a gate, and says how to go on', async () => {
  await using model = await startModel(UNAUTHORIZED);
  const project = createHostProject(CLAUDE_CODE, model);
  const { json: report, exitCode, stderr } = await project.json(['eval', '--trials', '9', '--min-pass-rate', '0']);
  expect(exitCode).toBe(3);
  expect(report.scenarios.review.trials.length).toBeLessThanOrEqual(4);
  expect(stderr).toContain(`replace the API key. Then: trialbook eval --resume ${report.runId}`);
});

test("a provider's message that nothing knows stops the run after three sessions", async () => {
  await using model = await startModel(refuse(400, 'invalid_request_error', 'The moon is in the wrong phase.'));
  const project = createHostProject(CLAUDE_CODE, model);
  const { json: report, exitCode, stderr } = await project.json(['eval', '--trials', '9', '-j', '1']);
  expect([exitCode, report.status, report.scenarios.review.trials.length]).toEqual([3, 'stopped', 3]);
  expect(stderr).toMatch(/The run stopped because.*wrong phase/);
});

test('--max-cost stops scheduling, and --dry-run then estimates the cost', async () => {
  await using model = await startModel(review);
  const project = createHostProject(CLAUDE_CODE, model);
  const { json: report, exitCode } = await project.json(['eval', '--trials', '3', '-j', '1', '--max-cost', '0.000001']);
  expect([exitCode, verdictsOf(report)]).toEqual([1, ['pass', 'skipped-budget', 'skipped-budget']]);
  const { cost } = report.scenarios.review.trials[0];
  expect(cost).toBeGreaterThan(0);
  const { json: preview } = await project.json(['eval', '--dry-run', '--trials', '10']);
  expect(preview.estimate.costUsd).toBeCloseTo(10 * cost, 10);
});
