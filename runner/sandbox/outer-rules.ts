import { join, posix, relative } from 'node:path';
import { listAncestors } from '../atlante/sources/packages.ts';
import { collectErrors } from '../common/collect-errors.ts';
import { matchesGlob } from '../common/glob.ts';
import { LIMITS } from '../common/limits.ts';
import { isWithin } from '../common/safe-path.ts';
import { decodeText } from '../common/text.ts';
import { inspect } from '../disk/disk.ts';
import { readBoundedFile } from '../document/read-file.ts';

/**
 * The rules of the `.gitignore` files from `top` down to the parent of `folder`, as lines of one in `folder`. A rule
 * that ignores the folder, or all that it holds, is about the folder and not about what an agent makes in it.
 */
export function readOuterRules(top: string, folder: string): string[] {
  const parents = listAncestors(folder).filter((parent) => parent !== folder && isWithin(top, parent));
  return parents.reverse().flatMap((parent) => {
    const file = join(parent, '.gitignore');
    const content = inspect(file)?.isFile() && collectErrors([], () => readBoundedFile(file, LIMITS.documentBytes, ''));
    const names = relative(parent, folder).split('/');
    const lines = content ? decodeText(content).split('\n') : [];
    return lines.flatMap((line) => moveRule(line, names)).filter((rule) => !/^[*/]+$/.test(rule));
  });
}

/** What a rule means in the subfolder whose path has these names. */
function moveRule(line: string, names: string[]): string[] {
  const [, negation = '', pattern = '', slash = ''] = /^(!?)(.*?)(\/?)(?:(?<!\\) +)?$/.exec(line) ?? [];
  if (pattern === '' || line.startsWith('#')) return [];
  if (!pattern.includes('/')) return [negation + pattern + slash];
  const rests = dropSegments(pattern.replace(/^\//, '').split('/'), names);
  return [...new Set(rests)].map((rest) => `${negation}/${rest}${slash}`);
}

/** Each pattern that remains once the start of `segments` has matched all of `names`. */
function dropSegments(segments: string[], names: string[]): string[] {
  const [[segment, ...laterSegments], [name, ...laterNames]] = [segments, names];
  if (segment === undefined) return [];
  if (name === undefined) return [segments.join('/')];
  if (segment === '**') return [...dropSegments(laterSegments, names), ...dropSegments(segments, laterNames)];
  const isMatch =
    matchesGlob(segment.replace(/\\(.)/g, '$1'), name) || (segment.includes('[') && posix.matchesGlob(name, segment));
  return isMatch ? dropSegments(laterSegments, laterNames) : [];
}
