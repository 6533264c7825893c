import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { fixedTrials } from '../../runner/experiment/policies/policy.ts';
import { runSchedule } from '../../runner/experiment/schedule.ts';
import { dealSlots } from '../../runner/store/slots.ts';

test('fixed trials asks for each job that has no result, once', () => {
  const property = fc.property(
    fc.integer({ min: 1, max: 4 }),
    fc.integer({ min: 1, max: 5 }),
    fc.array(fc.boolean()),
    (arms, trials, over) => {
      const policy = fixedTrials(dealSlots(['a', 'b'], trials), Array(arms).fill('candidate'));
      const all = policy.next([]);
      expect(new Set(all.map((job) => JSON.stringify(job))).size).toBe(2 * arms * trials);
      const results = all.filter((_, at) => over[at]).map((job) => ({ job: { ...job } }));
      expect(policy.next(results)).toEqual(all.filter((_, at) => !over[at]));
    },
  );
  fc.assert(property, { seed: 12, numRuns: 100 });
});

test.each([
  ['has its answer', 100, 3],
  ['reaches the cap', 2, 2],
])('the scheduler runs a policy of its own until it %s', async (_, sessions, expected) => {
  const untilFailure = {
    record: { kind: 'until-failure' },
    next: (results) =>
      results.some(({ trial }) => trial?.verdict === 'fail') ? [] : [{ scenario: 'a', i: results.length, arm: 0 }],
  };
  let attempts = 0;
  await runSchedule({
    policy: untilFailure,
    settled: [],
    concurrency: 4,
    sessions,
    proven: Promise.resolve(),
    signal: new AbortController().signal,
    runsAlone: () => false,
    onEnd() {},
    attempt: async ({ i }) => ({ trial: { i, verdict: ++attempts === 3 ? 'fail' : 'pass' } }),
  });
  expect(attempts).toBe(expected);
});
