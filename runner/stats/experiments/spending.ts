import { type Interval, sum } from '../interval.ts';
import type { ScenarioSummary, Spending } from '../summary.ts';

/** A change and its 95% interval, which is null with too few trials. */
export interface Change {
  change: number;
  interval: Interval | null;
}

/** The relative change in a trial's figures, with every scenario counting alike. Null where a side reported none. */
export type SpendingChange = Record<keyof Spending, Change | null>;

/** With fewer degrees of freedom, an interval is too wide to tell anything, and `findQuantile` is off. */
const LEAST_FREEDOM = 4;

/** `isOpenEnded` widens the intervals, so that they hold although the results decided when to stop. */
export function compareSpending(scenarios: [ScenarioSummary, ScenarioSummary][], isOpenEnded = false): SpendingChange {
  const compare = (key: keyof Spending): Change | null => {
    const known = scenarios.filter((pair) => pair.every((side) => (side.paired ?? side).mean[key] !== undefined));
    const usual = findUsualSpread(known.flat(), key);
    const [base, candidate] = [0, 1].map((side) =>
      addUp(
        known.map((pair) => pair[side] as ScenarioSummary),
        key,
        usual,
      ),
    ) as [Total, Total];
    if (!(base.total > 0)) return null;
    const ratio = candidate.total / base.total;
    // The delta method on the logarithm of the ratio, with Welch and Satterthwaite's degrees of freedom.
    const parts = [...base.parts, ...candidate.parts];
    const variance = sum(parts.map((part) => part.variance));
    const freedom =
      variance === 0 ? usual.freedom : variance ** 2 / sum(parts.map((part) => part.variance ** 2 / part.freedom));
    if (!(freedom >= LEAST_FREEDOM)) return { change: ratio - 1, interval: null };
    const pairs = sum(known.map(([side]) => (side.paired ?? side).graded));
    const reach = Math.exp(findQuantile(freedom) * (isOpenEnded ? findWidening(pairs) : 1) * Math.sqrt(variance));
    return { change: ratio - 1, interval: [ratio / reach - 1, ratio * reach - 1] };
  };
  return { cost: compare('cost'), tokens: compare('tokens'), durationMs: compare('durationMs') };
}

/**
 * What each of `count` parts adds to a figure, by least squares. A row is the difference within one pair, with a sign for
 * each part that only one side had. The parts were tossed for, so they are close to uncorrelated, which the interval assumes.
 */
export function fitParts(rows: { difference: number; signs: Map<number, number> }[], count: number): (Change | null)[] {
  const left = rows.map(({ difference, signs }) => ({ residual: difference, signs }));
  const parts = Array.from({ length: count }, (_, index) => ({
    index,
    change: 0,
    rows: left.filter(({ signs }) => signs.has(index)),
  }));
  const freedom = rows.length - count;
  if (freedom < LEAST_FREEDOM) return parts.map(() => null);
  for (let pass = 0; pass < 100; pass++) {
    for (const part of parts) {
      const signOf = ({ signs }: (typeof left)[number]): number => signs.get(part.index) ?? 0;
      const step = sum(part.rows.map((row) => signOf(row) * row.residual)) / Math.max(1, part.rows.length);
      part.change += step;
      for (const row of part.rows) row.residual -= signOf(row) * step;
    }
  }
  const variance = (sum(left.map(({ residual }) => residual ** 2)) / freedom) * (rows.length / freedom);
  return parts.map(({ change, rows: { length } }) => {
    const reach = findQuantile(freedom) * Math.sqrt(variance / length);
    return length === 0 ? null : { change, interval: [change - reach, change + reach] };
  });
}

/** 0 for one value. */
export function findVariance(values: number[]): number {
  const mean = sum(values) / values.length;
  return sum(values.map((value) => (value - mean) ** 2)) / Math.max(1, values.length - 1);
}

interface Total {
  total: number;
  /** What each scenario adds to the variance of the total's logarithm. */
  parts: { variance: number; freedom: number }[];
}

/** The variance of a trial's figure relative to its square, pooled over scenarios and sides. */
interface Spread {
  variance: number;
  freedom: number;
  /** How many scenarios and sides it is pooled over. */
  rows: number;
}

function findUsualSpread(scenarios: ScenarioSummary[], key: keyof Spending): Spread {
  const freedom = sum(scenarios.map(({ graded }) => graded - 1));
  const squares = scenarios.map(({ mean, variance, graded }) =>
    mean[key] ? ((graded - 1) * (variance?.[key] ?? 0)) / mean[key] ** 2 : 0,
  );
  return { variance: sum(squares) / freedom, freedom, rows: scenarios.length };
}

/**
 * The means are of whole pairs, since a later trial finds the provider's cache warm. A scenario with one trial is taken to
 * vary, for its size, as the others do.
 */
function addUp(scenarios: ScenarioSummary[], key: keyof Spending, usual: Spread): Total {
  const total = sum(scenarios.map((scenario) => (scenario.paired ?? scenario).mean[key] ?? 0));
  const parts = scenarios.map((scenario) => {
    const { mean, graded } = scenario.paired ?? scenario;
    return scenario.graded > 1
      ? { variance: (scenario.variance?.[key] ?? 0) / graded / total ** 2, freedom: scenario.graded - 1 }
      : { variance: (usual.variance * (mean[key] ?? 0) ** 2) / total ** 2, freedom: usual.freedom / usual.rows };
  });
  return { total, parts };
}

/** Robbins's normal mixture boundary, which holds at every number of pairs at once, against the usual 1.96. It is tightest near 40. */
function findWidening(pairs: number): number {
  const scale = 1 + pairs / 5;
  return Math.sqrt((scale / (scale - 1)) * Math.log(scale / 0.05 ** 2)) / 1.96;
}

/** Student's t for a two-sided 95% interval, from the first terms of its series. */
function findQuantile(freedom: number): number {
  return 1.96 + 2.372 / freedom + 2.823 / freedom ** 2 + 2.556 / freedom ** 3;
}
