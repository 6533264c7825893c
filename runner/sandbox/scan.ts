import { createHash } from 'node:crypto';
import { type Dirent, readdirSync, readlinkSync, readSync } from 'node:fs';
import { withRegularFile } from '../process/open-file.ts';
import { formatNumber } from '../schema/describe/units.ts';
import { fingerprint, sha256 } from '../schema/fingerprint.ts';
import { LIMITS } from '../schema/limits.ts';
import { compareText } from '../schema/text.ts';
import type { Entry, Tree } from '../schema/tree.ts';

export interface Scan {
  tree: Tree;
  emptyFolders: string[];
}

interface ScanOptions {
  /** Leaves out a path, and all below it. */
  skip?: (path: string) => boolean;
  /** With this, a large file whose size shows that it changed is not read. */
  baseline?: Tree;
}

export class TooManyEntries extends Error {}

const OTHER: Entry = { kind: 'other', hash: null, executable: false, bytes: 0 };

/**
 * Hashes a folder, but for its own `.git`. Git is not asked, since an agent can blind it with ignore rules, attributes
 * or a nested repository. No time is trusted, no link is followed, and only regular files are opened.
 */
export function scanFolder(root: string, { skip, baseline }: ScanOptions = {}): Scan {
  const scan: Scan = { tree: new Map(), emptyFolders: [] };
  let seen = 0;
  let allowance = 8 * LIMITS.patchBytes;
  const isWorthReading = (path: string, bytes: number): boolean => {
    if (!baseline || baseline.get(path)?.bytes === bytes) return true;
    if (bytes > Math.min(LIMITS.patchBytes, allowance)) return false;
    allowance -= bytes;
    return true;
  };
  const folders = [''];
  for (const folder of folders) {
    const items = listFolder(`${root}/${folder}`);
    if (!items) scan.tree.set(folder, OTHER);
    else if (items.length === 0 && folder) scan.emptyFolders.push(folder);
    for (const item of items ?? []) {
      const path = folder ? `${folder}/${item.name}` : item.name;
      if (path === '.git' || skip?.(path)) continue;
      if (++seen > LIMITS.sandboxEntries) {
        throw new TooManyEntries(
          `the sandbox holds more than ${formatNumber(LIMITS.sandboxEntries)} files and folders`,
        );
      }
      if (item.name === '.git') scan.tree.set(path, OTHER);
      else if (item.isDirectory()) folders.push(path);
      else
        scan.tree.set(
          path,
          readEntry(`${root}/${path}`, item, (bytes) => isWorthReading(path, bytes)),
        );
    }
  }
  return scan;
}

export function fingerprintTree(tree: Tree): string {
  const paths = [...tree].sort(([a], [b]) => compareText(a, b));
  return fingerprint(paths.map(([path, { kind, executable, hash }]) => [path, kind, executable, hash]));
}

function listFolder(folder: string): Dirent[] | undefined {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return undefined;
  }
}

const chunk = Buffer.allocUnsafe(256 * 1024);

function readEntry(file: string, item: Dirent, isWorthReading: (bytes: number) => boolean): Entry {
  try {
    if (item.isSymbolicLink()) {
      const target = readlinkSync(file, 'buffer');
      return { kind: 'link', hash: sha256(target), executable: false, bytes: target.length };
    }
    if (!item.isFile()) return OTHER;
    return withRegularFile(file, (descriptor, { size, mode }) => {
      const hash = isWorthReading(size) ? hashFile(descriptor, size) : null;
      return { kind: 'file', hash, executable: (mode & 0o100) !== 0, bytes: size };
    });
  } catch {
    // It is unreadable, its path is too long, or its name is not UTF-8.
    return OTHER;
  }
}

function hashFile(descriptor: number, size: number): string {
  const hash = createHash('sha256');
  for (let left = size, read = 1; left > 0 && read > 0; left -= read) {
    read = readSync(descriptor, chunk);
    hash.update(chunk.subarray(0, read));
  }
  return hash.digest('hex');
}
