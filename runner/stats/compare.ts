import { areSiblings } from '../schema/membership.ts';
import { type Break, findBreaks } from './breaks.ts';
import type { Across } from './comparability.ts';
import {
  alignBase,
  type Comparability,
  checkComparable,
  checkScenario,
  hasHarnessChanged,
  listRunDifferences,
  matchFingerprints,
} from './comparability.ts';
import { DEFAULT_MARGIN } from './experiments/default-margin.ts';
import type { Sequential } from './experiments/pairs.ts';
import { listPairs, weighPairs, weighPart } from './experiments/pairs.ts';
import type { SpendingChange } from './experiments/spending.ts';
import { compareSpending } from './experiments/spending.ts';
import { type DetectableDrop, findDetectableDrop } from './fixed/detectable.ts';
import { estimateSuiteTrials, estimateTrials } from './fixed/sample-size.ts';
import { type FixedDesign, testFixed } from './fixed/verdict.ts';
import { type Count, type Interval, newcombe, rateOf } from './interval.ts';
import { findUnevenOutages, type UnevenOutages } from './outages.ts';
import { passHatK } from './pass-k.ts';
import type { PooledComparison } from './pool.ts';
import { comparePooled, narrowToRule } from './pool.ts';
import { averageScores } from './scores.ts';
import { isTestable, type Pair, type PValues } from './suite.ts';
import { matchScenarios, type RunSummary, type ScenarioSummary, type Spending } from './summary.ts';

export type ComparisonVerdict = 'improved' | 'regressed' | 'no-worse' | 'inconclusive' | 'not-comparable';

/** A scenario or a check in two runs. The figures are null if a side has no graded trial. */
export interface CountComparison extends Pair {
  /** The candidate's rate minus the base's. */
  difference: number | null;
  interval: Interval | null;
  verdict: ComparisonVerdict;
  /** pass^k, for k of 3 or as many trials as both sides have. */
  passK: { k: number; base: number; candidate: number } | null;
  /** Trials a side that would settle an inconclusive difference of this size. */
  trialsNeeded: number | null;
}

/** The mean of a graded trial on each side. `change` is relative to the base, and null if that is 0. */
export interface Shift {
  base: number;
  candidate: number;
  change: number | null;
}

export interface ScenarioComparison extends CountComparison, Record<keyof Spending, Shift | null> {
  /** The mean score, when it has several scored checks. */
  score: Shift | null;
  /** Empty when the checks differ. */
  checks: (CountComparison & { index: number; name: string; named?: boolean; scored?: boolean })[];
}

export interface Comparison extends Pick<Comparability, 'comparable'> {
  verdict: ComparisonVerdict;
  /** Those that both runs have. */
  scenarios: Record<string, ScenarioComparison>;
  /** The checks that several of them have under one name. */
  pooled: PooledComparison[];
  /** The mean of the scenarios' scores, when some have several scored checks. */
  score: Shift | null;
  /** The one rule that it is about. Each scenario's counts are then that rule's. */
  rule: string | null;
  /** What passed every trial of the base and none of the candidate, however few they were. */
  breaks: Break[];
  base: string;
  candidate: string;
  scripted: boolean;
  harnessChanged: boolean | null;
  pValues: { drop: PValues; rise: PValues } | null;
  trialsNeeded: number | null;
  detectableDrop: DetectableDrop | null;
  unevenOutages: UnevenOutages | null;
  /** The fall in the scenarios' mean rate that `no-worse` rules out. Without one, that verdict is never given. */
  margin: number | null;
  spending: SpendingChange;
  /** Set for two arms that ran until settled. The verdicts are then the stopping rule's, and the intervals only describe. */
  sequential: Sequential | null;
}

export interface CompareOptions {
  /** From 0 to 1. By default, that of the runs' experiment. */
  margin?: number;
  across?: Across[];
  /** Compare this rule alone. */
  rule?: string;
}

