import { sum } from '../interval.ts';
import { type MarkedScenario, type Marks, narrowMarks } from '../marks.ts';
import { addCounts, LEAD, rateLead, THRESHOLD } from './evidence.ts';
import { Leads } from './leads.ts';
import { countDifference, type Differences, MARGIN_BETS, weighMargin } from './margin-bets.ts';
import { type Growth, Stakes } from './stakes.ts';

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
  /** The one rule that the comparison is about. */
  rule?: string;
  /** For an experiment that began before checks and scores were weighed. */
  trialsOnly?: boolean;
}

/** A trial of the base and one of the candidate. */
export interface MarkedPair {
  scenario: string;
  /** Absent when the base rested, and the candidate passed. */
  base?: Marks;
  candidate: Marks;
  /** The base ran only if the candidate failed, so the pair counts toward "no worse" alone. */
  rests?: boolean;
}

/** Good news waits for this many pairs of every scenario, since a regression would outrank it. */
export const LEAST_SWEEPS = 3;

/** A rule that applies in half of the trials misses this many pairs in a row once in 5,000 experiments. */
const MOST_SILENT = 30;

/** A rule that applies in a quarter of a scenario's trials misses this many whole pairs in a row once in 100 times. */
const MOST_IDLE = 8;

/** The evidence of a rise that is worth going on for. */
const HOPE = 2;

/** What the pairs of a base (the first side) and a candidate show. They must be added in the order in which they started. */
export class ArmEvidence {
  readonly threshold: number;
  /** The most that each claim has had. One that reached the threshold stands, though its evidence may fall again. */
  readonly peak: Evidence = { drop: 1, rise: 1, noWorse: 1 };
  readonly now: Evidence = { drop: 1, rise: 1, noWorse: 1 };
  /** The n-th sweep is the n-th pair of every scenario, so a scenario that is followed up weighs no more for it. */
  sweeps = 0;
  readonly leads: Map<string, Leads>;
  readonly #rule: StoppingRule;
  readonly #scenarios: Map<string, MarkedScenario>;
  readonly #stakes: Stakes;
  /** Each pair's difference in passing, then in score. Empty where the rule of the comparison did not apply. */
  readonly #outcomes: Map<string, number[][]>;
  /** The scenarios in which something has applied, on either side. */
  readonly #applied = new Set<string>();
  /** Those of whole sweeps. "No worse" must hold for each. */
  readonly #swept: Differences[];

  constructor(scenarios: readonly MarkedScenario[], rule: StoppingRule) {
    const weighed = scenarios.map(({ name, checks }) => ({ name, checks: rule.trialsOnly || rule.rule ? [] : checks }));
    this.threshold = THRESHOLD * rule.candidates;
    this.leads = new Map(weighed.map(({ name, checks }) => [name, new Leads(checks)]));
    this.#rule = rule;
    this.#scenarios = new Map(scenarios.map((scenario) => [scenario.name, scenario]));
    this.#stakes = new Stakes(weighed, rule.trialsOnly);
    this.#outcomes = new Map(scenarios.map(({ name }) => [name, []]));
    this.#swept = this.#stakes.hasScores ? [new Map(), new Map()] : [new Map()];
  }

