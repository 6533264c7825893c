// A seeded simulation of the product's policies.
import { expect, test } from 'vitest';
import { simulateFixedVerdict } from '../../scripts/simulate-gate.ts';
import { shareOf, simulateArms } from '../../scripts/simulate-policies.ts';
import { conditions, isCalled, repeat } from './simulation.ts';

test.each([
  ['one scenario', [[0.5, 0.5]]],
  ['most scenarios stuck', [[0.5, 0.5], ...repeat(3, [1, 1]), ...repeat(3, [0, 0])]],
  ['five arms', repeat(3, repeat(5, 0.6))],
])('calls equal harnesses regressed at most one time in 20: %s', (_, scenarios) => {
  const share = shareOf(simulateArms(scenarios, conditions), isCalled('regressed'));
  expect(share).toBeLessThanOrEqual(0.05);
  expect(share).toBeGreaterThan(0);
});

test.each([
  ['unrelated', {}],
  ['related', { related: 0.7 }],
  ['that apply half of the time', { applies: 0.5 }],
])('calls equal harnesses regressed at most one time in 20, with 8 checks %s', (_, kind) => {
  const scenarios = repeat(3, repeat(8, [0.8, 0.8]));
  const own = { ...conditions, ...kind, cap: 120, runs: 100 };
  expect(shareOf(simulateArms(scenarios, own), isCalled('regressed'))).toBeLessThanOrEqual(0.05);
  expect(simulateFixedVerdict(scenarios, { ...own, trials: 10 })).toBeLessThanOrEqual(0.05);
});
