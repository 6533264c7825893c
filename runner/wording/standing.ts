import { plural } from '../common/units.ts';
import { type Standing, standingOf } from '../stats/history.ts';
import type { RunSummary } from '../stats/summary.ts';

/** A run, or a state with its counts of scenarios whose latest trials were all lost, and of those never run. */
export type Summed = RunSummary & { lost?: number; unrun?: string[]; unmerged?: boolean };

interface Described {
  standing: Standing;
  headline: string;
}

/** Whether a run's scenarios pass, in a few words. One scenario that always fails makes the whole run failing. */
export function describeStanding(run: Summed): Described {
  const { standing, headline } = describeScenarios(run);
  if (run.unmerged) return { standing, headline: `${headline}, by the worst of unmerged shards` };
  return { standing, headline: run.shard ? `${headline} in shard ${run.shard.index}/${run.shard.count}` : headline };
}

function describeScenarios({ scenarios, graded, lost, unrun, missing }: Summed): Described {
  if (graded === 0) return { standing: 'ungraded', headline: 'No trial was graded' };
  const count = (standing: Standing): number => scenarios.filter((each) => standingOf(each) === standing).length;
  const all = scenarios.length;
  if (count('passing') === all) {
    if (lost)
      return { standing: 'ungraded', headline: `The latest trials of ${plural(lost, 'scenario')} were not graded` };
    if (unrun?.length)
      return { standing: 'ungraded', headline: `${plural(all, 'scenario')} passing, ${unrun.length} not run yet` };
    if (missing > 0)
      return { standing: 'ungraded', headline: `No failure so far, with ${plural(missing, 'trial')} not run` };
    return { standing: 'passing', headline: all === 1 ? 'The scenario passes' : `All ${all} scenarios pass` };
  }
  const words = { failing: 'failing', flaky: 'flaky', ungraded: 'not graded', passing: 'passing' } as const;
  const present = (Object.keys(words) as Standing[]).filter(count);
  const parts = present.map((each, index) => `${index ? count(each) : plural(count(each), 'scenario')} ${words[each]}`);
  return { standing: present[0] ?? 'ungraded', headline: parts.join(', ') };
}
