import { BRACES, isGlob } from '../common/glob.ts';
import { isWithin } from '../common/safe-path.ts';
import type { Trap, TrialOutline } from './definition.ts';
import type { Check } from './registry.ts';
import { findDefinition, listNeeds } from './registry.ts';

/** Finds how a valid check would not do what its author meant. */
export function findCheckTraps(check: Check, trial: TrialOutline): Trap[] {
  const definition = findDefinition(check);
  if (definition?.reads === 'transcript' && !trial.hasTranscript) {
    const message = `The command host "${trial.host}" gives no transcript, so "${check.type}" leaves every trial ungraded.`;
    const next = 'Check its files or its answer instead, or use a built-in host.';
    return [{ code: 'no-transcript', message, next, keys: ['type'] }];
  }
  return [
    ...findPathTraps(check, trial.files),
    ...findSearchTraps(check),
    ...(definition?.findTraps?.(check, trial) ?? []),
  ];
}

function findPathTraps(check: Check, files: string[]): Trap[] {
  if (!('path' in check) || !(isGlob(check.path) || BRACES.test(check.path)) || isThere(check.path, files)) return [];
  const message = `"${check.type}" takes "${check.path}" as one plain path, and never looks at what that glob matches.`;
  const next = !listNeeds(check).outputs
    ? 'Name each file, or list what may change in a "diff-allowlist".'
    : 'Name each file, or search with a "command" check such as ["grep", "-rq", "text", "src"].';
  return [{ code: 'glob-in-path', message, next, keys: ['path'], refused: true }];
}

function isThere(path: string, files: string[]): boolean {
  return files.some((file) => isWithin(path, file));
}

function findSearchTraps(check: Check): Trap[] {
  if (!('pattern' in check)) return [];
  const trap = { code: 'pattern-is-plain', keys: ['pattern'] };
  if (/^\/[^/]+\/[gim]{1,3}$/.test(check.pattern)) {
    const next = 'Leave out the slashes and the flags, and set "regex", "ignoreCase" or "multiline".';
    return [{ ...trap, message: 'The slashes and flags of this pattern are searched for as text.', next }];
  }
  if (check.regex || !/\\[bsdw](?![a-z])|^\\b|\\[.(]/.test(check.pattern)) return [];
  const message = 'This pattern looks like a regular expression, but is searched for as plain text.';
  return [{ ...trap, message, next: 'Set "regex": true.' }];
}
