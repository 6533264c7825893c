import { compareText } from '../common/text.ts';
import { fingerprint } from '../schema/fingerprint.ts';
import type { StoredCheck } from '../schema/stored-scenario.ts';

/** They say what a check is for, and cannot change its result. */
const LABELS = ['name', 'source', 'examples'];

/** Without its labels, and without switches at their default, so that a new switch leaves old fingerprints valid. */
export function canonicalCheck(check: StoredCheck): Record<string, unknown> {
  const entries = Object.entries(check).filter(
    ([key, value]) => !LABELS.includes(key) && (value !== (key === 'scored') || key === 'equals'),
  );
  const when = check.when && { when: canonicalCheck(check.when) };
  const weight = check.weight === 1 && { weight: undefined };
  const allow = 'allow' in check &&
    Array.isArray(check.allow) && { allow: [...new Set(check.allow)].sort(compareText) };
  return { ...Object.fromEntries(entries), ...allow, ...when, ...weight };
}

/** What a check asks, whatever its share in a verdict or a score. Checks that ask the same give the same result. */
export function pickQuestion(check: StoredCheck): Record<string, unknown> {
  return canonicalCheck({ ...check, scored: true, weight: 1 });
}

export function asksTheSame(one: StoredCheck, other: StoredCheck): boolean {
  return fingerprint(pickQuestion(one)) === fingerprint(pickQuestion(other));
}
