import { type Diagnostic, error, suggest } from '../common/diagnostic.ts';
import type { Comparison } from '../stats/compare.ts';
import type { RunSummary } from '../stats/summary.ts';

/** Why a comparison of these runs does not answer for the rule that was asked about. */
export function checkRule(
  runs: readonly RunSummary[],
  rule: string | undefined,
  { rule: answered }: Comparison,
): Diagnostic | undefined {
  if (rule === undefined) return undefined;
  for (const { runId, scenarios } of runs) {
    const known = new Set(scenarios.flatMap(({ checks }) => checks.flatMap(({ name, named }) => (named ? name : []))));
    if (known.has(rule)) continue;
    const next = suggest(rule, [...known]) ?? 'Give the check that name, and regrade the run.';
    return error('unknown-rule', `Run ${runId} has no rule named "${rule}".`, { next });
  }
  if (answered === rule) return undefined;
  const message = `These runs chose their trials to settle ${answered === null ? 'the whole suite' : `"${answered}"`}, so they cannot answer for "${rule}".`;
  return error('invalid-options', message, { next: 'Leave out the rule, or run eval again with --rule.' });
}
