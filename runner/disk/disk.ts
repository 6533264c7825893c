import { spawnSync } from 'node:child_process';
import { type Dirent, lstatSync, readdirSync, readFileSync, realpathSync, rmSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { ignoreFailure, succeeds } from '../common/failures.ts';
import { compareText } from '../common/text.ts';

/** What is at a path, following no link at its end. Undefined when nothing can be reached there. */
export function inspect(path: string): Stats | undefined {
  return ignoreFailure(() => lstatSync(path, { throwIfNoEntry: false }));
}

/** A text that changes when a file is edited or replaced, or a folder appears, goes or is replaced. */
export function stampPath(path: string): string {
  const stats = inspect(path);
  return stats?.isDirectory() ? `${stats.ino}` : `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
}

/** Undefined for a missing path, a broken link or a loop. */
export function findRealPath(path: string): string | undefined {
  return ignoreFailure(() => realpathSync.native(path));
}

/** Where each of the paths that exist really lies, once each. */
export function resolveAll(paths: string[]): string[] {
  return [...new Set(paths.flatMap((path) => findRealPath(path) ?? []))];
}

/** Whether the file is there with this content. */
export function holds(file: string, content: string | Uint8Array): boolean {
  const stored = ignoreFailure(() => readFileSync(file));
  return stored?.equals(typeof content === 'string' ? Buffer.from(content) : content) ?? false;
}

/** Sorted by name. Empty for what is not a readable folder. */
export function listFolder(folder: string): Dirent[] {
  const entries = ignoreFailure(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.sort((a, b) => compareText(a.name, b.name));
}

/** The first part of `path`, which is relative to `root`, that is a symbolic link. */
export function findLink(root: string, path: string): string | undefined {
  return listPrefixes(path).find((prefix) => inspect(join(root, prefix))?.isSymbolicLink());
}

/** `a`, `a/b` and `a/b/c` for `a/b/c`. */
export function listPrefixes(path: string): string[] {
  return path.split('/').map((_, i, segments) => segments.slice(0, i + 1).join('/'));
}

/** For a suggestion: `path` with its first missing segment replaced by each name that is there instead. */
export function listAlternatives(root: string, path: string): string[] {
  const segments = path.split('/');
  const missing = listPrefixes(path).findIndex((prefix) => !inspect(join(root, prefix)));
  if (missing < 0) return [];
  return listFolder(join(root, ...segments.slice(0, missing)))
    .map(({ name }) => segments.with(missing, name).join('/'))
    .filter((other) => inspect(join(root, other)));
}

/** Removes whatever an agent left, read-only folders and paths too long for Node included. It follows no link. */
export function removePath(path: string): void {
  if (succeeds(() => rmSync(path, { recursive: true, force: true }))) return;
  spawnSync('chmod', ['-R', 'u+rwX', path]);
  spawnSync('rm', ['-rf', path]);
}
