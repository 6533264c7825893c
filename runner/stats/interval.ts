/** Passes out of graded trials. Outages and skips are in neither. */
export interface Count {
  passed: number;
  graded: number;
}

export type Interval = [low: number, high: number];

/** The normal quantile of a two-sided 95% interval. */
const Z = 1.959963984540054;

/** Wilson's 95% interval for a rate. With no graded trial, the rate may be anything. */
export function wilson({ passed, graded }: Count): Interval {
  if (graded === 0) return [0, 1];
  const centre = (passed + Z ** 2 / 2) / (graded + Z ** 2);
  const margin = (Z * Math.sqrt((passed * (graded - passed)) / graded + Z ** 2 / 4)) / (graded + Z ** 2);
  return [passed === 0 ? 0 : centre - margin, passed === graded ? 1 : centre + margin];
}

/** Newcombe's hybrid score interval, at 95%, for the candidate's rate minus the base's. Both need a graded trial. */
export function newcombe(base: Count, candidate: Count): Interval {
  const [before, after] = [rateOf(base), rateOf(candidate)];
  const [baseLow, baseHigh] = wilson(base);
  const [low, high] = wilson(candidate);
  return [
    after - before - Math.hypot(after - low, baseHigh - before),
    after - before + Math.hypot(high - after, before - baseLow),
  ];
}

/** NaN with no graded trial. */
export function rateOf({ passed, graded }: Count): number {
  return passed / graded;
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
