import { findLastComparable } from '../stats/history.ts';
import { matchScenarios, type RunSummary } from '../stats/summary.ts';
import { isEnoughGraded } from './gates.ts';

/**
 * The regression gate's base when the run has none of its own. A run of one scenario, made while debugging, must not
 * take the others out of the gate, so it is the latest comparable run of those that graded the most scenarios.
 */
export function pickBaseline<Run extends RunSummary>(run: RunSummary, stored: Run[]): Run | undefined {
  const others = stored.filter(mayBeBaseline);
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

/** Otherwise running a failed gate again would clear it. */
export function mayBeBaseline({ gate }: RunSummary): boolean {
  return gate === undefined || gate === 'passed';
}
