import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { fisher, testDrop, testSuite } from '../../runner/stats/suite.ts';
import { anyPair, pair, SEEDED } from './counts.ts';

const repeat = (times, item) => Array(times).fill(item);

/** The stratified test by its definition, in whole numbers: of all ways to deal the trials, those as bad or worse. */
function countDeals(pairs) {
  const choose = (n, k) => (k < 0 || k > n ? 0n : k === 0 ? 1n : (choose(n - 1, k - 1) * BigInt(n)) / BigInt(k));
  const deals = ([first, ...rest], most) => {
    if (!first) return most >= 0 ? 1n : 0n;
    const { base, candidate } = first;
    const passes = base.passed + candidate.passed;
    let ways = 0n;
    for (let x = 0; x <= candidate.graded; x++) {
      const here = choose(passes, x) * choose(base.graded + candidate.graded - passes, candidate.graded - x);
      if (here > 0n) ways += here * deals(rest, most - x);
    }
    return ways;
  };
  const observed = pairs.reduce((sum, { candidate }) => sum + candidate.passed, 0);
  return Number((deals(pairs, observed) * 10n ** 18n) / deals(pairs, Number.POSITIVE_INFINITY)) / 1e18;
}

test("Fisher's test gives the lady tasting tea her 1 in 70 and 17 in 70", () => {
  expect(fisher(pair(4, 4, 0, 4))).toBeCloseTo(1 / 70, 12);
  expect(fisher(pair(3, 4, 1, 4))).toBeCloseTo(17 / 70, 12);
});

test('both tests agree with counting every deal', async () => {
  await fc.assert(
    fc.property(fc.array(anyPair(7), { minLength: 1, maxLength: 3 }), (pairs) => {
      const smallest = Math.min(...pairs.map((one) => countDeals([one])));
      expect(testDrop(pairs).stratified).toBeCloseTo(countDeals(pairs), 12);
      expect(testDrop(pairs).fisher).toBeCloseTo(Math.min(1, smallest * pairs.length), 12);
    }),
    SEEDED,
  );
});

test('1,000 trials a side neither overflow nor lose precision', () => {
  expect(fisher(pair(520, 1000, 480, 1000))).toBeCloseTo(countDeals([pair(520, 1000, 480, 1000)]), 12);
  expect(testSuite(repeat(30, pair(500, 1000, 500, 1000))).verdict).toBe('inconclusive');
  expect(testSuite(repeat(30, pair(510, 1000, 500, 1000))).verdict).toBe('regressed');
  expect(testSuite(repeat(30, pair(0, 1000, 1000, 1000))).verdict).toBe('improved');
});

test('three trials a side cannot show a regression of one scenario, and four can', () => {
  expect(testSuite([pair(3, 3, 0, 3)]).verdict).toBe('inconclusive');
  expect(testSuite([pair(4, 4, 0, 4)]).verdict).toBe('regressed');
});

test('a p-value of exactly 2.5% rejects', () => {
  expect(testSuite([pair(39, 39, 0, 1)]).verdict).toBe('regressed');
  expect(testSuite([pair(38, 38, 0, 1)]).verdict).toBe('inconclusive');
});

test('a slip across many scenarios is found though none shows it alone', () => {
  const { verdict, drop } = testSuite(repeat(10, pair(9, 10, 7, 10)));
  expect([verdict, drop.fisher]).toEqual(['regressed', 1]);
});

test('a regression outranks an improvement', () => {
  const { verdict, rise } = testSuite([pair(10, 10, 0, 10), ...repeat(5, pair(0, 10, 10, 10))]);
  expect(rise.stratified).toBeLessThan(0.001);
  expect(verdict).toBe('regressed');
});

test('a scenario with no graded trial does not weaken the correction', () => {
  expect(testDrop([pair(4, 4, 0, 4), pair(3, 3, 0, 0), pair(0, 0, 2, 3)])).toEqual(testDrop([pair(4, 4, 0, 4)]));
  expect(testSuite([])).toMatchObject({ verdict: 'inconclusive', drop: { fisher: 1, stratified: 1 } });
});

test('one pass fewer never makes a drop look less likely', async () => {
  await fc.assert(
    fc.property(anyPair(30), fc.array(anyPair(30), { maxLength: 5 }), ({ base, candidate }, others) => {
      const worse = { ...candidate, passed: Math.max(0, candidate.passed - 1) };
      const [before, after] = [candidate, worse].map((one) => testDrop([{ base, candidate: one }, ...others]));
      expect(after.fisher).toBeLessThanOrEqual(before.fisher + 1e-12);
      expect(after.stratified).toBeLessThanOrEqual(before.stratified + 1e-12);
    }),
    SEEDED,
  );
});
