// A seeded simulation of the product's policies.
import { expect, test } from 'vitest';
import {
  findMedianSessions,
  findSessionsForPower,
  shareOf,
  simulateAblation,
  simulateArms,
} from '../../scripts/simulate-policies.ts';
import { conditions, isCalled, repeat } from './simulation.ts';

test.each([
  ['a fix', [[0, 1]], 'improved', 10],
  ['a rule in tasks that never pass', repeat(5, [repeat(2, 0), [1, 0]]), 'regressed', 24],
  ['a rule in hard tasks', repeat(10, [repeat(2, 0.4), [0.9, 0.5]]), 'regressed', 70],
  ['no change', repeat(10, [1, 1]), 'no-worse', 56],
])('settles %s in few sessions', (_, scenarios, verdict, most) => {
  const played = simulateArms(scenarios, { cap: 600, runs: 60, seed: 1 });
  expect(shareOf(played, isCalled(verdict))).toBeGreaterThan(0.95);
  expect(findMedianSessions(played)).toBeLessThanOrEqual(most);
});

test('gives every scenario a pair before a tight cap, so that a gate does not fail for want of one', () => {
  const played = simulateArms(repeat(20, [0.7, 0.7]), { cap: 44, runs: 30, seed: 1 });
  expect(new Set(played.map(({ results }) => new Set(results.map(({ job }) => job.scenario)).size))).toEqual(
    new Set([20]),
  );
});

test.each([
  ['one broken scenario in ten', [[1, 0], ...repeat(9, [0.8, 0.8])], 0.3 * 120],
  ['one that halved', [[0.9, 0.5], ...repeat(9, [0.9, 0.9])], 0.3 * 680],
  ['a broad slip', repeat(10, [0.9, 0.7]), 0.85 * 140],
])('finds %s for a share of the fixed sessions', (_, scenarios, most) => {
  const played = simulateArms(scenarios, { cap: 600, runs: 600, seed: 1 });
  expect(findSessionsForPower(played, isCalled('regressed'))).toBeLessThanOrEqual(most);
});

test('finds a needed section for under 0.3 of the sessions, and rarely names an idle one', () => {
  const played = simulateAblation(12, [(has) => (has(0) ? 0.95 : 0.1), ...repeat(5, () => 0.95)], {
    ...conditions,
    runs: 200,
  });
  expect(findSessionsForPower(played, ({ verdicts }) => verdicts[0] === 'needed')).toBeLessThan(0.3 * 780);
  expect(
    shareOf(played, ({ verdicts }) => verdicts.slice(1).some((verdict) => verdict !== 'none')),
  ).toBeLessThanOrEqual(0.05);
});
