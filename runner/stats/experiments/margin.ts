import { upperQuantile } from '../fixed/sample-size.ts';
import { type Count, rateOf, sum } from '../interval.ts';
import { ALPHA, isTestable, type Pair } from '../suite.ts';

/**
 * Whether a fixed number of trials rules out that the scenarios' mean rate fell by `margin` or more: Miettinen and
 * Nurminen's score test, with every scenario counting alike. A scenario without trials could hide any fall.
 */
export function isWithinMargin(pairs: Pair[], margin: number, candidates = 1): boolean {
  if (pairs.length === 0 || !pairs.every(isTestable)) return false;
  const room = sum(pairs.map(({ base, candidate }) => rateOf(candidate) - rateOf(base) + margin));
  return room > upperQuantile(ALPHA / candidates) * Math.sqrt(sum(pairs.map((pair) => findVarianceAt(pair, margin))));
}

/** Of the difference in rates, at the likeliest two rates that lie `margin` apart. */
function findVarianceAt({ base, candidate }: Pair, margin: number): number {
  const slope = ({ passed, graded }: Count, rate: number): number => passed / rate - (graded - passed) / (1 - rate);
  let [low, high] = [margin, 1];
  for (let step = 0; step < 30; step++) {
    const middle = (low + high) / 2;
    if (slope(base, middle) + slope(candidate, middle - margin) > 0) low = middle;
    else high = middle;
  }
  const spread = ({ graded }: Count, rate: number): number => (rate * (1 - rate)) / graded;
  const trials = base.graded + candidate.graded;
  return ((spread(base, low) + spread(candidate, low - margin)) * trials) / (trials - 1);
}
