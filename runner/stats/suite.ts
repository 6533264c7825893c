import { chanceOfAtMost, convolve, type Distribution, hypergeometric, ZERO } from './fixed/distribution.ts';
import { type Count, sum } from './interval.ts';

/** One scenario's counts in two runs. */
export interface Pair {
  base: Count;
  candidate: Count;
}

/** One-sided p-values. `fisher` is the smallest among the scenarios, times their number. */
export interface PValues {
  fisher: number;
  stratified: number;
}

export interface SuiteResult {
  verdict: 'improved' | 'regressed' | 'inconclusive';
  drop: PValues;
  rise: PValues;
}

/** The level of each of the two tests, so that together they raise a false alarm at most 5% of the time. */
export const ALPHA = 0.025;

/** Fisher's test finds one scenario that broke, and the stratified test a slip across many. */
export function testSuite(pairs: Pair[], candidates = 1): SuiteResult {
  const drop = testDrop(pairs);
  const rise = testDrop(pairs.map(({ base, candidate }) => ({ base: candidate, candidate: base })));
  return {
    verdict: rejects(drop, candidates) ? 'regressed' : rejects(rise, candidates) ? 'improved' : 'inconclusive',
    drop,
    rise,
  };
}

/** How likely so few passes of the candidate are if the runs do not differ. */
export function testDrop(pairs: Pair[]): PValues {
  const tested = pairs.filter(isTestable);
  const smallest = Math.min(1, ...tested.map(fisher));
  const passes = sum(tested.map(({ candidate }) => candidate.passed));
  return {
    fisher: Math.min(1, smallest * Math.max(1, tested.length)),
    stratified: chanceOfAtMost(tested.map(distributeByChance).reduce(convolve, ZERO), passes),
  };
}

/** Fisher's exact test, one-sided, for a drop. */
export function fisher(pair: Pair): number {
  return chanceOfAtMost(distributeByChance(pair), pair.candidate.passed);
}

/** A p-value of exactly 1/40 rejects, whichever way its last digit was rounded. Candidates with one base share the level. */
export function rejects({ fisher, stratified }: PValues, candidates = 1): boolean {
  return Math.min(fisher, stratified) <= ALPHA / candidates + 1e-12;
}

/** A scenario with no graded trial on one side says nothing, and does not count towards the correction. */
export function isTestable({ base, candidate }: Pair): boolean {
  return base.graded > 0 && candidate.graded > 0;
}

/** The candidate's passes, if the scenario's passes fell on the two runs at random. */
export function distributeByChance({ base, candidate }: Pair): Distribution {
  return hypergeometric(base.graded + candidate.graded, base.passed + candidate.passed, candidate.graded);
}

/** Whether a suite of this one scenario would be called regressed or improved. */
export function isBeyondChance({ base, candidate }: Pair): boolean {
  return rejects(testDrop([{ base, candidate }])) || rejects(testDrop([{ base: candidate, candidate: base }]));
}
