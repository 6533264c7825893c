import { sum } from '../interval.ts';
import type { Side } from './evidence.ts';
import {
  addCounts,
  average,
  countPair,
  countPairs,
  createCounts,
  grow,
  LEAD,
  type PairCounts,
  rateLead,
  THRESHOLD,
  weighSuite,
} from './evidence.ts';

export type SequentialVerdict = 'regressed' | 'improved' | 'no-worse' | 'inconclusive';

/** The e-value of each claim. */
export interface Evidence {
  drop: number;
  rise: number;
  noWorse: number;
}

export interface StoppingRule {
  margin: number;
  /** How many arms are set against the base. Each raises the threshold. */
  candidates: number;
}

/** Good news waits for this many pairs of every scenario, since a regression would outrank it. */
export const LEAST_SWEEPS = 3;

/** Shares of the largest bet that one lost pair could not wipe out. */
const BETS = [0.18, 0.36, 0.54, 0.765, 0.945];

/** A scenario that lost more pairs than it won is cleared once its lead has faded to this. */
const CLEARED = 0.2;

/** The evidence of a rise that is worth going on for. */
const HOPE = 2;

/** What the pairs of a base (the first side) and a candidate show. They must be added in the order in which they started. */
export class ArmEvidence {
  readonly threshold: number;
  readonly counts: Map<string, PairCounts>;
  /** The most that each claim has had. One that reached the threshold stands, though its evidence may fall again. */
  readonly peak: Evidence = { drop: 1, rise: 1, noWorse: 1 };
  readonly now: Evidence = { drop: 1, rise: 1, noWorse: 1 };
  /** The n-th sweep is the n-th pair of every scenario, so a scenario that is followed up weighs no more for it. */
  sweeps = 0;
  /** From `rateLead`, by scenario. */
  readonly leads: Map<string, Record<Side, number>>;
  readonly #margin: number;
  readonly #outcomes: Map<string, [boolean, boolean][]>;
  readonly #swept = createCounts();

  constructor(scenarios: readonly string[], { margin, candidates }: StoppingRule) {
    this.threshold = THRESHOLD * candidates;
    this.counts = new Map(scenarios.map((name) => [name, createCounts()]));
    this.#outcomes = new Map(scenarios.map((name) => [name, []]));
    this.leads = new Map(scenarios.map((name) => [name, { first: 1, second: 1 }]));
    this.#margin = margin;
  }

  add(scenario: string, base: boolean, candidate: boolean): void {
    const counts = this.counts.get(scenario);
    if (!counts) return;
    countPair(counts, base, candidate);
    this.leads.set(scenario, { first: rateLead(counts, 'first'), second: rateLead(counts, 'second') });
    if (base !== candidate) {
      this.#note('drop', weighSuite([...this.counts.values()], 'first'));
      this.#note('rise', weighSuite([...this.counts.values()], 'second'));
    }
    this.#outcomes.get(scenario)?.push([base, candidate]);
    if (this.#outcomes.values().some(({ length }) => length === this.sweeps)) return;
    for (const outcomes of this.#outcomes.values())
      countPair(this.#swept, ...(outcomes[this.sweeps] as [boolean, boolean]));
    this.sweeps++;
    this.#note('noWorse', weighMargin(this.#swept, this.#margin));
  }

  /** Whether only the suspects stand in the way of a good verdict. */
  get hasGoodNews(): boolean {
    return Math.max(this.peak.rise, this.peak.noWorse) >= this.threshold && this.sweeps >= LEAST_SWEEPS;
  }

  get verdict(): SequentialVerdict {
    const { drop, rise } = this.peak;
    if (drop >= this.threshold) return 'regressed';
    if (rise >= this.threshold) return 'improved';
    return this.hasGoodNews && this.listSuspects().length === 0 ? 'no-worse' : 'inconclusive';
  }

  /** Whether more pairs would be wasted. "No worse" waits while the candidate looks like proving better than that. */
  get isSettled(): boolean {
    const { verdict } = this;
    if (verdict === 'improved') return this.hasGoodNews && this.listSuspects().length === 0;
    if (verdict !== 'no-worse') return verdict === 'regressed';
    const all = [...this.counts.values()];
    return this.now.rise < HOPE || [...all, addCounts(all)].every((counts) => rateLead(counts, 'second') <= LEAD);
  }

  /** The scenarios that may have dropped, and so hold up good news. */
  listSuspects(): string[] {
    return [...this.counts].flatMap(([name, counts]) =>
      counts.first > counts.second && (this.leads.get(name)?.first ?? 0) > CLEARED ? name : [],
    );
  }

  /** Whether it would have regressed if only the base passed one more pair of each of these scenarios. */
  wouldRegress(pending: readonly string[]): boolean {
    // No pair more than doubles the evidence.
    if (this.now.drop * 2 ** pending.length < this.threshold) return false;
    const later = [...this.counts].map(([name, counts]) => ({
      ...counts,
      first: counts.first + pending.filter((other) => other === name).length,
    }));
    return weighSuite(later, 'first') >= this.threshold;
  }

  /** The least fall of the suite's mean rate, in whole points, that the sweeps rule out. */
  findRuledOut(): number | undefined {
    const margins = Array.from({ length: 99 }, (_, points) => (points + 1) / 100);
    return margins.find((margin) => weighMargin(this.#swept, margin) >= this.threshold);
  }

  /** Roughly how many more pairs would settle it, if they ended like those so far. Undefined beyond 100 times as many. */
  estimatePairs(): number | undefined {
    const all = [...this.counts.values()];
    const done = sum(all.map(countPairs));
    if (done === 0) return undefined;
    const owed = sum(all.map((counts) => Math.max(0, LEAST_SWEEPS - countPairs(counts))));
    const swept = this.sweeps > 0 ? this.#swept : addCounts(all);
    for (let more = 1; more <= 100 * Math.max(done, all.length); more = Math.ceil(more * 1.1)) {
      const later = all.map((counts) => scale(counts, 1 + more / done));
      const good = Math.max(
        this.peak.rise,
        this.peak.noWorse,
        weighSuite(later, 'second'),
        weighMargin(scale(swept, 1 + more / countPairs(swept)), this.#margin),
      );
      if (Math.max(weighSuite(later, 'first'), more >= owed ? good : 0) >= this.threshold) return more;
    }
    return undefined;
  }

  #note(claim: keyof Evidence, value: number): void {
    this.now[claim] = value;
    this.peak[claim] = Math.max(this.peak[claim], value);
  }
}

/** The pairs that "no worse" takes if the two sides always agree. */
export function countLeastPairs(scenarios: number, { margin, candidates }: StoppingRule): number {
  let sweeps = LEAST_SWEEPS;
  while (weighMargin({ ...createCounts(), both: sweeps * scenarios }, margin) < THRESHOLD * candidates)
    sweeps = Math.ceil(sweeps * 1.01);
  return sweeps * scenarios;
}

/** The e-value for "the mean rate fell by less than `margin`": the wealth of betting on that in every pair of whole sweeps. */
function weighMargin({ both, neither, first, second }: PairCounts, margin: number): number {
  const wealth = BETS.map((share) => {
    const gain = (change: number): number => Math.log(1 + (share / (1 - margin)) * (change + margin));
    return grow((both + neither) * gain(0) + first * gain(-1) + second * gain(1));
  });
  return average(wealth);
}

function scale({ both, neither, first, second }: PairCounts, times: number): PairCounts {
  return { both: both * times, neither: neither * times, first: first * times, second: second * times };
}
