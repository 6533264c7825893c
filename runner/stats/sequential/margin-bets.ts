import { sum } from '../interval.ts';
import { average, grow } from './evidence.ts';

/** How many pairs had each difference, candidate minus base, from -1 to 1. */
export type Differences = Map<number, number>;

/** Shares of the largest bet that one lost pair could not wipe out. */
export const MARGIN_BETS = { rules: [0.22, 0.4, 0.58, 0.8, 0.96], trialsOnly: [0.18, 0.36, 0.54, 0.765, 0.945] };

export function countDifference(differences: Differences, difference: number): void {
  differences.set(difference, (differences.get(difference) ?? 0) + 1);
}

/** The e-value for "the mean fell by less than `margin`", if each pair counted `times` times. */
export function weighMargin(differences: Differences, margin: number, bets: number[], times = 1): number {
  const wealth = bets.map((share) => {
    const gains = [...differences].map(
      ([change, pairs]) => pairs * Math.log1p((share / (1 - margin)) * (change + margin)),
    );
    return grow(times * sum(gains));
  });
  return average(wealth);
}
