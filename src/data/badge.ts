import { describeUngraded, formatCount, listTraits } from '../../runner/wording/run.ts';
import { describeStanding, type Summed } from '../../runner/wording/standing.ts';
import type { Badge } from '../render/badge.ts';

/** A scripted run proves nothing about a model, so its badge says so and is grey. */
export function describeBadge(run: Summed | undefined, label: string): Badge {
  if (!run) return { label, message: 'no runs', tone: 'none' };
  const isPartial = run.status !== 'complete' || run.shard !== undefined || run.unmerged;
  const notes = [
    describeUngraded(run),
    run.lost && 'later trials not graded',
    isPartial && (run.unmerged ? 'unmerged shards' : listTraits(run)[0]),
    run.scripted && 'scripted',
  ].filter(Boolean);
  const tones = { passing: isPartial ? 'none' : 'pass', flaky: 'mixed', failing: 'fail', ungraded: 'none' } as const;
  return {
    label,
    message: `${formatCount(run)} passed${notes.length > 0 ? ` (${notes.join(', ')})` : ''}`,
    tone: run.scripted ? 'none' : tones[describeStanding(run).standing],
  };
}
