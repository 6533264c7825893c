import { error, InputError } from '../common/diagnostic.ts';
import { formatList } from '../common/units.ts';
import { listThinScenarios, mayBeBaseline, pickBaseline } from '../experiment/baseline.ts';
import { summarizeStoredRuns } from '../experiment/summaries.ts';
import { isAdaptive } from '../schema/membership.ts';
import type { Plan } from '../schema/plan.ts';
import type { Report } from '../schema/report.ts';
import { checkComparable } from '../stats/comparability.ts';
import { findCurrentRun } from '../stats/history.ts';
import { summarizeRun } from '../stats/summarize.ts';
import type { RunSummary } from '../stats/summary.ts';
import { listEarlierFolders, type RunLocation, readRun, type StoredRun } from '../store/runs.ts';
import { describeDifference } from '../wording/differences.ts';

/** What `--fail-on-regression` compares with when there is no `--against`. */
export function findBaseline(location: RunLocation, plan: Plan | Report): StoredRun {
  const run = summarizeRun(plan);
  const others = summarizeStoredRuns(location, listEarlierFolders).runs.filter(({ runId }) => runId !== run.runId);
  const baseline = pickBaseline(run, others);
  if (baseline) return readRun(requireWhole(baseline, run).folder);
  const latest = findCurrentRun(others);
  const message = `--fail-on-regression has no earlier run to compare with${explain(run, latest, others)}`;
  const isOutdated = latest && checkComparable(latest, run).differences.some(({ kind }) => kind === 'release');
  const next = isOutdated
    ? `Run trialbook regrade ${latest.runId}, which starts no session, and compare with that.`
    : 'Run once without --fail-on-regression first, or compare with a git ref: eval --against <ref>.';
  throw new InputError(error('no-baseline', message, { next }));
}

/** Refuses before any trial is paid for, since the gate could not pass. */
function requireWhole<Run extends RunSummary>(baseline: Run, run: RunSummary): Run {
  const thin = listThinScenarios(baseline, run);
  if (thin.length === 0) return baseline;
  const message = `--fail-on-regression could not pass: its baseline ${baseline.runId} graded under half of the trials of ${formatList(thin)}`;
  const next = `Finish it first with trialbook eval --resume ${baseline.runId}, or compare with a git ref: eval --against <ref>.`;
  throw new InputError(error('baseline-incomplete', message, { next }));
}

function explain(run: RunSummary, latest: RunSummary | undefined, others: RunSummary[]): string {
  if (!latest) return '';
  if (!mayBeBaseline(latest, others))
    return `: ${latest.runId} ${latest.gate ? 'did not pass the gate itself' : 'did worse than another arm of its experiment'}`;
  const { comparable, differences } = checkComparable(latest, run);
  if (comparable === false)
    return `: ${latest.runId} is not comparable, as ${formatList(differences.map(describeDifference))}`;
  if (comparable === null)
    return `: whether ${latest.runId} is comparable is unknown, because its fingerprints are missing or of another version`;
  return `: ${latest.runId} is ${isAdaptive(latest) ? 'of trials that were chosen by their results' : 'unfinished, a shard, ungraded or later than this run'}`;
}
