import { rateOf, sum } from '../interval.ts';
import { ALPHA, isTestable, type Pair } from '../suite.ts';

/** A difference counts as settled by the trials that would find it this often. */
const POWER = 0.8;

/** Roughly how many trials a side would give one scenario a verdict, if its rates are the true ones. Null if equal. */
export function estimateTrials(pair: Pair): number | null {
  return exceed(approximate([pair], ALPHA), [pair]);
}

/** The same for the suite's verdict, in trials a side of each scenario, by whichever of its tests needs fewer. */
export function estimateSuiteTrials(pairs: Pair[]): number | null {
  const tested = pairs.filter(isTestable);
  const alone = tested.map((pair) => correct([pair], ALPHA / tested.length));
  return exceed(Math.min(correct(tested, ALPHA), ...alone), tested);
}

/** The normal approximation for two proportions, summed over scenarios. Infinite when the differences cancel. */
function approximate(pairs: Pair[], alpha: number): number {
  const difference = totalDifference(pairs);
  if (!(difference > 1e-9)) return Number.POSITIVE_INFINITY;
  const variance = (rate: number): number => rate * (1 - rate);
  const pooled = sum(pairs.map(({ base, candidate }) => 2 * variance((rateOf(base) + rateOf(candidate)) / 2)));
  const apart = sum(pairs.map(({ base, candidate }) => variance(rateOf(base)) + variance(rateOf(candidate))));
  return ((upperQuantile(alpha) * Math.sqrt(pooled) + upperQuantile(1 - POWER) * Math.sqrt(apart)) / difference) ** 2;
}

/** With Fleiss's continuity correction, since exact tests need more trials than the approximation says. */
function correct(pairs: Pair[], alpha: number): number {
  const trials = approximate(pairs, alpha);
  if (!Number.isFinite(trials)) return trials;
  return (trials / 4) * (1 + Math.sqrt(1 + 4 / (trials * totalDifference(pairs)))) ** 2;
}

function totalDifference(pairs: Pair[]): number {
  return Math.abs(sum(pairs.map(({ base, candidate }) => rateOf(candidate) - rateOf(base))));
}

/** Always more than was run, which did not settle it, and in two significant digits, since it is rough. */
function exceed(trials: number, pairs: Pair[]): number | null {
  if (!Number.isFinite(trials)) return null;
  const run = Math.min(...pairs.flatMap(({ base, candidate }) => [base.graded, candidate.graded]));
  const least = Math.max(Math.ceil(trials), run + 1);
  const unit = 10 ** Math.max(0, String(least).length - 2);
  return Math.ceil(least / unit) * unit;
}

/** The z with `tail` of the normal distribution above it, to 0.0005: Abramowitz and Stegun's formula 26.2.23. */
export function upperQuantile(tail: number): number {
  const t = Math.sqrt(-2 * Math.log(tail));
  return t - (2.515517 + 0.802853 * t + 0.010328 * t ** 2) / (1 + 1.432788 * t + 0.189269 * t ** 2 + 0.001308 * t ** 3);
}
