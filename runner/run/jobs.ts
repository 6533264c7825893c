import { formatNumber, plural } from '../schema/describe/units.ts';
import { type Diagnostic, error, warning } from '../schema/diagnostic.ts';
import { isGraded } from '../schema/trial.ts';
import { listSlots } from '../store/slots.ts';
import type { Job } from './options.ts';
import type { Settings } from './settings.ts';
import type { Side } from './sides.ts';

/** The trials still to run, interleaved. The two sides of a pair take turns to go first, so neither gains by order. */
export function listJobs(sides: Pick<Side, 'role' | 'plan' | 'earlier'>[]): Job[] {
  const graded = new Set(
    sides.flatMap(({ role, earlier }) =>
      (earlier?.attempts ?? [])
        .filter(({ trial }) => isGraded(trial))
        .map(({ scenario, trial }) => `${role}/${scenario}/${trial.i}`),
    ),
  );
  const slots = sides[0] ? listSlots(sides[0].plan) : [];
  return slots
    .flatMap((slot) => (slot.i % 2 === 0 ? sides : sides.toReversed()).map(({ role }): Job => ({ ...slot, role })))
    .filter(({ role, scenario, i }) => !graded.has(`${role}/${scenario}/${i}`));
}

/** The cap is on the whole run, so a shard gets its share, and the merged shards skip what one machine would have. */
export function allotSessions({ maxSessions, shard, against }: Settings): number {
  if (!shard) return maxSessions;
  const width = against === undefined ? 1 : 2;
  return width * Math.max(0, Math.ceil((Math.floor(maxSessions / width) - shard.index + 1) / shard.count));
}

/** Announces a cap that will bite. It is an error for a comparison, which half a side would spoil. */
export function checkSessionCap(settings: Settings, jobs: number, scenarios: number): Diagnostic[] {
  const over = jobs - allotSessions(settings);
  if (over <= 0) return [];
  const isComparison = settings.against !== undefined;
  const needed = settings.shard ? settings.trials * scenarios * (isComparison ? 2 : 1) : jobs;
  const lead = `This run needs ${plural(needed, 'session')}, and the cap is ${formatNumber(settings.maxSessions)}`;
  const next = `Add --max-sessions ${needed}, or raise budget.maxSessions.`;
  if (isComparison) return [error('session-cap', `${lead}, which would cut the comparison short`, { next })];
  return [warning('session-cap', `${lead}: ${plural(over, 'trial')} will be skipped`, { next })];
}
