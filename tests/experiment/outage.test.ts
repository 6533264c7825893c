import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { fixedTrials } from '../../runner/experiment/policies/fixed.ts';
import { runSchedule } from '../../runner/experiment/schedule.ts';
import { dealSlots } from '../../runner/store/slots.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

/** Six trials of a second each, three at once, against a provider that is down for `downMs`. */
async function rideOut(downMs) {
  const started = Date.now();
  const attempts = [];
  const done = runSchedule({
    policy: fixedTrials(dealSlots(['review'], 6), 1),
    earlier: [],
    concurrency: 3,
    sessions: 100,
    proven: Promise.resolve(),
    signal: new AbortController().signal,
    runsAlone: () => false,
    onEnd() {},
    async attempt({ i }) {
      await new Promise((resolve) => setTimeout(resolve, 1000));
      const at = Date.now() - started;
      const trial = at < downMs ? { i, verdict: 'infra-error', fault: 'provider' } : { i, verdict: 'pass' };
      attempts.push({ ...trial, at });
      return { trial };
    },
  });
  await vi.runAllTimersAsync();
  return { outage: (await done).outage, attempts };
}

test.each([33_000, 295_000])('an outage of %i ms is ridden out, with one trial probing', async (downMs) => {
  const { outage, attempts } = await rideOut(downMs);
  expect(outage).toBeUndefined();
  expect(
    attempts
      .filter(({ verdict }) => verdict === 'pass')
      .map(({ i }) => i)
      .sort(),
  ).toEqual([0, 1, 2, 3, 4, 5]);
  expect(attempts.filter(({ fault, i }) => fault && i > 0).length).toBeLessThanOrEqual(2);
});

test('one that does not lift stops the run after five minutes, and starts no other trial', async () => {
  const { outage, attempts } = await rideOut(Number.POSITIVE_INFINITY);
  expect(outage.fault).toBe('provider');
  expect(attempts.at(-1).at).toBeGreaterThanOrEqual(300_000);
  expect(attempts.at(-1).at).toBeLessThan(380_000);
  expect(new Set(attempts.map(({ i }) => i))).toEqual(new Set([0, 1, 2]));
});
