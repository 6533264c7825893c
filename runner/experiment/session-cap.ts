import { type Diagnostic, error, warning } from '../common/diagnostic.ts';
import { formatNumber, plural } from '../common/units.ts';
import { DEFAULT_MARGIN } from '../stats/experiments/pairs.ts';
import { countLeastPairs } from '../stats/sequential/arm-evidence.ts';
import { estimateSessions } from '../wording/ablation.ts';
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
  const { settings } = experiment;
  const scenarios = experiment.arms[0]?.inputs.length ?? 0;
  if (settings.policy !== 'fixed') return checkOpenCap(experiment, scenarios);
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

/** About how many sessions an open-ended experiment takes if it finds that nothing has changed. */
export function estimateOpenSessions({ settings, sections, arms }: Experiment): number {
  const scenarios = arms[0]?.inputs.length ?? 0;
  if (sections) return estimateSessions(sections.length, scenarios);
  return (
    arms.length * countLeastPairs(scenarios, { margin: settings.margin ?? DEFAULT_MARGIN, candidates: arms.length - 1 })
  );
}

function checkOpenCap(experiment: Experiment, scenarios: number): Diagnostic[] {
  const { settings, sections, resumed } = experiment;
  const { maxSessions: cap, arms } = settings;
  const usual = estimateOpenSessions(experiment);
  const next = `Add --max-sessions ${2 * usual}, or continue later with --resume. It stops early if it has an answer.`;
  const round = Math.max(2, arms.length);
  if (cap < round) return [error('session-cap', `One round takes ${round} sessions, and the cap is ${cap}`, { next })];
  if (cap >= usual || resumed.length > 0) return [];
  const need = sections
    ? `${plural(sections.length, 'section')} and ${plural(scenarios, 'scenario')} usually take about ${formatNumber(usual)}`
    : `showing "no worse" takes ${formatNumber(usual)} even if every trial passes`;
  if (settings.needsAnswer) {
    const message = `--write needs a settled ablation, and the default cap of ${plural(cap, 'session')} is too low for one: ${need}`;
    return [error('session-cap', message, { next: `Add --max-sessions ${2 * usual}, or --max-cost.` })];
  }
  return [
    warning('session-cap', `The cap of ${plural(cap, 'session')} may be too low to get an answer: ${need}`, { next }),
  ];
}
