import { type Diagnostic, error, warning } from '../common/diagnostic.ts';
import { formatNumber, plural } from '../common/units.ts';
import type { Settings } from './settings.ts';

/** The cap is on the whole run, so a shard gets its share, and the merged shards skip what one machine would have. */
export function allotSessions({ maxSessions, shard, arms }: Settings): number {
  if (!shard) return maxSessions;
  const width = arms.length;
  return width * Math.max(0, Math.ceil((Math.floor(maxSessions / width) - shard.index + 1) / shard.count));
}

/** Announces a cap that will bite. It is an error for a comparison, which half an arm would spoil. */
export function checkSessionCap(settings: Settings, jobs: number, scenarios: number): Diagnostic[] {
  const over = jobs - allotSessions(settings);
  if (over <= 0) return [];
  const isComparison = settings.arms.length > 1;
  const needed = settings.shard ? settings.trials * scenarios * settings.arms.length : jobs;
  const lead = `This run needs ${plural(needed, 'session')}, and the cap is ${formatNumber(settings.maxSessions)}`;
  const next = `Add --max-sessions ${needed}, or raise budget.maxSessions.`;
  if (isComparison) return [error('session-cap', `${lead}, which would cut the comparison short`, { next })];
  return [warning('session-cap', `${lead}: ${plural(over, 'trial')} will be skipped`, { next })];
}
