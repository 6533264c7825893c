import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { findDetectableDrop } from '../../runner/stats/fixed/detectable.ts';
import { estimateSuiteTrials, estimateTrials } from '../../runner/stats/fixed/sample-size.ts';
import { testSuite } from '../../runner/stats/suite.ts';
import { simulateGate, simulateIntervals } from '../../scripts/simulate.ts';
import { anyCount, count, pair, SEEDED } from './counts.ts';
import { repeat } from './simulation.ts';

const range = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);

describe('the seeded simulation', () => {
  // Scenarios at 50% raise the most false alarms. The others are a mix of rates, as in a real suite.
  const rates = { even: () => 0.5, mixed: (index) => [0.9, 0.6, 1, 0.8, 0.2][index % 5] };

  test.each([1, 2, 3, 5, 10, 20, 30])('identical harnesses regress at most one time in 20: %i scenarios', (size) => {
    const alarms = range(3, 20).flatMap((trials) =>
      Object.values(rates).map((rate) => {
        const scenarios = range(0, size - 1).map((index) => [rate(index), rate(index)]);
        return simulateGate({ scenarios, trials, runs: 1000, seed: 100 * size + trials });
      }),
    );
    expect(Math.max(...alarms)).toBeLessThanOrEqual(0.05);
    expect(Math.max(...alarms)).toBeGreaterThan(0);
  });

  test.each([0, 0.5, 0.8, 1])('one scenario in ten falling from 10/10 to 0/10 is caught beside nine at %d', (rate) => {
    const scenarios = [[1, 0], ...repeat(9, [rate, rate])];
    expect(simulateGate({ scenarios, trials: 10, runs: 1000, seed: 1 })).toBe(1);
  });

  test.each([
    [3, 0.06],
    [10, 0.25],
    [20, 0.53],
  ])('with %i trials a side, a scenario tells 0.8 from 0.5 in a share of %d', (trials, share) => {
    const found = simulateIntervals({ scenarios: [[0.8, 0.5]], trials, runs: 40_000, seed: 1 });
    expect(Math.abs(found - share)).toBeLessThan(0.01);
  });
});

describe('the trials that would settle a difference', () => {
  test('are those of the textbook formula', () => {
    expect(estimateTrials(pair(5, 10, 8, 10))).toBe(39);
  });

  test('are none for equal rates, and always more than were run', () => {
    expect(estimateTrials(pair(2, 4, 5, 10))).toBeNull();
    expect(estimateSuiteTrials([pair(3, 3, 3, 3), pair(1, 3, 0, 0)])).toBeNull();
    expect(estimateSuiteTrials([pair(3, 3, 0, 3)])).toBe(4);
  });

  test.each([
    ['one scenario', [pair(8, 10, 5, 10)]],
    ['a slip in five', repeat(5, pair(9, 10, 8, 10))],
    ['one among noise', [pair(9, 10, 4, 10), ...repeat(9, pair(5, 10, 5, 10))]],
  ])('find it about four times in five: %s', (_name, pairs) => {
    const scenarios = pairs.map(({ base, candidate }) => [base.passed / 10, candidate.passed / 10]);
    const power = simulateGate({ scenarios, trials: estimateSuiteTrials(pairs), runs: 1000, seed: 1 });
    expect(power).toBeGreaterThan(0.75);
    expect(power).toBeLessThan(0.9);
  });
});

describe('the smallest detectable drop', () => {
  const size = (bases) => bases.map((base, index) => ({ name: String(index), base, graded: base.graded }));

  test('of ten passes in ten is five', () => {
    expect(findDetectableDrop(size([count(10, 10)])).scenario).toEqual({
      name: '0',
      drop: 0.5,
      ...pair(10, 10, 5, 10),
    });
  });

  test('of three trials is none in one scenario, and six passes across many', () => {
    expect(findDetectableDrop(size([count(3, 3)]))).toBeNull();
    expect(findDetectableDrop(size(repeat(10, count(3, 3))))).toEqual({
      suite: { drop: 0.2, passes: 6, graded: 30 },
      scenario: null,
    });
  });

  test('is called a regression, and no smaller drop of any scenario is', async () => {
    await fc.assert(
      fc.property(fc.array(anyCount(12), { minLength: 1, maxLength: 4 }), (bases) => {
        const regresses = (change) =>
          testSuite(bases.map((base, at) => ({ base, candidate: count(change(base, at), base.graded) }))).verdict ===
          'regressed';
        const drops = bases.flatMap(({ passed, graded }, index) =>
          range(1, passed)
            .filter((lost) => regresses((base, at) => base.passed - (at === index ? lost : 0)))
            .map((lost) => lost / graded),
        );
        const found = findDetectableDrop(size(bases));
        expect(found !== null).toBe(regresses(() => 0));
        expect(found?.scenario?.drop ?? 9).toBeCloseTo(Math.min(9, ...drops), 12);
      }),
      SEEDED,
    );
  });

  test('needs four trials of one scenario, and cannot be had from a base that never passes', () => {
    expect(findDetectableDrop(size([count(4, 4)]))).not.toBeNull();
    expect(findDetectableDrop(size([count(0, 10)]))).toBeNull();
  });
});
