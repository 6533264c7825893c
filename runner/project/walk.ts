import type { Dirent } from 'node:fs';
import { join } from 'node:path';
import { isGlob, matchesGlob } from '../common/glob.ts';
import { LIMITS } from '../common/limits.ts';
import { isWithin } from '../common/safe-path.ts';
import { findRealPath, inspect, listFolder } from '../disk/disk.ts';

export interface Match {
  /** From the root. */
  path: string;
  /** `escape` is a link that leaves the root. `other` is a FIFO, a socket, a broken link or a link not followed. */
  kind: 'file' | 'escape' | 'other';
}

export interface WalkOptions {
  /** Follow the links that stay inside the root. */
  follow: boolean;
  /** Whether a wildcard may not enter this folder. */
  skip(path: string): boolean;
  /** Shared by many searches, it saves each from reading a large folder again to find one name. */
  listings?: Map<string, Map<string, Dirent[]>>;
}

const NEVER = ['.git', 'node_modules'];

/** What lies at the paths that a glob matches, in order. It enters only the folders that could hold a match. */
export function findMatches(root: string, glob: string, options: WalkOptions): Match[] {
  const segments = glob.split('/');
  const open = segments.indexOf('**');
  const matches: Match[] = [];
  // Most searches are for one name at any depth, so most files are passed over by that alone.
  const last = segments.at(-1)?.normalize() ?? '';
  const isName = isGlob(last) ? () => true : (name: string) => name.normalize() === last;

  const walk = (folder: string, depth: number, above: string[]): void => {
    const isBelowOpen = open >= 0 && depth >= open;
    const wanted = isBelowOpen ? '*' : (segments[depth] ?? '');
    for (const entry of listCandidates(join(root, folder), wanted, options)) {
      if (entry.isFile() && !isName(entry.name)) continue;
      if (NEVER.includes(entry.name) || (wanted !== '*' && !matchesGlob(wanted, entry.name))) continue;
      const path = folder ? `${folder}/${entry.name}` : entry.name;
      const isLink = entry.isSymbolicLink();
      const real = isLink ? findRealPath(join(root, path)) : join(above.at(-1) ?? root, entry.name);
      const escapes = real !== undefined && !isWithin(root, real);
      const target = isLink ? (real && options.follow && !escapes ? inspect(real) : undefined) : entry;
      const goesOn = isBelowOpen || depth < segments.length - 1;
      if (real && target?.isDirectory()) {
        const isSkipped = above.includes(real) || (isGlob(wanted) && options.skip(path));
        if (goesOn && !isSkipped && depth < LIMITS.fixtureDepth) walk(path, depth + 1, [...above, real]);
      } else if (matchesGlob(glob, path) || (escapes && goesOn && !isGlob(wanted))) {
        matches.push({ path, kind: escapes ? 'escape' : target?.isFile() ? 'file' : 'other' });
      }
    }
  };
  walk('', 0, [root]);
  return matches;
}

function listCandidates(folder: string, wanted: string, { listings }: WalkOptions): Dirent[] {
  if (!listings || isGlob(wanted)) return listFolder(folder);
  const byName = listings.get(folder) ?? Map.groupBy(listFolder(folder), ({ name }) => name.normalize());
  listings.set(folder, byName);
  return byName.get(wanted.normalize()) ?? [];
}

/** Whether a folder is named like those beside a scenario that hold its answers. */
export function isAnswerFolder(path: string): boolean {
  return /[^/]\.(samples|hidden)$/.test(path);
}

/** What an editor, a merge or a file manager leaves beside the file that was meant. */
export function isLeftover(path: string): boolean {
  return /(^|\/)(\.[_#][^/]*|#[^/]+#|\.[^/]+\.sw[a-p]|\.DS_Store|Thumbs\.db|desktop\.ini)$|(~|\.(orig|rej|bak|swp)|[:\uf03a]Zone\.Identifier)$/.test(
    path,
  );
}

/** Marks a folder as a built site, and lists the files that are ours to replace or remove. */
export const SITE_MANIFEST = '.trialbook-site.json';