  add(pair: MarkedPair): void {
    const scenario = this.#scenarios.get(pair.scenario);
    if (!scenario) return;
    const { rule } = this.#rule;
    // A base that rested could at best have done as well as the candidate that passed.
    const [base, candidate] = [pair.base ?? pair.candidate, pair.candidate].map((marks) =>
      rule === undefined ? marks : narrowMarks(marks, scenario, rule),
    ) as [Marks, Marks];
    this.leads.get(scenario.name)?.add(base, candidate);
    if (!pair.rests) {
      this.#stakes.add(scenario.name, base, candidate);
      this.#note('drop', this.#stakes.weigh('first'));
      this.#note('rise', this.#stakes.weigh('second'));
    }
    if ((base.passed ?? candidate.passed) !== undefined) this.#applied.add(scenario.name);
    const applies = base.passed !== undefined && candidate.passed !== undefined;
    const differences = [Number(candidate.passed) - Number(base.passed), candidate.score - base.score];
    this.#outcomes.get(scenario.name)?.push(applies ? differences : []);
    const active = this.listActive().map((name) => this.#outcomes.get(name) ?? []);
    while (active.every(({ length }) => length > this.sweeps)) {
      for (const outcomes of active) this.#count(this.#swept, outcomes[this.sweeps] ?? []);
      this.sweeps++;
      this.#note('noWorse', this.#weighMargin(this.#swept));
    }
  }

  /** The scenarios that a sweep waits for. One in which nothing ever applies drops out, unless all are like that. */
  listActive(): string[] {
    const active = [...this.#outcomes].flatMap(([name, outcomes]) =>
      outcomes.length < MOST_IDLE || this.#applied.has(name) ? name : [],
    );
    return active.length > 0 ? active : [...this.#outcomes.keys()];
  }

  /** Whether only the suspects stand in the way of a good verdict. */
  get hasGoodNews(): boolean {
    return Math.max(this.peak.rise, this.peak.noWorse) >= this.threshold && this.sweeps >= LEAST_SWEEPS;
  }

  /** Whether nothing has applied on both sides for so long that more pairs would be wasted. */
  get isSilent(): boolean {
    if (this.sweeps < LEAST_SWEEPS || this.#countPairs() < MOST_SILENT) return false;
    return this.#outcomes.values().every((outcomes) => outcomes.every(({ length }) => length === 0));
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
    const all = [...this.leads.values()];
    const pooled = rateLead(addCounts(all.map(({ trials }) => trials)), 'second');
    return this.now.rise < HOPE || Math.max(pooled, ...all.map(({ second }) => second)) <= LEAD;
  }

  /** The scenarios that may have dropped, and so hold up good news. */
  listSuspects(): string[] {
    return [...this.leads].flatMap(([name, { isSuspect }]) => (isSuspect ? name : []));
  }

  /** Whether it would have its verdict if one more pair of each of these scenarios ended like those so far. */
  wouldSettle(pending: readonly string[]): boolean {
    const more = Map.groupBy(pending, (name) => name);
    const done = this.#countPairs();
    const growth: Growth = (name) =>
      name === undefined
        ? 1 + pending.length / Math.max(1, done)
        : 1 + (more.get(name)?.length ?? 0) / Math.max(1, this.leads.get(name)?.pairs ?? 0);
    // No pair does more than quadruple the evidence.
    const reaches = (claim: 'drop' | 'rise'): boolean =>
      this.now[claim] > 1 &&
      this.now[claim] * 4 ** pending.length >= this.threshold &&
      this.#stakes.weigh(claim === 'drop' ? 'first' : 'second', growth) >= this.threshold;
    if (reaches('drop')) return true;
    const sweeps = Math.min(
      ...this.listActive().map((name) => (this.leads.get(name)?.pairs ?? 0) + (more.get(name)?.length ?? 0)),
    );
    if (sweeps < LEAST_SWEEPS || this.hasGoodNews || this.listSuspects().length > 0) return false;
    return (
      reaches('rise') || (this.sweeps > 0 && this.#weighMargin(this.#swept, sweeps / this.sweeps) >= this.threshold)
    );
  }

  /** The least fall of the suite's mean rate, in whole points, that the sweeps rule out. */
  findRuledOut(): number | undefined {
    const margins = Array.from({ length: 99 }, (_, points) => (points + 1) / 100);
    return margins.find((margin) => this.#weighMargin(this.#swept, 1, margin) >= this.threshold);
  }

  /** Roughly how many more pairs would settle it, if they ended like those so far. Undefined beyond 100 times as many. */
  estimatePairs(): number | undefined {
    const done = this.#countPairs();
    if (done === 0) return undefined;
    const owed = sum([...this.leads.values()].map(({ pairs }) => Math.max(0, LEAST_SWEEPS - pairs)));
    const swept = this.sweeps > 0 ? this.#swept : this.#swept.map((): Differences => new Map());
    if (this.sweeps === 0) for (const outcome of [...this.#outcomes.values()].flat()) this.#count(swept, outcome);
    const counted = this.sweeps * this.listActive().length || done;
    for (let more = 1; more <= 100 * Math.max(done, this.leads.size); more = Math.ceil(more * 1.1)) {
      const growth = (): number => 1 + more / done;
      const good = Math.max(
        this.peak.rise,
        this.peak.noWorse,
        this.#stakes.weigh('second', growth),
        this.#weighMargin(swept, 1 + more / counted),
      );
      if (Math.max(this.#stakes.weigh('first', growth), more >= owed ? good : 0) >= this.threshold) return more;
    }
    return undefined;
  }

  #countPairs(): number {
    return sum([...this.leads.values()].map(({ pairs }) => pairs));
  }

  #count(swept: Differences[], outcome: number[]): void {
    for (const [at, differences] of swept.entries())
      if (outcome[at] !== undefined) countDifference(differences, outcome[at]);
  }

  /** Against "one of the two fell by the margin", the lesser evidence is enough, and needs no higher threshold. */
  #weighMargin(swept: Differences[], times = 1, margin = this.#rule.margin): number {
    const bets = MARGIN_BETS[this.#rule.trialsOnly ? 'trialsOnly' : 'rules'];
    return Math.min(...swept.map((differences) => weighMargin(differences, margin, bets, times)));
  }

  #note(claim: keyof Evidence, value: number): void {
    this.now[claim] = value;
    this.peak[claim] = Math.max(this.peak[claim], value);
  }
}

/** The pairs that "no worse" takes if the two sides always agree. */
function countLeastPairs(scenarios: number, { margin, candidates }: StoppingRule): number {
  let sweeps = LEAST_SWEEPS;
  while (weighMargin(new Map([[0, sweeps * scenarios]]), margin, MARGIN_BETS.rules) < THRESHOLD * candidates)
    sweeps = Math.ceil(sweeps * 1.01);
  return sweeps * scenarios;
}

/** The sessions that it then takes if every trial passes, so that the base rests after its first of each scenario. */
export function countLeastSessions(scenarios: number, rule: StoppingRule): number {
  return scenarios + rule.candidates * countLeastPairs(scenarios, rule);
}
