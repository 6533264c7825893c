import { formatCommand, plural } from '../../common/units.ts';
import { isAdaptive, listResumeWords } from '../../schema/membership.ts';
import { DEFAULT_EFFORT, type RunSummary } from '../../stats/summary.ts';
import { listTraits } from '../run.ts';

/** "2026-09-12T14-16-55-6e98 (baseline, interrupted)". */
export function nameRun(summary: RunSummary): string {
  const traits = [...(summary.label ? [summary.label] : []), ...listTraits(summary)];
  return traits.length > 0 ? `${summary.runId} (${traits.join(', ')})` : summary.runId;
}

/** What a run ran on, in a line. */
export function describeSetting(run: RunSummary): string {
  const { host, hostVersion, model, effort, commit, dirty } = run;
  return [
    `host ${host}${hostVersion ? ` ${hostVersion}` : ''}`,
    `model ${model}`,
    ...(effort && effort !== DEFAULT_EFFORT ? [`effort ${effort}`] : []),
    isAdaptive(run) ? 'trials chosen by the results' : describeTrials(run),
    ...(commit ? [`commit ${commit.slice(0, 7)}${dirty ? ' with changes' : ''}`] : []),
  ].join(' · ');
}

/** Of a run with fixed trials. A gate adds some where a scenario looks broken. */
export function describeTrials({ budget, scenarios }: RunSummary): string {
  const hasMore = scenarios.some(
    ({ graded, outages, notApplicable = 0 }) => graded + outages + notApplicable > budget.trials,
  );
  return `${hasMore ? 'at least ' : ''}${plural(budget.trials, 'trial')} of each scenario`;
}

/** Why a run is not whole, and how to finish it if a `reference` to it is given. */
export function describeUnfinished(
  summary: RunSummary,
  reason?: string,
  reference?: string,
  isAlive?: boolean,
): string[] {
  if (isAlive) return ['This run is still going.'];
  const { status, outages, skipped, missing, harness, derivedFrom } = summary;
  const what = {
    complete: [],
    running: [isAlive === false ? 'This run is unfinished: its process died.' : 'This run is unfinished.'],
    interrupted: ['This run was interrupted.'],
    stopped: [`This run was stopped${reason ? `: ${reason.replace(/\.$/, '')}` : ''}.`],
  }[status];
  const resumable =
    harness &&
    derivedFrom?.kind !== 'regrade' &&
    (isAdaptive(summary) ? 0 : outages + skipped + missing) + what.length > 0;
  if (!reference || !resumable) return what;
  return [...what, `To run what was not graded: ${formatCommand(listResumeWords(summary, reference))}`];
}
