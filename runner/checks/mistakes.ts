import { BRACES, isGlob } from '../common/glob.ts';
import { isWithin } from '../common/safe-path.ts';
import type { Mistake, TrialOutline } from './definition.ts';
import { findGlobMistake, findShallowMistake, listGlobs, spellChoices } from './globs.ts';
import type { Check } from './registry.ts';
import { findDefinition } from './registry.ts';

/** Finds how a valid check would not do what its author meant. */
export function findCheckMistakes(check: Check, trial: TrialOutline): Mistake[] {
  return [
    ...findPathMistakes(check, trial.files),
    ...findSearchMistakes(check),
    ...listGlobs(check).flatMap(([keys, glob]) => {
      const mistake = findGlobMistake(glob, trial.files) ?? findShallowMistake(glob, trial.files);
      return mistake ? { ...mistake, keys } : [];
    }),
    ...(findDefinition(check)?.findMistakes?.(check, trial) ?? []),
  ];
}

function findPathMistakes(check: Check, files: string[]): Mistake[] {
  const path = 'path' in check ? check.path : undefined;
  if (!path || !(isGlob(path) || BRACES.test(path)) || isThere(path, files)) return [];
  const message = `"${check.type}" takes "${path}" as a plain path, not as a glob.`;
  const key = ['paths', 'added'].find((other) => findDefinition(check)?.schema.shape[other]);
  const list = `Write "${key}": ${JSON.stringify(spellChoices(path))} in place of "path"${key === 'added' ? ', to look at the new files' : ''}.`;
  const next = key ? list : 'Name each file, or list what may change in a "diff-allowlist".';
  return [{ code: 'glob-in-path', message, next, keys: ['path'], refused: true }];
}

function isThere(path: string, files: string[]): boolean {
  return files.some((file) => isWithin(path, file));
}

function findSearchMistakes(check: Check): Mistake[] {
  if (!('pattern' in check)) return [];
  const mistake = { code: 'pattern-is-plain', keys: ['pattern'] };
  if (/^\/[^/]+\/[gim]{1,3}$/.test(check.pattern)) {
    const next = 'Leave out the slashes, set "regex": true, and put the flags in "flags".';
    return [{ ...mistake, message: 'The slashes and flags of this pattern are searched for as text.', next }];
  }
  if (check.regex || !/\\[bsdw](?![a-z])|^\\b|\\[.(]/.test(check.pattern)) return [];
  const message = 'This pattern looks like a regular expression, but is searched for as plain text.';
  return [{ ...mistake, message, next: 'Set "regex": true.' }];
}
