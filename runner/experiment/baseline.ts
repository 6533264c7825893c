import { findLeastTrials } from '../stats/detectable.ts';
import { findLastComparable } from '../stats/history.ts';
import type { Count } from '../stats/interval.ts';
import { matchScenarios, type RunSummary } from '../stats/summary.ts';
import { isEnoughGraded } from './gates.ts';

/**
 * The regression gate's base when the run has none of its own. A run of one scenario, made while debugging, must not
 * take the others out of the gate, so it is the latest comparable run of those that graded the most scenarios.
 */
export function pickBaseline<Run extends RunSummary>(run: RunSummary, others: Run[]): Run | undefined {
  const widths = others.map((other) => matchScenarios(other, run).length - listThinScenarios(other, run).length);
  for (const least of [...new Set(widths)].sort((a, b) => b - a)) {
    const wide = others.filter((_, index) => (widths[index] ?? 0) >= least);
    const found = findLastComparable(run, wide);
    if (found) return found;
  }
  return undefined;
}

/** The run's scenarios of which a baseline graded too few trials for the gate to pass. */
export function listThinScenarios(baseline: RunSummary, run: RunSummary): string[] {
  return matchScenarios(baseline, run).flatMap(([{ name, graded }]) =>
    isEnoughGraded(graded, baseline.budget.trials) ? [] : name,
  );
}

/** The fewest trials with which the gate could find a drop. Undefined when no number would do. */
export function findTrialsToDetect(run: RunSummary, baseline?: RunSummary): number | undefined {
  const known = baseline && matchScenarios(baseline, run).map(([before]) => before);
  // A base that has yet to run is given its best case, which is to pass every trial.
  return findLeastTrials(
    (trials): Count[] => known ?? run.scenarios.map(() => ({ passed: trials, graded: trials })),
    Math.max(1, (run.experiment?.arms.length ?? 0) - 1),
  );
}
