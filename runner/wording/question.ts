import type { Comparison } from '../stats/compare.ts';
import type { RunSummary } from '../stats/summary.ts';

/** The browser loads this, so finding the nearest of `known` is left to the terminal. */
export interface RuleFault {
  code: string;
  message: string;
  next: string;
  known?: string[];
}

/** Why a comparison of these runs does not answer for the rule that was asked about. */
export function checkRule(
  runs: readonly RunSummary[],
  rule: string | undefined,
  { rule: answered }: Comparison,
): RuleFault | undefined {
  if (rule === undefined) return undefined;
  for (const { runId, scenarios } of runs) {
    const known = new Set(scenarios.flatMap(({ checks }) => checks.flatMap(({ name, named }) => (named ? name : []))));
    if (known.has(rule)) continue;
    const next = 'Check its spelling, or give the check that name and regrade the run.';
    return { code: 'unknown-rule', message: `Run ${runId} has no rule named "${rule}".`, next, known: [...known] };
  }
  if (answered === rule) return undefined;
  const message = `These runs chose their trials to settle ${answered === null ? 'the whole suite' : `"${answered}"`}, so they cannot answer for "${rule}".`;
  return { code: 'invalid-options', message, next: 'Leave out the rule, or run eval again with --rule.' };
}
