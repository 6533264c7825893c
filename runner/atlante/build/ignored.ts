import { join, posix } from 'node:path';
import { execaSync } from 'execa';
import { type Diagnostic, warning } from '../../common/diagnostic.ts';
import type { ManifestEntry } from './manifest-schema.ts';

/** Warns when git would let built files be committed. A build never edits `.gitignore`. */
export function checkIgnored(root: string, owned: ManifestEntry[]): Diagnostic[] {
  const entries = [{ kind: 'skill', path: '.atlante/manifest' }, ...owned];
  const { exitCode, stdout } = execaSync('git', ['check-ignore', '--no-index', '-z', '--stdin'], {
    cwd: root,
    input: entries.map(({ path }) => `${path}\0`).join(''),
    reject: false,
  });
  // Any other status means that there is no git, or no repository.
  if (exitCode !== 0 && exitCode !== 1) return [];
  const ignored = stdout.split('\0');
  const lines = entries
    .filter(({ path }) => !ignored.includes(path))
    .map(({ kind, path }) => (kind === 'agent' ? path : `${posix.dirname(path)}/`));
  if (lines.length === 0) return [];
  const at = { file: join(root, '.gitignore') };
  const next = `Unless you commit them on purpose, add these lines: ${lines.join('  ')}`;
  return [warning('missing-gitignore', 'Git does not ignore all of the built files.', { at, next })];
}
