import { compareCounts } from '../stats/compare.ts';
import type { RunSummary } from '../stats/summary.ts';
import { formatCount } from './run.ts';

/** What the pack adds to an agent that lacks it, by the trials in its report. */
export function describeGain({ with: own, without, skillChecks }: NonNullable<RunSummary['gain']>): string {
  const { difference, interval } = compareCounts(without, own);
  if (difference === null || !interval)
    return skillChecks === 'all'
      ? 'Not measured: its trials test only whether a skill loads.'
      : 'Not measured: one side has no graded trial.';
  const spell = (share: number): string => `${share < 0 ? '−' : '+'}${Math.round(Math.abs(share) * 100)}`;
  const key = (['cost', 'tokens'] as const).find((name) => own[name] && without[name]);
  const price = key ? ` at ${((own[key] ?? 0) / (without[key] ?? 1)).toFixed(2)}× the ${key}` : '';
  const counts =
    skillChecks === 'some'
      ? `Apart from whether a skill loads, ${formatCount(own)} passed, and ${formatCount(without)} without it.`
      : `Without it, ${formatCount(without)} passed.`;
  return `${spell(difference)} points (${interval.map(spell).join(' to ')})${price}. ${counts}`;
}
