import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createRandom } from '../../runner/common/random.ts';
import { isWithinMargin } from '../../runner/stats/experiments/margin.ts';
import { compareSpending, findVariance, fitParts } from '../../runner/stats/experiments/spending.ts';
import { ArmEvidence, countLeastSessions } from '../../runner/stats/sequential/arm-evidence.ts';
import { weighPairs, weighSuite } from '../../runner/stats/sequential/evidence.ts';
import { testSuite } from '../../runner/stats/suite.ts';
import { FALLS } from '../../scripts/power-table.ts';
import { simulateMargin } from '../../scripts/simulate.ts';
import { shareOf, simulateAblation } from '../../scripts/simulate-policies.ts';
import { pair } from './counts.ts';

const counts = (first, second) => ({ both: 0, neither: 0, first, second });
const mark = (...names) => names.map((name) => ({ name, checks: [] }));
const PASS = { passed: true, score: 1, checks: [] };
const agree = (scenario) => ({ scenario, base: PASS, candidate: PASS });
const RULE = { margin: 0.1, candidates: 1 };

describe('evidence', () => {
  test('has the reference values', () => {
    expect(weighPairs(counts(5, 0), 'first')).toBeCloseTo(15.69, 2);
    expect(weighPairs(counts(0, 6), 'second')).toBeCloseTo(28.33, 2);
    expect(weighPairs(counts(5000, 0), 'first')).toBeLessThan(Number.POSITIVE_INFINITY);
  });

  test('is a fair bet on the next pair that disagrees, in any scenario', async () => {
    const property = fc.property(
      fc.array(fc.tuple(fc.nat(12), fc.nat(12)), { minLength: 1, maxLength: 6 }),
      ([[b, c], ...rest]) => {
        const weigh = (...first) =>
          weighSuite(
            [first, ...rest].map((one) => counts(...one)),
            'first',
          );
        expect((weigh(b + 1, c) + weigh(b, c + 1)) / 2 / weigh(b, c)).toBeCloseTo(1, 9);
      },
    );
    await fc.assert(property, { seed: 5 });
  });

  test('for no worse gains nothing from many pairs of one scenario', () => {
    const evidence = new ArmEvidence(mark('a', 'b'), RULE);
    for (let pairs = 0; pairs < 200; pairs++) evidence.add(agree('a'));
    evidence.add(agree('b'));
    expect([evidence.sweeps, evidence.verdict]).toEqual([1, 'inconclusive']);
    expect(evidence.now.noWorse).toBeLessThan(1.2);
  });

  test.each([0.02, 0.1, 0.5])('says how many pairs no worse takes, at a margin of %d', (margin) => {
    const evidence = new ArmEvidence(mark('a'), { ...RULE, margin });
    let pairs = 0;
    for (; !evidence.isSettled; pairs++) evidence.add(agree('a'));
    expect((countLeastSessions(1, { ...RULE, margin }) - 1) / pairs).toBeCloseTo(1, 1);
    expect(evidence.findRuledOut()).toBeCloseTo(margin, 1);
  });
});

describe('fixed trials', () => {
  test('are no worse only with enough of them, and with every scenario graded', () => {
    expect(isWithinMargin([pair(30, 30, 30, 30)], 0.1)).toBe(false);
    expect(isWithinMargin([pair(36, 36, 36, 36)], 0.1)).toBe(true);
    expect(isWithinMargin([pair(36, 36, 36, 36)], 0.1, 3)).toBe(false);
    expect(isWithinMargin([pair(99, 99, 99, 99), pair(5, 5, 0, 0)], 0.1)).toBe(false);
  });

  test('call a fall by the margin no worse at most 5% of the time', () => {
    const shares = FALLS.slice(0, -1).flatMap((scenarios) =>
      [2, 5, 20, 40].map((trials) => simulateMargin({ scenarios, trials, runs: 1000, seed: 1 }, 0.1)),
    );
    expect(Math.max(...shares)).toBeLessThanOrEqual(0.05);
  });

  test('ask more of each of several candidates', () => {
    expect([1, 2].map((candidates) => testSuite([pair(4, 4, 0, 4)], candidates).verdict)).toEqual([
      'regressed',
      'inconclusive',
    ]);
  });
});

describe('spending', () => {
  const random = createRandom(1);
  const summarize = (mean, graded) => {
    const costs = Array.from({ length: graded }, () => mean * (0.4 + 1.2 * random()));
    return { graded, mean: { cost: costs.reduce((a, b) => a + b) / graded }, variance: { cost: findVariance(costs) } };
  };

  test.each([[[3, 3, 3, 3]], [[1, 12, 2, 1]]])(
    'has an interval that holds the true change 19 times in 20: %j trials',
    (trials) => {
      const draw = () =>
        compareSpending(trials.map((graded, at) => [summarize(1 + at, graded), summarize(0.7 * (1 + at), graded)])).cost
          .interval;
      const intervals = Array.from({ length: 2000 }, draw).filter(Boolean);
      const held = intervals.filter(([low, high]) => low < -0.3 && high > -0.3).length / intervals.length;
      expect(held).toBeGreaterThan(0.92);
      expect(held).toBeLessThan(0.99);
    },
  );

  test('has no interval from one trial a side, and no figure that was not reported', () => {
    expect(compareSpending([[summarize(1, 1), summarize(1, 1)]])).toMatchObject({
      cost: { interval: null },
      tokens: null,
    });
  });

  test('is traced to the parts that cause it', () => {
    const rows = Array.from({ length: 30 }, () => {
      const signs = new Map([0, 1, 2].map((part) => [part, random() < 0.5 ? -1 : 1]));
      return { signs, difference: 900 * signs.get(0) - 50 * signs.get(2) };
    });
    expect(fitParts(rows, 4).map((part) => part && Math.round(part.change) + 0)).toEqual([900, 0, -50, null]);
  });
});

test('a section that lifts one scenario and sinks another is mixed, and the search goes on', () => {
  const scenarios = [(has) => (has(0) ? 0.98 : 0.08), (has) => (has(0) ? 0.08 : 0.98), (has) => (has(1) ? 0.95 : 0.1)];
  const played = simulateAblation(6, scenarios, { cap: 600, runs: 50, seed: 1 });
  expect(shareOf(played, ({ verdicts }) => verdicts[0] === 'mixed' && verdicts[1] === 'needed')).toBeGreaterThan(0.95);
  expect(Math.max(...played.map(({ sessions }) => sessions))).toBeLessThan(400);
});
