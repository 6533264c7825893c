import { mkdtempSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { findLink, inspect } from '../disk/disk.ts';
import { clearPath, layFiles } from '../sandbox/overlay.ts';
import type { WorkTree } from './work.ts';

/** Folders that hold installed packages and caches, whose tests and settings are not the project's. */
const INSTALLED = /(^|\/)(node_modules|site-packages|__pycache__|target)\//;

/**
 * Undoes the agent's changes to the paths that `isRestored` picks while `use` runs, and then puts them back, since later
 * checks ask about the agent's own work. Hidden files stay as they are.
 */
export async function withRestored<Result>(
  { sandbox, parent, baseline, frozen, hidden }: WorkTree,
  isRestored: (path: string) => boolean,
  use: (restored: string[]) => Promise<Result>,
): Promise<Result> {
  const added = frozen.ignoredChanges.filter(({ path, change }) => change === 'added' && !INSTALLED.test(path));
  const paths = [...frozen.changes, ...added]
    .map(({ path }) => path)
    .filter((path) => isRestored(path) && !hidden.some((file) => file.path === path));
  const aside = mkdtempSync(join(parent, 'r'));
  for (const [at, path] of paths.entries()) {
    const isThere = frozen.tree.has(path) && !findLink(sandbox, join(path, '..')) && inspect(join(sandbox, path));
    if (isThere) renameSync(join(sandbox, path), join(aside, String(at)));
  }
  for (const path of paths) {
    const [entry, content] = [baseline.tree.get(path), baseline.read?.(path)];
    if (entry && !content) throw new Error(`${path} could not be restored`);
    if (content && entry?.kind === 'link') symlinkSync(content, clearPath(sandbox, path));
    else if (content) layFiles(sandbox, [{ path, content, executable: entry?.executable ?? false }]);
  }
  try {
    return await use(paths);
  } finally {
    for (const path of paths) if (baseline.tree.has(path)) clearPath(sandbox, path);
    for (const [at, path] of paths.entries())
      if (inspect(join(aside, String(at)))) renameSync(join(aside, String(at)), clearPath(sandbox, path));
  }
}
