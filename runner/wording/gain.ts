import { compareCounts } from '../stats/compare.ts';
import type { RunSummary } from '../stats/summary.ts';
import { formatCount } from './run.ts';

/** What the pack adds to an agent that lacks it, by the trials in its report. */
export function describeGain(summary: RunSummary): string | undefined {
  const { without, mean } = summary;
  const { difference, interval } = without ? compareCounts(without, summary) : { difference: null, interval: null };
  if (!without || difference === null || !interval) return undefined;
  const spell = (share: number): string => `${share < 0 ? '−' : '+'}${Math.round(Math.abs(share) * 100)}`;
  const key = (['cost', 'tokens'] as const).find((name) => mean[name] && without[name]);
  const price = key ? ` at ${((mean[key] ?? 0) / (without[key] ?? 1)).toFixed(2)}× the ${key}` : '';
  return `${spell(difference)} points (${interval.map(spell).join(' to ')})${price}. Without it, ${formatCount(without)} passed.`;
}
