import { createHash } from 'node:crypto';
import { type Dirent, lstatSync, readdirSync, readlinkSync, readSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ignoreFailure } from '../common/failures.ts';
import { LIMITS } from '../common/limits.ts';
import { compareText } from '../common/text.ts';
import { formatNumber } from '../common/units.ts';
import { withRegularFile } from '../process/open-file.ts';
import { fingerprint, sha256 } from '../schema/fingerprint.ts';
import type { Entry, Tree } from '../schema/tree.ts';

export interface Scan {
  tree: Tree;
  emptyFolders: string[];
}

/** What lies at a path, before it is read. */
export interface Item {
  path: string;
  kind: Entry['kind'] | 'empty-folder';
}

export class TooManyEntries extends Error {}

const OTHER: Entry = { kind: 'other', hash: null, executable: false, bytes: 0 };

/**
 * Lists a folder, but for its own `.git` and what `skip` picks. Git is not asked, since an agent can blind it with
 * ignore rules, attributes or a nested repository. No link is followed.
 */
export function* walkFolder(root: string, skip?: (path: string) => boolean): Generator<Item> {
  let seen = 0;
  const folders = [''];
  for (const folder of folders) {
    const items = listFolder(`${root}/${folder}`);
    if (!items) yield { path: folder, kind: 'other' };
    else if (items.length === 0 && folder) yield { path: folder, kind: 'empty-folder' };
    for (const item of items ?? []) {
      const path = folder ? `${folder}/${item.name}` : item.name;
      if (path === '.git' || skip?.(path)) continue;
      if (++seen > LIMITS.sandboxEntries) {
        const most = formatNumber(LIMITS.sandboxEntries);
        throw new TooManyEntries(`the sandbox holds more than ${most} files and folders`);
      }
      if (item.name === '.git') yield { path, kind: 'other' };
      else if (item.isDirectory()) folders.push(path);
      else yield { path, kind: item.isFile() ? 'file' : item.isSymbolicLink() ? 'link' : 'other' };
    }
  }
}

/** Hashes everything in a folder. */
export function scanFolder(root: string, { skip }: { skip?: (path: string) => boolean } = {}): Scan {
  const scan: Scan = { tree: new Map(), emptyFolders: [] };
  for (const item of walkFolder(root, skip)) {
    if (item.kind === 'empty-folder') scan.emptyFolders.push(item.path);
    else scan.tree.set(item.path, hashEntry(root, item));
  }
  return scan;
}

export function fingerprintTree(tree: Tree): string {
  const paths = [...tree].sort(([a], [b]) => compareText(a, b));
  return fingerprint(paths.map(([path, { kind, executable, hash }]) => [path, kind, executable, hash]));
}

/** No time is trusted, and only a regular file is opened. */
export function hashEntry(root: string, { path, kind }: Item, isWorthReading = (_bytes: number) => true): Entry {
  const file = `${root}/${path}`;
  try {
    if (kind === 'link') {
      const target = readlinkSync(file, 'buffer');
      return { kind, hash: sha256(target), executable: false, bytes: target.length };
    }
    if (kind !== 'file') return OTHER;
    return withRegularFile(file, (descriptor, { size, mode }) => {
      const hash = isWorthReading(size) ? hashFile(descriptor, size) : null;
      return { kind, hash, executable: (mode & 0o100) !== 0, bytes: size, mode: mode & 0o777 };
    });
  } catch {
    // It is unreadable, its path is too long, or its name is not UTF-8.
    return OTHER;
  }
}

/** An ignored path is read only if a check asks about it. Otherwise its size and time tell whether it changed. */
export function readIgnoredEntry(root: string, item: Item, ignored: NonNullable<Entry['ignored']>): Entry {
  if (ignored === 'hashed' || item.kind !== 'file') return { ...hashEntry(root, item), ignored };
  try {
    const { size, mtimeMs, mode } = lstatSync(`${root}/${item.path}`);
    return { kind: 'file', hash: `${size}@${mtimeMs}`, executable: (mode & 0o100) !== 0, bytes: size, ignored };
  } catch {
    return { ...OTHER, ignored };
  }
}

function listFolder(folder: string): Dirent[] | undefined {
  return ignoreFailure(() => readdirSync(folder, { withFileTypes: true }));
}

const chunk = Buffer.allocUnsafe(256 * 1024);

function hashFile(descriptor: number, size: number): string {
  const hash = createHash('sha256');
  for (let left = size, read = 1; left > 0 && read > 0; left -= read) {
    read = readSync(descriptor, chunk);
    hash.update(chunk.subarray(0, read));
  }
  return hash.digest('hex');
}

/** The permissions of the folders that hold these paths, and of the empty ones. */
export function readFolderModes(root: string, paths: string[], empty: string[] = []): Map<string, number> {
  const folders = new Set([...empty, ...listParents([...empty, ...paths])]);
  folders.delete('.');
  return new Map([...folders].map((folder) => [folder, readMode(join(root, folder))]));
}

/** Every folder that holds one of these paths, at any depth. The root is `.`. */
export function listParents(paths: string[]): Set<string> {
  const folders = new Set(['.', ...paths.map((path) => dirname(path))]);
  for (const folder of folders) folders.add(dirname(folder));
  return folders;
}

function readMode(folder: string): number {
  // Its path may be too long, or its name not UTF-8.
  return ignoreFailure(() => lstatSync(folder).mode & 0o777) ?? 0o755;
}
