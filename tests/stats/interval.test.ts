import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { newcombe, rateOf, wilson } from '../../runner/stats/interval.ts';
import { passAtK, passHatK } from '../../runner/stats/pass-k.ts';
import { anyCount, anyPair, count, SEEDED } from './counts.ts';

const fixed = (values) => values.map((value) => Number(value.toFixed(4)));

// Newcombe 1998, Statistics in Medicine 17:857 and 17:873.
test.each([
  [81, 263, [0.2553, 0.3662]],
  [0, 20, [0, 0.1611]],
  [1, 29, [0.0061, 0.1718]],
])("Wilson's interval for %i/%i is the published one", (passed, graded, interval) => {
  expect(fixed(wilson(count(passed, graded)))).toEqual(interval);
});

test.each([
  [56, 70, 48, 80, [0.0524, 0.3339]],
  [9, 10, 3, 10, [0.1705, 0.809]],
  [0, 10, 0, 20, [-0.1611, 0.2775]],
])("Newcombe's interval for %i/%i minus %i/%i is the published one", (a, b, c, d, interval) => {
  expect(fixed(newcombe(count(c, d), count(a, b)))).toEqual(interval);
});

test('pass@3 and pass^3 of 7 in 10', () => {
  expect(fixed([passAtK(count(7, 10), 3), passHatK(count(7, 10), 3)])).toEqual([0.9917, 0.2917]);
});

test('too few trials give no pass^k, and no trial gives the widest interval', () => {
  expect([passHatK(count(2, 2), 3), passAtK(count(2, 2), 3)]).toEqual([undefined, undefined]);
  expect(wilson(count(0, 0))).toEqual([0, 1]);
});

test('an interval holds its rate, lies in 0 to 1, and mirrors that of the failures', async () => {
  await fc.assert(
    fc.property(anyCount(1000), (one) => {
      const [low, high] = wilson(one);
      expect([0, low, rateOf(one), high, 1]).toEqual([0, low, rateOf(one), high, 1].sort((a, b) => a - b));
      expect(wilson(count(one.graded - one.passed, one.graded))[0]).toBeCloseTo(1 - high, 12);
    }),
    SEEDED,
  );
});

test('the interval of a difference holds it, lies in -1 to 1, and flips with the sides', async () => {
  await fc.assert(
    fc.property(anyPair(1000), ({ base, candidate }) => {
      const [low, high] = newcombe(base, candidate);
      const ordered = [-1, low, rateOf(candidate) - rateOf(base), high, 1];
      expect(ordered).toEqual(ordered.toSorted((a, b) => a - b));
      expect(newcombe(candidate, base)[0]).toBeCloseTo(-high, 12);
    }),
    SEEDED,
  );
});

test('pass^k is at most the rate, and pass@k at least, up to 1,000 tries', async () => {
  await fc.assert(
    fc.property(anyCount(1000), fc.nat(), (one, number) => {
      const k = 1 + (number % one.graded);
      expect(passHatK(one, k)).toBeLessThanOrEqual(rateOf(one));
      expect(passHatK(one, k)).toBeGreaterThanOrEqual(0);
      expect(passAtK(one, k)).toBeGreaterThanOrEqual(rateOf(one) - 1e-12);
    }),
    SEEDED,
  );
});
