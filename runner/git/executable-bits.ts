import { readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { findRealPath, inspect } from '../disk/disk.ts';
import { askGitSync, splitItems } from './run.ts';

/**
 * Says whether a file below `folder` that has the executable bit is meant to have it. A Windows drive under WSL gives the
 * bit to every file. There, git's index knows better, and a file that is not in it counts if it starts with `#!`.
 */
export function createExecutableTest(folder: string): (path: string) => boolean {
  const real = findRealPath(folder) ?? folder;
  if (!isEverythingExecutable(real)) return () => true;
  const stdout = askGitSync(real, ['ls-files', '-z', '--stage', '--recurse-submodules']);
  const indexed = new Map(
    splitItems(stdout ?? '').map((item) => [item.slice(item.indexOf('\t') + 1), item.startsWith('100755')]),
  );
  return (path) => {
    const file = findRealPath(join(real, path)) ?? join(real, path);
    return indexed.get(relative(real, file)) ?? readFileSync(file).subarray(0, 2).toString() === '#!';
  };
}

/** Git never makes these files executable, so if one is, the file system did it. */
function isEverythingExecutable(folder: string): boolean {
  const stats = inspect(join(folder, '.git/HEAD')) ?? inspect(join(folder, '.git'));
  if (stats) return stats.isFile() && (stats.mode & 0o100) !== 0;
  return dirname(folder) !== folder && isEverythingExecutable(dirname(folder));
}
