import { capitalize } from '../common/text.ts';
import { formatList, plural } from '../common/units.ts';
import type { StopCause, StoredArm } from '../schema/experiment.ts';
import type { ArmsResult } from '../stats/experiments/arms.ts';
import { describeAnswer, describeHarm, MEAN_CAVEAT } from './answer.ts';
import { COMPARISON_WORDS, describeComparison } from './comparison.ts';
import type { NotedComparison } from './notes.ts';

/** An experiment in words. All of it is plain text that may quote names from a report. */
export interface ExperimentText {
  /** The answer, in one line. */
  headline: string;
  details: string[];
}

const STOP_WORDS: Partial<Record<StopCause, string>> = {
  cap: 'It stopped at its cap.',
  outage: 'Outages stopped it.',
  'not-applicable': 'It stopped because no check applied in both trials of any pair.',
  interrupted: 'It was interrupted.',
};

export function describeArms({ arms, sessions, stoppedBecause }: ArmsResult<NotedComparison>): ExperimentText {
  const candidates = arms.flatMap(({ name, comparison }) => (comparison ? { name, comparison } : []));
  const after = `after ${plural(sessions, 'session')}`;
  const [only] = candidates;
  if (only && candidates.length === 1) {
    const details = [...describeStop(stoppedBecause), ...describeComparison(only.comparison).details];
    return { headline: `${capitalize(describeAnswer(only.comparison))}, ${after}`, details };
  }
  const groups = Map.groupBy(candidates, ({ comparison }) => comparison.verdict);
  const parts = (['regressed', 'improved', 'no-worse', 'inconclusive', 'not-comparable'] as const).flatMap(
    (verdict) => {
      const names = (groups.get(verdict) ?? []).map(({ name }) => `"${name}"`);
      const verb = verdict === 'regressed' || verdict === 'improved' ? '' : names.length === 1 ? 'is ' : 'are ';
      return names.length > 0 ? `${formatList(names, 4)} ${verb}${COMPARISON_WORDS[verdict]}` : [];
    },
  );
  const harms = candidates.flatMap(({ name, comparison }) => {
    const harm = describeHarm(comparison);
    return harm ? `${harm} with "${name}"` : [];
  });
  const each = candidates.map(({ name, comparison }) => {
    const details = describeComparison(comparison).details.filter((detail) => detail !== MEAN_CAVEAT);
    return [`${name}: ${describeAnswer(comparison)}.`, ...details].join(' ');
  });
  return {
    headline: `Against "${arms[0]?.name}": ${[...parts, ...harms].join('; ')}, ${after}`,
    details: [...describeStop(stoppedBecause), ...each, ...(groups.has('no-worse') ? [MEAN_CAVEAT] : [])],
  };
}

export function describeStop(cause: StopCause | undefined): string[] {
  const words = cause && STOP_WORDS[cause];
  return words ? [words] : [];
}

/** What an arm ran: "main without CLAUDE.md#Testing". */
export function describeHarness({ harness, without }: Pick<StoredArm, 'harness' | 'without'>): string {
  const whole = harness === 'none' ? 'no harness' : (harness ?? 'the working tree');
  return without ? `${whole} without ${formatList(without)}` : whole;
}
