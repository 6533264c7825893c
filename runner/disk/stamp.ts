import { createHash } from 'node:crypto';
import { lstatSync, readdirSync } from 'node:fs';

/**
 * Changes when a file below `folder` is added, removed or written. A build cannot see what a page reads from disk, so
 * this goes into the page's `cacheKey`.
 */
export function stampFolder(folder: string): string {
  const hash = createHash('sha256');
  const visit = (path: string): void => {
    try {
      const stats = lstatSync(path);
      if (stats.isDirectory()) for (const name of readdirSync(path).sort()) visit(`${path}/${name}`);
      else hash.update(`${path}\0${stats.size}\0${stats.mtimeMs}\0${stats.ctimeMs}\0`);
    } catch {
      // What is unreadable, or gone since it was listed, is not shown either.
    }
  };
  visit(`${folder}/.`);
  return hash.digest('hex').slice(0, 16);
}