/** Unless `isWhole`, two arms are compared on the rule of their experiment, if it has one. */
export type Question = CompareOptions & { isWhole?: boolean };

type Named = [name: string, ScenarioComparison];
type Weigh = (parts: { scenario: string; check?: number }[]) => 'regressed' | 'improved' | 'inconclusive';
type SuiteFigures = Pick<Comparison, 'verdict' | 'pValues' | 'trialsNeeded' | 'detectableDrop' | 'sequential'>;

const UNWEIGHED: SuiteFigures = {
  verdict: 'not-comparable',
  pValues: null,
  trialsNeeded: null,
  detectableDrop: null,
  sequential: null,
};
const STREAK = 3;

/** The figures of a comparison. `compareRuns` in wording/ adds its notes. */
export function weighRuns(original: RunSummary, candidate: RunSummary, options: Question = {}): Comparison {
  const base = alignBase(original, candidate, options.across);
  const { comparable } = checkComparable(base, candidate);
  const alike = listRunDifferences(base, candidate).length === 0;
  const whole = matchScenarios(base, candidate);
  const experiment = areSiblings(base, candidate) ? candidate.experiment : undefined;
  const margin = options.margin ?? experiment?.margin;
  const paired = listPairs(base, candidate);
  // The trials of an open-ended experiment were chosen for its own question.
  const rule = paired ? experiment?.rule : (options.rule ?? (options.isWhole ? undefined : experiment?.rule));
  const matched = rule === undefined ? whole : narrowToRule(whole, rule);
  const byScenario = paired && Map.groupBy(paired, ({ scenario }) => scenario);
  const weigh: Weigh | undefined = byScenario && ((parts) => weighPart(candidate, byScenario, parts));
  const scenarios = matched.map(([before, after]): Named => {
    const scenario = compareScenario(before, after, alike);
    return [after.name, weigh ? weighRows(weigh, after.name, scenario) : scenario];
  });
  const named = scenarios.flatMap(([scenario, { checks }]) =>
    checks.flatMap((check) => (check.named ? { ...check, scenario, check: check.index } : [])),
  );
  const { verdict, ...figures }: SuiteFigures = {
    ...UNWEIGHED,
    ...(comparable !== false &&
      (paired
        ? weighPairs([base, candidate], paired, margin ?? DEFAULT_MARGIN)
        : weighCounts(scenarios, matched, {
            margin,
            candidates: (experiment?.arms.length ?? 2) - 1,
            trialsOnly: experiment !== undefined && !experiment.weighsRules,
          }))),
  };
  const unevenOutages = comparable === false ? null : findUnevenOutages(whole);
  // The trials that a side lost may be the very ones that it would have failed, or for the base, passed.
  const isFlattered =
    (verdict === 'improved' && unevenOutages?.side === 'candidate') || (verdict === 'no-worse' && unevenOutages);
  return {
    comparable,
    verdict: isFlattered ? 'inconclusive' : verdict,
    scenarios: Object.fromEntries(scenarios),
    pooled: comparePooled(named, comparable !== false, weigh),
    score: shift(
      ...([0, 1].map((side) =>
        averageScores(
          matched.filter((pair) => pair.every(({ graded }) => graded > 0)).map((pair) => pair[side] as ScenarioSummary),
        ),
      ) as [number?, number?]),
    ),
    rule: rule ?? null,
    breaks: comparable === false ? [] : findBreaks(scenarios.map(([name, scenario]) => ({ name, ...scenario }))),
    base: base.runId,
    candidate: candidate.runId,
    scripted: base.scripted || candidate.scripted,
    harnessChanged: hasHarnessChanged(base, candidate),
    ...figures,
    unevenOutages,
    margin: margin ?? null,
    spending: compareSpending(whole, paired !== undefined),
  };
}

