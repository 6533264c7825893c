// A seeded simulation of the product's policies.
import { expect, test } from 'vitest';
import { FALLS } from '../../scripts/power-table.ts';
import { shareOf, simulateArms } from '../../scripts/simulate-policies.ts';
import { conditions, isCalled, repeat } from './simulation.ts';

test('calls a fall by the margin no worse at most 5% of the time', () => {
  const shares = FALLS.slice(0, 4).map((scenarios) =>
    shareOf(simulateArms(scenarios, { ...conditions, runs: 150 }), isCalled('no-worse')),
  );
  expect(Math.max(...shares)).toBeLessThanOrEqual(0.05);
  expect(
    shareOf(simulateArms(repeat(10, [0.97, 0.97]), { ...conditions, runs: 100 }), isCalled('no-worse')),
  ).toBeGreaterThan(0.86);
});
