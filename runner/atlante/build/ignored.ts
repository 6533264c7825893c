import { join, posix } from 'node:path';
import { type Diagnostic, warning } from '../../common/diagnostic.ts';
import { findIgnoreRules } from '../../git/ignored.ts';
import type { ManifestEntry } from './manifest-schema.ts';

/** Warns when git would let built files be committed. A build never edits `.gitignore`. */
export function checkIgnored(root: string, owned: ManifestEntry[]): Diagnostic[] {
  const entries = [{ kind: 'skill', path: '.atlante/manifest' }, ...owned];
  const ignored = findIgnoreRules(
    root,
    entries.map(({ path }) => path),
  );
  if (!ignored) return [];
  const lines = entries
    .filter(({ path }) => !ignored.has(path))
    .map(({ kind, path }) => (kind === 'agent' ? path : `${posix.dirname(path)}/`));
  if (lines.length === 0) return [];
  const at = { file: join(root, '.gitignore') };
  const next = `Unless you commit them on purpose, add these lines: ${lines.join('  ')}`;
  return [warning('missing-gitignore', 'Git does not ignore all of the built files.', { at, next })];
}
