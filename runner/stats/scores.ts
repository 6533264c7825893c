import { rateOf, sum } from './interval.ts';
import type { ScenarioSummary } from './summary.ts';

/** With every graded scenario counting alike. Undefined unless one has a score, since it would only repeat the pass rate. */
export function averageScores(scenarios: readonly ScenarioSummary[]): number | undefined {
  const graded = scenarios.filter((scenario) => scenario.graded > 0);
  if (!graded.some(({ score }) => score)) return undefined;
  return sum(graded.map((scenario) => scenario.score?.mean ?? rateOf(scenario))) / graded.length;
}
