import type { MarkedScenario, Marks } from '../marks.ts';
import { countPair, countPairs, createCounts, type PairCounts, rateLead, type Side } from './evidence.ts';

/** A scenario that lost more pairs than it won is cleared once its lead has faded to this. */
const CLEARED = 0.2;

/** A check holds up good news while it is this many times likelier to have dropped than not. */
const DOUBTED = 1.5;

/** What one scenario's pairs suggest, in its trials and its checks. It steers the next trial, and proves nothing. */
export class Leads implements Record<Side, number> {
  first = 1;
  second = 1;
  /** Whether it may have dropped. */
  isSuspect = false;
  /** For how many pairs the trial, or some check, has passed only in the base. 0 if each has had another ending. */
  brokenFor = 0;
  /** Whether it has pairs, and no trial of them failed. */
  isClean = false;
  pairs = 0;
  readonly trials = createCounts();
  readonly #checks: { index: number; counts: PairCounts }[];

  constructor(checks: MarkedScenario['checks']) {
    const scored = checks.filter((check) => check.scored !== false);
    this.#checks = (scored.length > 1 ? scored : []).map(({ index }) => ({ index, counts: createCounts() }));
  }

  add(base: Marks, candidate: Marks): void {
    const count = (counts: PairCounts, one?: boolean, other?: boolean): void => {
      if (one !== undefined && other !== undefined) countPair(counts, one, other);
    };
    count(this.trials, base.passed, candidate.passed);
    for (const { index, counts } of this.#checks) count(counts, base.checks[index], candidate.checks[index]);
    this.pairs++;
    this.isClean = this.trials.both === this.pairs;

    const checks = this.#checks.map(({ counts }) => counts);
    const isBehind = (counts: PairCounts, least: number): boolean =>
      counts.first > counts.second && rateLead(counts, 'first') > least;
    // Among many checks one will look changed by chance, so each counts for less than the trial does.
    const lead = (side: Side): number =>
      Math.max(
        rateLead(this.trials, side),
        ...checks.map((counts) => rateLead(counts, side) / Math.sqrt(checks.length)),
      );
    this.first = lead('first');
    this.second = lead('second');
    this.isSuspect = isBehind(this.trials, CLEARED) || checks.some((counts) => isBehind(counts, DOUBTED));
    const broken = [this.trials, ...checks].filter((counts) => counts.first > 0 && counts.first === countPairs(counts));
    this.brokenFor = Math.max(0, ...broken.map(({ first }) => first));
  }
}
