import { plural } from '../../runner/common/units.ts';
import { type Standing, standingOf } from '../../runner/stats/history.ts';
import type { RunSummary } from '../../runner/stats/summary.ts';
import { describeUngraded, formatCount, listTraits } from '../../runner/wording/run.ts';
import type { Badge } from '../render/badge.ts';

/** Whether a run's scenarios pass, in a few words. One scenario that always fails makes the whole run failing. */
export function describeStanding({ scenarios, graded }: RunSummary): { standing: Standing; headline: string } {
  if (graded === 0) return { standing: 'ungraded', headline: 'No trial was graded' };
  const count = (standing: Standing): number => scenarios.filter((each) => standingOf(each) === standing).length;
  const all = scenarios.length;
  if (count('passing') === all) {
    return { standing: 'passing', headline: all === 1 ? 'The scenario passes' : `All ${all} scenarios pass` };
  }
  const words = { failing: 'failing', flaky: 'flaky', ungraded: 'not graded', passing: 'passing' } as const;
  const present = (Object.keys(words) as Standing[]).filter(count);
  const parts = present.map((each, index) => `${index ? count(each) : plural(count(each), 'scenario')} ${words[each]}`);
  return { standing: present[0] ?? 'ungraded', headline: parts.join(', ') };
}

/** A scripted run proves nothing about a model, so its badge says so and is grey. */
export function describeBadge(run: RunSummary | undefined, label: string): Badge {
  if (!run) return { label, message: 'no runs', tone: 'none' };
  const isPartial = run.status !== 'complete' || run.shard !== undefined;
  const notes = [describeUngraded(run), isPartial && listTraits(run)[0], run.scripted && 'scripted'].filter(Boolean);
  const tones = { passing: isPartial ? 'none' : 'pass', flaky: 'mixed', failing: 'fail', ungraded: 'none' } as const;
  return {
    label,
    message: `${formatCount(run)} passed${notes.length > 0 ? ` (${notes.join(', ')})` : ''}`,
    tone: run.scripted ? 'none' : tones[describeStanding(run).standing],
  };
}
