import type { ScenarioPair } from '../breaks.ts';
import { isWithinMargin } from '../experiments/margin.ts';
import { type Count, newcombe, rateOf, sum } from '../interval.ts';
import { fisher, isTestable, type Pair, type PValues, rejects, testDrop } from '../suite.ts';
import type { ScenarioSummary } from '../summary.ts';

export interface FixedDesign {
  margin?: number;
  /** How many arms are set against the base. They share the level of each test. */
  candidates: number;
  /** For an experiment that ran before checks and scores were weighed. */
  trialsOnly?: boolean;
}

export interface ScoredPair extends ScenarioPair {
  /** The base's, then the candidate's. */
  scores: ScenarioSummary['score'][];
}

export interface FixedResult {
  verdict: 'regressed' | 'improved' | 'no-worse' | 'inconclusive';
  drop: PValues;
  rise: PValues;
}

/**
 * The verdict of a fixed number of trials. Two families of tests share the 5%. One looks for a single scenario or check that
 * changed, and the other for a slip across scenarios, in the trials, in a rule or in the score.
 */
export function testFixed(all: ScoredPair[], { margin, candidates, trialsOnly }: FixedDesign): FixedResult {
  const scenarios = all.map((scenario) =>
    trialsOnly
      ? { ...scenario, checks: [], scores: [] }
      : { ...scenario, checks: scenario.checks.filter(({ scored }) => scored !== false) },
  );
  const [drop, rise] = [scenarios, scenarios.map(swapSides)].map(testBroadDrop) as [PValues, PValues];
  if (rejects(drop, candidates)) return { verdict: 'regressed', drop, rise };
  if (rejects(rise, candidates)) return { verdict: 'improved', drop, rise };
  // A scenario or a check that looks broken is no detail of a mean.
  const looksWorse = (pair: Pair): boolean => isTestable(pair) && newcombe(pair.base, pair.candidate)[1] < 0;
  const isNoWorse =
    margin !== undefined &&
    !scenarios.some((scenario) => [scenario, ...scenario.checks].some(looksWorse)) &&
    [scenarios, scenarios.map(countScores)].every((pairs) => isWithinMargin(pairs, margin, candidates));
  return { verdict: isNoWorse ? 'no-worse' : 'inconclusive', drop, rise };
}

/** Each p-value is the smallest of its family, corrected for the number of tests that could have said something else. */
function testBroadDrop(all: ScoredPair[]): PValues {
  const scenarios = all.filter(isTestable);
  const own = scenarios.flatMap((scenario) => scenario.checks.filter((check) => tellsMore(check, scenario)));
  const whole = testDrop(scenarios).stratified;
  const alone = [...scenarios, ...own].map(fisher);
  // Two checks of one trial are no two pieces of evidence, so a scenario gives a name only one of them.
  const named = Map.groupBy(
    scenarios.flatMap(({ checks }) => [...new Map(checks.map((check) => [check.name, check])).values()]),
    ({ name }) => name,
  );
  const rules = [...named.values()].filter(
    (checks) => checks.length > 1 && checks.some((check) => own.includes(check)),
  );
  const spread = [
    whole,
    ...(rules.length > 0 ? [correct(rules.map((checks) => testDrop(checks).stratified))] : []),
    ...(own.length > 0 ? [testScores(scenarios)] : []),
  ];
  return { fisher: correct(alone), stratified: correct(spread) };
}

/**
 * Whether a check ended in both ways, and not just as its trials did. That does not depend on which side a trial was on, so
 * leaving out the others keeps the level.
 */
function tellsMore(check: Pair, scenario: Pair): boolean {
  const add = ({ base, candidate }: Pair): Count => ({
    passed: base.passed + candidate.passed,
    graded: base.graded + candidate.graded,
  });
  const [own, trials] = [add(check), add(scenario)];
  const varies = own.passed > 0 && own.passed < own.graded;
  return isTestable(check) && varies && (own.passed !== trials.passed || own.graded !== trials.graded);
}

/**
 * The chance of so low a total score if each scenario's trials fell on the sides at random, by the normal approximation. That
 * overstates the tails while the sides are about equal in size, so a scenario whose sides are not is left out.
 */
function testScores(scenarios: ScoredPair[]): number {
  const parts = scenarios.flatMap((scenario) => {
    const [n, m] = [scenario.base.graded, scenario.candidate.graded];
    if (Math.max(n, m) > 2 * Math.min(n, m)) return [];
    const [before, after] = [scenario.base, scenario.candidate].map((count, side) => {
      const { mean, variance } = scenario.scores[side] ?? { mean: rateOf(count), variance: undefined };
      return {
        mean,
        squares: variance === undefined ? count.graded * mean * (1 - mean) : (count.graded - 1) * variance,
      };
    }) as [{ mean: number; squares: number }, { mean: number; squares: number }];
    const [weight, gap] = [(n * m) / (n + m), before.mean - after.mean];
    return {
      loss: weight * gap,
      variance: (weight * (before.squares + after.squares + weight * gap ** 2)) / (n + m - 1),
    };
  });
  const variance = sum(parts.map((part) => part.variance));
  return variance > 1e-9 ? findUpperTail(sum(parts.map(({ loss }) => loss)) / Math.sqrt(variance)) : 1;
}

/** A score varies no more than a pass rate of the same mean, so the test for rates is on the safe side. */
function countScores({ base, candidate, scores: [before, after] }: ScoredPair): Pair {
  if (!before || !after) return { base, candidate };
  return {
    base: { ...base, passed: before.mean * base.graded },
    candidate: { ...candidate, passed: after.mean * candidate.graded },
  };
}

function swapSides(scenario: ScoredPair): ScoredPair {
  const swap = <Item extends Pair>(pair: Item): Item => ({ ...pair, base: pair.candidate, candidate: pair.base });
  return { ...swap(scenario), checks: scenario.checks.map(swap), scores: scenario.scores.toReversed() };
}

/** Bonferroni's correction. */
function correct(pValues: number[]): number {
  return Math.min(1, pValues.reduce((least, value) => Math.min(least, value), 1) * Math.max(1, pValues.length));
}

/** The normal distribution above `z`, to 0.00001: Abramowitz and Stegun's formula 26.2.16. */
function findUpperTail(z: number): number {
  const t = 1 / (1 + 0.33267 * Math.abs(z));
  const tail = (Math.exp(-(z ** 2) / 2) / Math.sqrt(2 * Math.PI)) * t * (0.4361836 - 0.1201676 * t + 0.937298 * t ** 2);
  return z >= 0 ? tail : 1 - tail;
}
