import { formatList, formatNumber, formatPercent, plural } from '../common/units.ts';
import type { Breach, Observed, ObservedRule, SessionsReport } from '../schema/sessions.ts';

export const OBSERVED_NOTICE =
  'These are observations: the sessions differ in their tasks, models and users, so they show no cause.';

export function describeSessions({ sessions, hosts, isForeign }: SessionsReport): string {
  const each = Object.entries(hosts).map(([host, count]) => `${formatNumber(count)} of ${host}`);
  return `${plural(sessions, 'past session')}${each.length > 0 ? `: ${formatList(each, 5)}` : ''}.${isForeign && sessions > 0 ? ' None ran in this folder, so all that were found count.' : ''}`;
}

/** "kept in 9 of 10 sessions (90%)". */
function describeObserved({ applied, kept }: Observed, noun = 'session'): string {
  return applied === 0
    ? 'never applied'
    : `kept in ${formatNumber(kept)} of ${plural(applied, noun)} (${formatPercent(kept / applied)})`;
}

/** A rule's rate, or that no log could decide it. */
export function describeRate(rule: ObservedRule): string {
  return rule.applied === 0 && rule.unknown > 0 ? 'unknown' : describeObserved(rule);
}

/** The other rates of a rule, where they rest on some session. */
export function listOtherRates(rule: ObservedRule): string[] {
  const { occasions, withoutWords, beforeCompaction, afterCompaction, unknown, causes } = rule;
  return [
    occasions && `Call by call: ${describeObserved(occasions, 'case')}.`,
    withoutWords.applied > 0 && `Without its words: ${describeObserved(withoutWords)}.`,
    afterCompaction.applied > 0 &&
      `Before a compaction: ${describeObserved(beforeCompaction)}. After one: ${describeObserved(afterCompaction)}.`,
    unknown > 0 && `Unknown in ${plural(unknown, 'session')}: ${causes.join('; ')}.`,
  ].filter((line) => typeof line === 'string');
}

/** "step 12 of turn 1, and 2 more times". */
export function locateBreach({ step, turn, times }: Pick<Breach, 'step' | 'turn' | 'times'>): string {
  return `${step === undefined ? 'at its end' : `step ${step}`}, turn ${turn}${times > 1 ? `, and ${plural(times - 1, 'more time')}` : ''}`;
}

/** The least kept first, and those that never applied last. */
export function sortRules(rules: ObservedRule[]): ObservedRule[] {
  const rate = ({ applied, kept }: ObservedRule): number => (applied > 0 ? kept / applied : 2);
  return rules.toSorted((a, b) => rate(a) - rate(b));
}
