import { join, posix } from 'node:path';
import { attempt } from '../project/attempt.ts';
import { inspect, listPrefixes } from '../project/disk.ts';
import { type Diagnostic, warning } from '../schema/diagnostic.ts';
import { matchesGlob } from '../schema/glob.ts';
import { LIMITS } from '../schema/limits.ts';
import type { ManifestEntry } from '../schema/manifest.ts';
import { readBoundedFile } from '../schema/read-file.ts';
import { normalizePath } from '../schema/safe-path.ts';
import { decodeText } from '../schema/text.ts';

/** Warns when a repository's `.gitignore` would let built files be committed. A build never edits that file. */
export function checkIgnored(root: string, owned: ManifestEntry[]): Diagnostic[] {
  if (!inspect(join(root, '.git'))) return [];
  const file = join(root, '.gitignore');
  const content = attempt([], () => readBoundedFile(file, LIMITS.documentBytes, ''));
  const rules = content
    ? decodeText(content)
        .split('\n')
        .map((line) => normalizePath(line.trim()))
    : [];
  const isIgnored = (path: string): boolean =>
    listPrefixes(path).some((prefix) => rules.some((rule) => matchesGlob(rule, prefix)));
  const lines = [{ kind: 'skill', path: '.atlante/manifest' }, ...owned]
    .filter(({ path }) => !isIgnored(path))
    .map(({ kind, path }) => (kind === 'agent' ? path : `${posix.dirname(path)}/`));
  if (lines.length === 0) return [];
  const next = `Unless you commit them on purpose, add these lines: ${lines.join('  ')}`;
  return [warning('missing-gitignore', 'Git does not ignore all of the built files.', { at: { file }, next })];
}
