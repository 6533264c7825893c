import { renameSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { findLink, findRealPath } from '../../disk/disk.ts';
import type { Sandbox } from '../prepare.ts';

/**
 * `npm run`, `npx` and a Python environment put the project's own programs before all of PATH, so there a stub takes the
 * real one's place. `bin` holds the stubs. Returns what puts the real ones back, wherever a stub is still in place.
 */
export function coverInstalled({ folder, parent, baseline }: Sandbox, bin: string, programs: string[]): () => void {
  const isOnPath = (home: string): boolean =>
    `/${home}`.endsWith('/node_modules/.bin') ||
    (basename(home) === 'bin' && baseline.tree.has(join(home, '../pyvenv.cfg')));
  const covered = [...baseline.tree.keys()]
    .filter((path) => programs.includes(basename(path)) && isOnPath(dirname(path)))
    .map((path, at) => ({ path, aside: join(parent, `i${at}`), stub: join(bin, basename(path)) }));
  for (const { path, aside, stub } of covered) {
    renameSync(join(folder, path), aside);
    symlinkSync(stub, join(folder, path));
  }
  return () => {
    for (const { path, aside, stub } of covered)
      if (findLink(folder, path) === path && findRealPath(join(folder, path)) === stub)
        renameSync(aside, join(folder, path));
  };
}
