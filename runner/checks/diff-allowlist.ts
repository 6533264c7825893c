import type { CheckOf } from '../schema/check.ts';
import { matchesGlob } from '../schema/glob.ts';
import { type CheckContext, type Finding, LISTED, passIf } from './context.ts';

export function checkDiffAllowlist(
  { allow, includeIgnored }: CheckOf<'diff-allowlist'>,
  { frozen }: CheckContext,
): Finding {
  const changed = [...frozen.changes, ...(includeIgnored ? frozen.ignoredChanges : [])].map(({ path }) => path);
  const unexpected = changed.filter((path) => !allow.some((glob) => matchesGlob(glob, path)));
  return {
    verdict: passIf(unexpected.length === 0),
    evidence: {
      allow,
      unexpected: unexpected.slice(0, LISTED),
      ...(unexpected.length > LISTED && { unexpectedCount: unexpected.length }),
      changed: changed.slice(0, LISTED),
      ...(changed.length > LISTED && { changedCount: changed.length }),
    },
  };
}
