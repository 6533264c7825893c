import { posix } from 'node:path';
import { isWithin } from './safe-path.ts';

/** Links that loop can name ever longer paths. */
const MOST_PATHS = 1000;

/** A path, and every path that the links on the way to it or below it lead to. `links` holds targets from the root. */
export function followLinks(start: string, links: ReadonlyMap<string, string>): string[] {
  const paths = new Set([start.normalize()]);
  for (const path of paths) {
    if (paths.size > MOST_PATHS) break;
    for (const [link, target] of links) {
      if (isWithin(path, link)) paths.add(target);
      else if (isWithin(link, path)) paths.add(posix.join(target, path.slice(link.length)));
    }
  }
  return [...paths];
}
