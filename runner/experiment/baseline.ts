import { areSiblings, findPartner, hasOwnHarness } from '../schema/membership.ts';
import { isBroken } from '../stats/breaks.ts';
import { findLastComparable } from '../stats/history.ts';
import { rateOf, sum } from '../stats/interval.ts';
import { matchScenarios, type RunSummary, type ScenarioSummary } from '../stats/summary.ts';
import { isEnoughGraded } from './gates.ts';

/**
 * The regression gate's base when the run has none of its own. A run of one scenario, made while debugging, must not
 * take the others out of the gate, so it is the latest comparable run of those that graded the most scenarios.
 */
export function pickBaseline<Run extends RunSummary>(run: RunSummary, stored: Run[]): Run | undefined {
  const others = stored.filter((other) => mayBeBaseline(other, stored));
  const widths = others.map((other) => matchScenarios(other, run).length - listThinScenarios(other, run).length);
  for (const least of [...new Set(widths)].sort((a, b) => b - a)) {
    const wide = others.filter((_, index) => (widths[index] ?? 0) >= least);
    // An experiment only tries a harness out, so its arm serves only where no other run can.
    const accepted = wide.filter((other) => other.gate === 'passed' || findPartner(other) === undefined);
    const found = findLastComparable(run, accepted) ?? findLastComparable(run, wide);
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

/** Otherwise running a failed gate again would clear it, and so would an experiment that showed the harm. */
export function mayBeBaseline(run: RunSummary, stored: RunSummary[]): boolean {
  if (run.gate !== undefined) return run.gate === 'passed';
  return !stored.some((arm) => areSiblings(arm, run) && !hasOwnHarness(arm) && didWorse(run, arm));
}

function didWorse(run: RunSummary, other: RunSummary): boolean {
  const pairs = matchScenarios(other, run).filter((pair) => pair.every(({ graded }) => graded > 0));
  const isLower = (measure: (scenario: ScenarioSummary) => number): boolean =>
    sum(pairs.map(([theirs, own]) => measure(own) - measure(theirs))) < -1e-9;
  return (
    isLower(rateOf) ||
    isLower((one) => one.score?.mean ?? rateOf(one)) ||
    pairs.some(([base, candidate]) => isBroken({ base, candidate }))
  );
}
