import { type Diagnostic, error, warning } from '../common/diagnostic.ts';
import { formatNumber, plural } from '../common/units.ts';
import type { Usual } from './policies/definition.ts';
import type { Experiment } from './prepare.ts';
import { listJobs } from './prepare.ts';
import type { Settings } from './settings.ts';

/** The cap is on the whole run, so a shard gets its share, and the merged shards skip what one machine would have. */
export function allotSessions({ maxSessions, shard, arms }: Settings): number {
  if (!shard) return maxSessions;
  const width = arms.length;
  return width * Math.max(0, Math.ceil((Math.floor(maxSessions / width) - shard.index + 1) / shard.count));
}

/** Announces a cap that will bite. It is an error for a comparison, which half an arm would spoil. */
export function checkSessionCap(experiment: Experiment): Diagnostic[] {
  const { settings, policy } = experiment;
  const scenarios = experiment.arms[0]?.inputs.length ?? 0;
  if (policy.usual) return checkOpenCap(experiment, policy.usual);
  const jobs = listJobs(experiment).length;
  const over = jobs - allotSessions(settings);
  if (over <= 0) return [];
  const isComparison = settings.arms.length > 1;
  const needed = settings.shard ? settings.trials * scenarios * settings.arms.length : jobs;
  const lead = `This run needs ${plural(needed, 'session')}, and the cap is ${formatNumber(settings.maxSessions)}`;
  const next = `Add --max-sessions ${needed}, or raise budget.maxSessions.`;
  if (isComparison) return [error('session-cap', `${lead}, which would cut the comparison short`, { next })];
  return [warning('session-cap', `${lead}: ${plural(over, 'trial')} will be skipped`, { next })];
}

function checkOpenCap({ settings, resumed }: Experiment, { sessions: usual, words: need }: Usual): Diagnostic[] {
  const { maxSessions: cap, arms } = settings;
  const next = `Add --max-sessions ${2 * usual}, or continue later with --resume. It stops early if it has an answer.`;
  const round = Math.max(2, arms.length);
  if (cap < round) return [error('session-cap', `One round takes ${round} sessions, and the cap is ${cap}`, { next })];
  if (cap >= usual || resumed.length > 0) return [];
  if (settings.needsAnswer) {
    const message = `--write needs a settled ablation, and the default cap of ${plural(cap, 'session')} is too low for one: ${need}`;
    return [error('session-cap', message, { next: `Add --max-sessions ${2 * usual}, or --max-cost.` })];
  }
  return [
    warning('session-cap', `The cap of ${plural(cap, 'session')} may be too low to get an answer: ${need}`, { next }),
  ];
}
