import type { MarkedScenario, Marks } from '../marks.ts';
import {
  addCounts,
  average,
  countPair,
  createCounts,
  grow,
  type PairCounts,
  type Side,
  SLIPS,
  weighPairs,
  weighTable,
} from './evidence.ts';

/** How many times over the pairs so far are to count: those of one scenario, or without it those of all. */
export type Growth = (scenario?: string) => number;

/** The pairs of one scenario, for its trials or for one of its checks. */
interface Series {
  scenario: string;
  check?: number;
  counts: PairCounts;
}

/** One bet, on a series alone or on several pooled. */
interface Bet {
  series: Series[];
  wealth: Record<Side, number>;
}

/** The shares of the wealth that are put on each pair's difference in score. */
const SCORE_BETS = [0.3, 0.6, 0.95];
const SIDES = ['first', 'second'] as const;

/**
 * The evidence that one side does better. A mean of e-values is an e-value however they depend on each other, so the stake
 * is split evenly over the ways in which a difference can show: in one scenario's trials, in all trials, in one check of one
 * scenario, in the checks of one name, and in the score. Where trials have one check, only the first two exist.
 */
export class Stakes {
  readonly #series: Map<string, Series[]>;
  readonly #groups: Bet[][];
  readonly #betsOn = new Map<string, Bet[]>();
  readonly #weighAlone: (counts: PairCounts, side: Side) => number;
  /** The logarithm of each bet's wealth. */
  readonly #scores?: Record<Side, number[]>;

  /** With `trialsOnly`, it weighs as experiments did before they weighed rules. */
  constructor(scenarios: readonly MarkedScenario[], trialsOnly = false) {
    const scored = scenarios.map(({ name, checks }) => ({
      name,
      checks: trialsOnly ? [] : checks.filter((check) => check.scored !== false),
    }));
    const hasScores = scored.some(({ checks }) => checks.length > 1);
    const create = (scenario: string, check?: number): Series => ({ scenario, check, counts: createCounts() });
    const trials = scored.map(({ name }) => create(name));
    const checks = (hasScores ? scored : []).flatMap(({ name, checks: own }) =>
      own.map((check) => ({ ...create(name, check.index), name: check.name, isAlone: own.length === 1 })),
    );
    // Two checks of one trial are no two tosses, so a scenario gives a name only one of them.
    const named = [...Map.groupBy(checks, ({ name }) => name).values()].map((all) => [
      ...new Map(all.map((series) => [series.scenario, series])).values(),
    ]);
    const groups: Series[][][] = [
      trials.map((series) => [series]),
      trials.length > 1 ? [trials] : [],
      checks.flatMap((series) => (series.isAlone ? [] : [[series]])),
      named.filter(({ length }) => length > 1),
    ];
    this.#groups = groups
      .filter(({ length }) => length > 0)
      .map((group) => group.map((series) => ({ series, wealth: { first: 1, second: 1 } })));
    this.#series = Map.groupBy([...trials, ...checks], ({ scenario }) => scenario);
    for (const { name } of scenarios) this.#betsOn.set(name, []);
    for (const bet of this.#groups.flat()) for (const { scenario } of bet.series) this.#betsOn.get(scenario)?.push(bet);
    this.#weighAlone = trialsOnly ? weighPairs : weighTable;
    if (hasScores) this.#scores = { first: SCORE_BETS.map(() => 0), second: SCORE_BETS.map(() => 0) };
  }

  get hasScores(): boolean {
    return this.#scores !== undefined;
  }

  add(scenario: string, first: Marks, second: Marks): void {
    for (const { check, counts } of this.#series.get(scenario) ?? []) {
      const [one, other] = [first, second].map((marks) => (check === undefined ? marks.passed : marks.checks[check]));
      if (one !== undefined && other !== undefined) countPair(counts, one, other);
    }
    for (const bet of this.#betsOn.get(scenario) ?? [])
      for (const side of SIDES) bet.wealth[side] = this.#weighBet(bet, side, 1);
    // A trial to which no check applied has no score.
    if (first.passed === undefined || second.passed === undefined) return;
    for (const side of this.#scores ? SIDES : []) {
      const lead = (first.score - second.score) * (side === 'first' ? 1 : -1);
      const logs = this.#scores?.[side] ?? [];
      for (const [at, share] of SCORE_BETS.entries()) logs[at] = (logs[at] ?? 0) + Math.log1p(share * lead);
    }
  }

  /** The e-value for `side`. With `growth`, what it would be if more pairs ended like those so far. */
  weigh(side: Side, growth?: Growth): number {
    const all = growth?.() ?? 1;
    const groups = this.#groups.map((bets) =>
      average(
        bets.map((bet) => {
          const times = growth && bet.series.length === 1 ? growth(bet.series[0]?.scenario) : all;
          return times === 1 ? bet.wealth[side] : this.#weighBet(bet, side, times);
        }),
      ),
    );
    const scores = this.#scores ? [average(this.#scores[side].map((logarithm) => grow(logarithm * all)))] : [];
    return average([...groups, ...scores]);
  }

  #weighBet({ series }: Bet, side: Side, times: number): number {
    const { both, neither, first, second } = addCounts(series.map(({ counts }) => counts));
    const counts = { both: both * times, neither: neither * times, first: first * times, second: second * times };
    return series.length === 1 ? this.#weighAlone(counts, side) : weighPairs(counts, side, SLIPS);
  }
}
