import { formatNumber, formatPercent, plural } from '../common/units.ts';
import { sum } from '../stats/interval.ts';
import type { Rule, RuleState } from './coverage.ts';

export const RULE_WORDS: Record<RuleState, string> = {
  broken: 'broken',
  kept: 'kept',
  'never-applied': 'never applied',
  untested: 'untested',
};

/** "7 of 20 statements are tested (35%): 2 broken, 4 kept, 1 never applied". */
export function describeCoverage(counts: Record<RuleState, number>): string {
  const all = sum(Object.values(counts));
  const tested = all - counts.untested;
  if (all === 0) return 'The instructions have no statements';
  if (tested === 0)
    return all === 1 ? 'The one statement is not tested' : `None of ${formatNumber(all)} statements is tested`;
  const parts = (['broken', 'kept', 'never-applied'] as const).flatMap((state) =>
    counts[state] > 0 ? `${formatNumber(counts[state])} ${RULE_WORDS[state]}` : [],
  );
  const share = formatPercent(tested / all);
  return `${formatNumber(tested)} of ${plural(all, 'statement')} ${tested === 1 ? 'is' : 'are'} tested (${share}): ${parts.join(', ')}`;
}

/** "broken in 3 of 12 trials". */
export function describeRule({ state, applied, kept }: Pick<Rule, 'state' | 'applied' | 'kept'>): string {
  if (applied === 0) return RULE_WORDS[state];
  return `${RULE_WORDS[state]} in ${formatNumber(state === 'kept' ? kept : applied - kept)} of ${plural(applied, 'trial')}`;
}
