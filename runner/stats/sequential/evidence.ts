import { sum } from '../interval.ts';

/** How pairs of trials ended: both passed, neither did, or only one side. */
export interface PairCounts {
  both: number;
  neither: number;
  first: number;
  second: number;
}

/** The side that passes more often, in the claim that is being weighed. */
export type Side = 'first' | 'second';

/** By Ville's inequality, evidence for a false claim reaches this at most 5% of the time, however often one looks. */
export const THRESHOLD = 20;

/** A scenario is followed up while its lead is stronger than this. */
export const LEAD = 1.1;

/** The shares of the disagreeing pairs that one side might win: in a scenario that broke, in one that slipped, and across many. */
const BREAKS = [0.7, 0.85, 0.97];
const MILD = [0.75, 0.84];
export const SLIPS = [0.68, 0.8, 0.93];

/** The share of a scenario's stake that is on a sharp fall. */
const SHARP_SHARE = 0.3;

/** The rates that the better and the worse side might have, as the logarithms of what each ending multiplies a bet by. */
const TABLES = [
  [0.99, 0.02],
  [0.95, 0.15],
  [0.95, 0.5],
  [0.5, 0.05],
].map(([better = 0, worse = 0]) => {
  const [passes = 0, fails = 0] = takeLogs([(better + worse) / 2]);
  return takeLogs([better, worse]).map((logarithm, at) => logarithm - (at % 2 === 0 ? passes : fails));
});

/** Pass rates that a scenario might have on both sides, or on its better and its worse side. */
const LEVEL = [0.01, 0.15, 0.35, 0.55, 0.72, 0.85, 0.93, 0.99].map((rate) => takeLogs([rate, rate]));
const UNEVEN = [
  [0.97, 0.05],
  [0.93, 0.35],
  [0.93, 0.6],
  [0.75, 0.1],
  [0.75, 0.4],
  [0.45, 0.05],
].map(takeLogs);

export function createCounts(): PairCounts {
  return { both: 0, neither: 0, first: 0, second: 0 };
}

export function countPair(counts: PairCounts, first: boolean, second: boolean): void {
  counts[first === second ? (first ? 'both' : 'neither') : first ? 'first' : 'second']++;
}

export function addCounts(all: readonly PairCounts[]): PairCounts {
  const total = createCounts();
  for (const { both, neither, first, second } of all) {
    total.both += both;
    total.neither += neither;
    total.first += first;
    total.second += second;
  }
  return total;
}

export function countPairs({ both, neither, first, second }: PairCounts): number {
  return both + neither + first + second;
}

/** The e-value for `side`. If the sides are equal, each pair that disagrees is a fair coin. */
export function weighPairs(counts: PairCounts, side: Side, shares: number[] = BREAKS): number {
  const [won, lost] = side === 'first' ? [counts.first, counts.second] : [counts.second, counts.first];
  if (won + lost === 0) return 1;
  return average(shares.map((share) => grow(won * Math.log(2 * share) + lost * Math.log(2 - 2 * share))));
}

/**
 * The e-value of one scenario or check. A sharp fall shows soonest in Turner, Ly and Grünwald's test of a 2×2 table, where a
 * pair can quadruple the evidence, and a mild one in the pairs that disagree. The table needs independent trials, so it is
 * not valid in an ablation, where the halves of a pair are opposites.
 */
export function weighTable(counts: PairCounts, side: Side): number {
  const sharp = average(TABLES.map((table) => grow(fit(counts, side, table))));
  return SHARP_SHARE * sharp + (1 - SHARP_SHARE) * weighPairs(counts, side, MILD);
}

/** Half of the stake is on one scenario that differs, and half on a slip across all of them. */
export function weighSuite(scenarios: readonly PairCounts[], side: Side): number {
  const apart = average(scenarios.map((counts) => weighPairs(counts, side)));
  return scenarios.length === 1 ? apart : (apart + weighPairs(addCounts(scenarios), side, SLIPS)) / 2;
}

/**
 * How much likelier the pairs are if `side` is clearly the better one than if the sides are level. It only steers the
 * next trial, and proves nothing. Unlike an e-value it fades as pairs agree, so one flaky trial is not chased for ever.
 */
export function rateLead(counts: PairCounts, side: Side): number {
  const level = LEVEL.map((rates) => fit(counts, side, rates));
  const best = Math.max(...level);
  const weigh = (fits: number[]): number => average(fits.map((value) => grow(value - best)));
  return weigh(UNEVEN.map((rates) => fit(counts, side, rates))) / weigh(level);
}

/** Adds up a figure for each pass and each failure of `side`, then of the other side. */
function fit({ both, neither, first, second }: PairCounts, side: Side, [a = 0, b = 0, c = 0, d = 0]: number[]): number {
  const [won, lost] = side === 'first' ? [first, second] : [second, first];
  return a * (both + won) + b * (neither + lost) + c * (both + lost) + d * (neither + won);
}

export function average(values: readonly number[]): number {
  return sum(values) / values.length;
}

/** Bounded, so that evidence stays a number that JSON can hold. */
export function grow(logarithm: number): number {
  return Math.exp(Math.min(logarithm, 200));
}

function takeLogs(rates: number[]): number[] {
  return rates.flatMap((rate) => [Math.log(rate), Math.log(1 - rate)]);
}
