import { leaveOutChecks } from '../../schema/score.ts';
import type { Trial } from '../../schema/trial.ts';
import { readMarks } from '../marks.ts';
import {
  addCounts,
  average,
  countPair,
  countPairs,
  createCounts,
  LEAD,
  type PairCounts,
  rateLead,
  type Side,
  THRESHOLD,
  weighPairs,
  weighSuite,
} from './evidence.ts';

export type SectionVerdict = 'needed' | 'harmful' | 'mixed' | 'not-shown';

/** What an ablation measures in a scenario, besides the whole trial: its checks, by name. */
export interface Measured {
  name: string;
  checks: string[];
  /** In an ablation of one rule: the places of its checks, which stand for the whole trial. */
  only?: number[];
  /** By check: the sections that hold the skill whose loading it tests. */
  skills?: number[][];
  /** Nothing else decides a trial. */
  isTrigger?: boolean;
}

/** One trial of a pair. `checks` follows the scenario's, with undefined for one that gave no answer. */
export interface Half {
  passed: boolean | undefined;
  checks: (boolean | undefined)[];
  without: readonly number[];
}

/** One thing that is measured in one scenario. `check` is absent for the whole trial. */
export interface Series {
  scenario: string;
  check?: string;
  /** The first side had the section. */
  counts: PairCounts;
  /** Those since the scenario's last finding, which explains most of how the earlier pairs fell. They only steer. */
  recent: PairCounts;
}

/** An effect is in prospect while it has this much evidence, and its lead has not faded to the other figure. */
const [PROMISE, FADED] = [3, 0.1];

/** After this many pairs that failed on both sides, a scenario is taken for one that never passes, and loses its lead. */
const MOST_FAILED = 24;

/** What the pairs of an ablation show of one section. They must be added in the order in which they started. */
export class SectionEvidence {
  readonly threshold: number;
  readonly peak: Record<Side, number> = { first: 1, second: 1 };
  readonly now: Record<Side, number> = { first: 1, second: 1 };
  /** By scenario: the whole trial, then each check. */
  readonly series: Map<string, Series[]>;
  /** The evidence that names a scenario, once the section has a verdict. */
  readonly #ownThreshold: number;
  readonly #trials: Series[];
  /** The checks of one name, across scenarios. */
  readonly #checks: Series[][];

