import { chmodSync, lstatSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { removePath } from '../disk/disk.ts';
import type { FileContent } from '../schema/files.ts';

/** Writes files below `root`, in place of whatever is there. No link that lies in the way is followed. */
export function layFiles(root: string, files: readonly FileContent[]): void {
  for (const { path, content, executable } of files) {
    const file = clearPath(root, path);
    writeFileSync(file, content, { flag: 'wx', mode: executable ? 0o755 : 0o644 });
  }
}

/** Removes a file below `root`, and the folders that this leaves empty. */
export function removeFile(root: string, path: string): void {
  let folder = dirname(clearPath(root, path));
  for (; folder !== root && readdirSync(folder).length === 0; folder = dirname(folder)) removePath(folder);
}

/** Makes real folders of the parents of `path`, and removes what is at it. Returns the absolute path. */
export function clearPath(root: string, path: string): string {
  let folder = root;
  for (const segment of path.split('/').slice(0, -1)) {
    folder = join(folder, segment);
    claimFolder(folder);
  }
  removePath(join(root, path));
  return join(root, path);
}

/** Makes `folder` a real folder that its owner can use. */
export function claimFolder(folder: string): void {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) {
    if (stats) removePath(folder);
    mkdirSync(folder, { recursive: true });
  } else if ((stats.mode & 0o700) !== 0o700) {
    chmodSync(folder, stats.mode | 0o700);
  }
}