/** The suite's verdict from a fixed number of trials. */
function weighCounts(
  scenarios: Named[],
  matched: [ScenarioSummary, ScenarioSummary][],
  design: FixedDesign,
): Partial<SuiteFigures> {
  const pairs = scenarios.map(([, pair]) => pair);
  const suite = testFixed(
    scenarios.map(([name, scenario], at) => ({
      ...scenario,
      name,
      scores: [matched[at]?.[0].score, matched[at]?.[1].score],
    })),
    design,
  );
  const { verdict } = suite;
  const sizings = scenarios.map(([name, pair]) => ({ name, base: pair.base, graded: pair.candidate.graded }));
  return {
    verdict,
    pValues: { drop: suite.drop, rise: suite.rise },
    trialsNeeded: verdict === 'inconclusive' ? estimateSuiteTrials(pairs) : null,
    detectableDrop: findDetectableDrop(sizings, design.candidates),
  };
}

/** An interval does not allow for trials that were chosen by the results, so each row goes by its own evidence. */
function weighRows(weighParts: Weigh, scenario: string, figures: ScenarioComparison): ScenarioComparison {
  if (figures.verdict === 'not-comparable') return figures;
  const weigh = (check?: number): Pick<CountComparison, 'verdict' | 'trialsNeeded'> => ({
    verdict: weighParts([{ scenario, check }]),
    trialsNeeded: null,
  });
  return { ...figures, ...weigh(), checks: figures.checks.map((check) => ({ ...check, ...weigh(check.index) })) };
}

/** The verdict comes from the interval alone. */
export function compareCounts(before: Count, after: Count, comparable = true): CountComparison {
  const base = { passed: before.passed, graded: before.graded };
  const candidate = { passed: after.passed, graded: after.graded };
  const open = comparable ? 'inconclusive' : 'not-comparable';
  if (!isTestable({ base, candidate })) {
    return { base, candidate, difference: null, interval: null, verdict: open, passK: null, trialsNeeded: null };
  }
  const [low, high] = newcombe(base, candidate);
  const verdict = comparable && low > 0 ? 'improved' : comparable && high < 0 ? 'regressed' : open;
  const k = Math.min(STREAK, base.graded, candidate.graded);
  return {
    base,
    candidate,
    difference: round(rateOf(candidate) - rateOf(base)),
    interval: [round(low), round(high)],
    verdict,
    passK: { k, base: round(passHatK(base, k) ?? 0), candidate: round(passHatK(candidate, k) ?? 0) },
    trialsNeeded: verdict === 'inconclusive' ? estimateTrials({ base, candidate }) : null,
  };
}

function compareScenario(base: ScenarioSummary, candidate: ScenarioSummary, alike: boolean): ScenarioComparison {
  const comparable = alike && checkScenario(base, candidate).comparable !== false;
  const sameChecks = matchFingerprints(base.fingerprints?.checks, candidate.fingerprints?.checks) !== false;
  const checks = (sameChecks ? candidate.checks : []).flatMap((after) => {
    const before = base.checks.find(({ index, type }) => index === after.index && type === after.type);
    return before
      ? [
          {
            index: after.index,
            name: after.name,
            named: after.named,
            scored: after.scored,
            ...compareCounts(before, after, comparable),
          },
        ]
      : [];
  });
  return {
    ...compareCounts(base, candidate, comparable),
    score: sameChecks ? shift(base.score?.mean, candidate.score?.mean) : null,
    tokens: shift(base.mean.tokens, candidate.mean.tokens),
    cost: shift(base.mean.cost, candidate.mean.cost),
    durationMs: shift(base.mean.durationMs, candidate.mean.durationMs),
    checks,
  };
}

function shift(base?: number, candidate?: number): Shift | null {
  if (base === undefined || candidate === undefined) return null;
  return { base, candidate, change: base === 0 ? null : round(candidate / base - 1) };
}

/** Adding 0 turns -0 into 0. */
function round(value: number): number {
  return Math.round(value * 10_000) / 10_000 + 0;
}
