import { formatList, plural } from '../common/units.ts';
import { findArm, isAdaptive, isBaseOf } from '../schema/membership.ts';
import {
  alignBase,
  checkComparable,
  hasHarnessChanged,
  listRunDifferences,
  listUnreachedBudgets,
} from '../stats/comparability.ts';
import { type Comparison, type Question, weighRuns } from '../stats/compare.ts';
import { rateOf } from '../stats/interval.ts';
import { DEFAULT_EFFORT, matchScenarios, type RunSummary, sharesTrials } from '../stats/summary.ts';
import { describeDifference } from './differences.ts';
import { describeUngraded } from './run.ts';
import { DESCRIPTIVE_NOTICE } from './verdicts.ts';

/** What `compare --json` prints. */
export interface NotedComparison extends Comparison {
  /** What keeps the runs from being compared. */
  differences: string[];
  /** What a reader should know that does not. */
  notes: string[];
}

export function compareRuns(base: RunSummary, candidate: RunSummary, options: Question = {}): NotedComparison {
  const figures = weighRuns(base, candidate, options);
  const aligned = alignBase(base, candidate, options.across);
  const differences = checkComparable(aligned, candidate).differences.map(describeDifference);
  const purposes = listRunDifferences(base, candidate)
    .map(describeDifference)
    .filter((item) => !differences.includes(item));
  const notes = [...listNotes(base, candidate, figures.comparable, purposes), ...noteContraryTotals(figures)];
  return { ...figures, differences, notes };
}

/** A total can rise while its scenarios fall, if the candidate ran more of the easy ones. */
function noteContraryTotals({ pooled }: Comparison): string[] {
  return pooled.flatMap(({ name, base, candidate, verdict }) => {
    const rise = rateOf(candidate) - rateOf(base);
    const isContrary = (verdict === 'regressed' && rise >= 0) || (verdict === 'improved' && rise <= 0);
    return isContrary
      ? `The pooled counts of "${name}" mislead, since the runs had different shares of its scenarios. Its verdict takes each one apart.`
      : [];
  });
}

/** `purposes` differ on purpose. */
function listNotes(base: RunSummary, candidate: RunSummary, comparable: boolean | null, purposes: string[]): string[] {
  const isPaired = isAdaptive(base) && isBaseOf(base, candidate);
  const shared = matchScenarios(base, candidate);
  const unequal = shared.filter(([a, b]) => a.graded !== b.graded && a.graded > 0 && b.graded > 0);
  const versions = base.host === candidate.host && base.hostVersion && candidate.hostVersion;
  const settled = shared.filter(
    ([, { graded, outages }]) => !isAdaptive(candidate) && graded + outages > candidate.budget.trials,
  );
  const ofSkills = shared.flatMap(([, { name, checks }]) =>
    checks.some(({ type, scored }) => type === 'skill-used' && scored !== false) ? name : [],
  );
  const unreached = listUnreachedBudgets(base, candidate).map(describeDifference);
  return [
    comparable === null && `It is not known whether the runs are comparable: ${explainUntold(base, candidate)}.`,
    purposes.length > 0 && `As intended, ${formatList(purposes)}.`,
    isPaired && DESCRIPTIVE_NOTICE,
    !isPaired &&
      comparable !== false &&
      [base, candidate].some(isAdaptive) &&
      'A run chose its trials by their results, so the chance of a false alarm may be above 5%.',
    settled.length > 0 &&
      `The gate ran more trials of ${formatList(settled.map(([{ name }]) => name))}, to settle what looked like a break.`,
    sharesTrials(base, candidate) && 'The runs share trials, so they are not independent samples.',
    hasHarnessChanged(base, candidate) === false && 'The harness is the same in both runs.',
    base.release &&
      candidate.release &&
      base.release !== candidate.release &&
      `Trialbook ${base.release} graded the base and ${candidate.release} the candidate, which can change a check's result. Regrade the older run.`,
    findArm(base)?.harness === 'none' &&
      ofSkills.length > 0 &&
      `The base has none of the harness's skills, which decides a check in ${formatList(ofSkills)} by itself.`,
    versions &&
      base.hostVersion !== candidate.hostVersion &&
      `The host versions differ (${base.hostVersion}, then ${candidate.hostVersion}).`,
    unreached.length > 0 && `No trial reached these limits, so it does not matter that ${formatList(unreached)}.`,
    unequal.length > 0 &&
      !isPaired &&
      `The numbers of graded trials differ in ${formatList(unequal.map(([{ name }]) => name))}.`,
    ...listSideNotes('base', base, candidate),
    ...listSideNotes('candidate', candidate, base),
  ].filter((note): note is string => Boolean(note));
}

function listSideNotes(side: string, run: RunSummary, other: RunSummary): (string | false | undefined)[] {
  const shared = new Set(other.scenarios.map(({ name }) => name));
  const alone = run.scenarios.filter(({ name }) => !shared.has(name)).map(({ name }) => name);
  const empty = run.scenarios.filter(({ name, graded }) => shared.has(name) && graded === 0).map(({ name }) => name);
  const unaided = run.scenarios.filter(({ defaultAgent }) => defaultAgent).map(({ name }) => name);
  const ungraded = describeUngraded(run);
  return [
    alone.length > 0 &&
      `Left out, because only the ${side} has ${alone.length === 1 ? 'it' : 'them'}: ${formatList(alone)}.`,
    empty.length > 0 && `The ${side} has no graded trial of ${formatList(empty)}.`,
    run.effort === undefined &&
      (other.effort ?? DEFAULT_EFFORT) !== DEFAULT_EFFORT &&
      `The ${side} recorded no effort level, and the other run's is ${other.effort}.`,
    run.status !== 'complete' && `The ${side} is unfinished.`,
    run.shard && `The ${side} is one of ${plural(run.shard.count, 'shard')}.`,
    ungraded && `Not counted in the ${side}'s pass rates: ${ungraded}.`,
    unaided.length > 0 && `The ${side} ran the host's default agent in ${formatList(unaided)}.`,
    run.harness?.stale && `The ${side} ran a harness whose sources had changed since its build.`,
  ];
}

function explainUntold(base: RunSummary, candidate: RunSummary): string {
  const [before, after] = [base, candidate].map(({ scenarios }) => scenarios.some(({ fingerprints }) => !fingerprints));
  if (before && after) return 'neither report has fingerprints';
  if (before || after) return `the ${before ? 'base' : 'candidate'}'s report has no fingerprints`;
  return 'their fingerprints are of different versions';
}