  constructor(scenarios: readonly Measured[], sections: number) {
    // Each section could be wrongly named in two ways.
    this.threshold = 2 * THRESHOLD * sections;
    this.#ownThreshold = THRESHOLD * scenarios.length;
    this.series = new Map(
      scenarios.map(({ name, checks }) => [
        name,
        [undefined, ...checks].map((check) => ({
          scenario: name,
          check,
          counts: createCounts(),
          recent: createCounts(),
        })),
      ]),
    );
    const groups = Map.groupBy([...this.series.values()].flat(), ({ check }) => check);
    this.#trials = groups.get(undefined) ?? [];
    groups.delete(undefined);
    // Two checks of one trial are no two tosses, so a scenario gives a name only its first.
    this.#checks = [...groups.values()].map((group) =>
      group.filter(({ scenario }, at) => scenario !== group[at - 1]?.scenario),
    );
  }

  add(scenario: string, had: Half, lacked: Half): void {
    const [first, second] = [had, lacked].map(({ passed, checks }) => [passed, ...checks]);
    let differs = false;
    for (const [index, { counts, recent }] of (this.series.get(scenario) ?? []).entries()) {
      const [one, other] = [first?.[index], second?.[index]];
      if (one === undefined || other === undefined) continue;
      countPair(counts, one, other);
      countPair(recent, one, other);
      differs ||= one !== other;
    }
    for (const side of differs ? (['first', 'second'] as const) : []) {
      const weigh = (group: Series[]): number =>
        weighSuite(
          group.map(({ counts }) => counts),
          side,
        );
      const [whole, checks] = [weigh(this.#trials), this.#checks.map(weigh)];
      this.now[side] = checks.length > 0 ? (whole + average(checks)) / 2 : whole;
      this.peak[side] = Math.max(this.peak[side], this.now[side]);
    }
  }

  /** A `mixed` section helps in one place and harms in another. */
  get verdict(): SectionVerdict {
    const [first, second] = this.#provenSides;
    return second ? 'mixed' : first ? (first === 'first' ? 'needed' : 'harmful') : 'not-shown';
  }

  /** The side that its verdict favours or, without one, that its evidence leans to. Harm outranks help. */
  get side(): Side {
    return this.#provenSides.at(-1) ?? (this.now.first >= this.now.second ? 'first' : 'second');
  }

  get #provenSides(): Side[] {
    return (['first', 'second'] as const).filter((side) => this.peak[side] >= this.threshold);
  }

  /** The side that a scenario is known to favour, so that its pairs are better spent on the other sections. */
  findKnownSide(scenario: string): Side | undefined {
    return this.#provenSides.find((side) =>
      (this.series.get(scenario) ?? []).some(({ counts }) => weighPairs(counts, side) >= this.#ownThreshold),
    );
  }

  /** To be called when another section's effect on the scenario becomes known. */
  restartLeadIn(scenario: string): void {
    for (const series of this.series.get(scenario) ?? []) series.recent = createCounts();
  }

  /** How much a scenario's pairs suggest an effect of either kind, on the trial or on a check. */
  rateLeadIn(scenario: string): number {
    // What never applies here, or never passes, has no lead to fade. The whole trial is given some time first.
    const telling = (this.series.get(scenario) ?? []).filter(
      ({ check, recent }) =>
        countPairs(recent) > recent.neither || (check === undefined && recent.neither < MOST_FAILED),
    );
    return Math.max(0, ...telling.map(({ recent }) => rateEither(recent)));
  }

  /** Whether an effect that is spread over the scenarios is still in prospect. */
  get isPromising(): boolean {
    if (this.verdict !== 'not-shown' || this.now[this.side] < PROMISE) return false;
    return [this.#trials, ...this.#checks].some(
      (group) => rateLead(addCounts(group.map(({ recent }) => recent)), this.side) > FADED,
    );
  }

  /** Where the evidence for its verdict lies, each with the side that it favours. The strongest of each side leads. */
  listEffects(): (Series & { side: Side })[] {
    const sides = this.#provenSides.map((side) => {
      const weighed = [...this.series.values()]
        .flat()
        .map((series) => ({ series, value: weighPairs(series.counts, side) }));
      const least = Math.max(LEAD, Math.min(this.#ownThreshold, Math.max(...weighed.map(({ value }) => value)) / 4));
      return weighed
        .filter(({ value }) => value >= least)
        .sort((a, b) => b.value - a.value)
        .map(({ series }) => ({ ...series, side }));
    });
    return [...sides.flatMap((effects) => effects.slice(0, 1)), ...sides.flatMap((effects) => effects.slice(1))];
  }
}

function rateEither(counts: PairCounts): number {
  // Two failures say little of one section, since either trial may have lacked another that it needed.
  const telling = { ...counts, neither: 0 };
  return (rateLead(telling, 'first') + rateLead(telling, 'second')) / 2;
}

/** Adds a pair to the evidence of each section that only one of its trials had. */
export function addHalves(sections: readonly SectionEvidence[], scenario: string, [one, other]: [Half, Half]): void {
  for (const [had, lacked] of [
    [one, other],
    [other, one],
  ] as const) {
    for (const index of lacked.without) if (!had.without.includes(index)) sections[index]?.add(scenario, had, lacked);
  }
}

/**
 * A skill that is not there cannot load, which shows nothing of its worth. So a check of its loading has no answer without
 * it, and decides the trial only if nothing else does.
 */
export function readHalf(trial: Trial, { only, skills = [], isTrigger }: Partial<Measured> = {}): Half {
  const without = trial.round?.without ?? [];
  const isLacked = (sections: number[] = []): boolean =>
    sections.length > 0 && sections.every((one) => without.includes(one));
  const marks = readMarks(leaveOutChecks(trial, ({ index }) => !isTrigger && Boolean(skills[index]?.length)));
  const isVoid = isTrigger && skills.some(isLacked);
  if (only) {
    const answers = isVoid ? [] : only.flatMap((index) => marks.checks[index] ?? []);
    return { passed: answers.length > 0 ? answers.every(Boolean) : undefined, checks: [], without };
  }
  const checks = readMarks(trial).checks.map((mark, index) => (isLacked(skills[index]) ? undefined : mark));
  return { passed: isVoid ? undefined : marks.passed, checks, without };
}
