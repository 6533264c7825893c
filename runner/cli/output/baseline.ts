import { formatList } from '../../schema/describe/units.ts';
import { type Diagnostic, error, InputError } from '../../schema/diagnostic.ts';
import type { Plan } from '../../schema/plan.ts';
import type { Report } from '../../schema/report.ts';
import { checkComparable } from '../../stats/comparability.ts';
import { findLeastTrials } from '../../stats/detectable.ts';
import { findCurrentRun, findLastComparable } from '../../stats/history.ts';
import type { Count } from '../../stats/interval.ts';
import { summarizeRun } from '../../stats/summarize.ts';
import { matchScenarios, type RunSummary } from '../../stats/summary.ts';
import { listEarlierFolders, readRun, type Shelf, type StoredRun } from '../../store/runs.ts';
import { warnOfBlindness } from './gates.ts';
import { readShelf, type ShelvedRun } from './shelf.ts';

/** What `--fail-on-regression` compares with when there is no `--against`. */
export function findBaseline(shelf: Shelf, plan: Plan | Report): StoredRun {
  const run = summarizeRun(plan);
  const others = readShelf(shelf, listEarlierFolders).runs.filter(({ runId }) => runId !== run.runId);
  const baseline = findWidest(run, others);
  if (baseline) return readRun(baseline.folder);
  const message = `--fail-on-regression has no earlier run to compare with${explain(run, findCurrentRun(others))}`;
  const next = 'Run once without the gate to store a baseline, or compare with a git ref: eval --against <ref>.';
  throw new InputError(error('no-baseline', message, { next }));
}

/** Says before any trial is paid for that the gate could not fail. No baseline means `--against`. */
export function warnOfBlindGate(plan: Plan, baseline?: StoredRun): Diagnostic[] {
  const run = summarizeRun(plan);
  const known = baseline && matchScenarios(summarizeRun(baseline.report), run).map(([before]) => before);
  // A base that has yet to run is given its best case, which is to pass every trial.
  const basesAt = (trials: number): Count[] => known ?? run.scenarios.map(() => ({ passed: trials, graded: trials }));
  const least = findLeastTrials(basesAt);
  if (least !== undefined && least <= run.budget.trials) return [];
  const next = least
    ? `Use --trials ${least} or more.`
    : 'The baseline passed too few trials to fall from. Store one with more, or use --min-pass-rate.';
  return [warnOfBlindness(next)];
}

/** A run of one scenario, made while debugging, must not take the others out of the gate. */
function findWidest(run: RunSummary, others: ShelvedRun[]): ShelvedRun | undefined {
  const widths = others.map((other) => matchScenarios(other, run).filter(([{ graded }]) => graded > 0).length);
  for (const least of [...new Set(widths)].sort((a, b) => b - a)) {
    const wide = others.filter((_, index) => (widths[index] ?? 0) >= least);
    const found = findLastComparable(run, wide);
    if (found) return found;
  }
  return undefined;
}

function explain(run: RunSummary, latest: RunSummary | undefined): string {
  if (!latest) return '';
  const { comparable, differences } = checkComparable(latest, run);
  if (comparable === false) return `: ${latest.runId} is not comparable, as ${formatList(differences)}`;
  if (comparable === null) return `: whether ${latest.runId} is comparable cannot be told from its fingerprints`;
  return `: ${latest.runId} is unfinished, a shard, ungraded or later than this run`;
}
