import { spawn } from 'node:child_process';
import { accessSync, constants, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { succeeds } from '../common/failures.ts';
import { findRealPath, inspect, listFolder } from '../disk/disk.ts';
import { LOCK_FILE } from '../disk/lock.ts';
import { listContents, openScratch, sweepScratch } from '../disk/scratch.ts';
import { endStrays, killAllOf, OWNER } from './leftovers.ts';

export interface TemporaryFolder {
  /** With links resolved. */
  root: string;
  /** Removes it, but for those of its own folders that are `kept`. */
  close(kept?: ReadonlySet<string>): void;
}

/** The agent sees the path, so the name says nothing but its owner and a count. */
const NAME = /^w([\da-f]{8})\d+$/;

let opened = 0;

/** A folder to run programs in. If this process dies before closing it, the programs are ended and the folder goes. */
export function openTemporaryFolder(parent = realpathSync(tmpdir())): TemporaryFolder {
  const dismiss = startWatchdog();
  try {
    const scratch = openScratch(() => join(parent, `w${OWNER}${++opened}`), 0o700);
    const close = (kept?: ReadonlySet<string>): void => {
      scratch.remove(kept);
      dismiss();
    };
    return { root: scratch.folder, close };
  } catch (thrown) {
    dismiss();
    throw thrown;
  }
}

/** Ends the programs of each dead process that left a temporary folder, and removes it. Returns how many it found. */
export function sweepTemporaryFolders(): number {
  const folders = [...new Set(listTemporaryFolders())].flatMap((parent) =>
    listFolder(parent).flatMap((entry) =>
      NAME.test(entry.name) && entry.isDirectory() ? join(parent, entry.name) : [],
    ),
  );
  let found = 0;
  sweepScratch(folders.filter(mayBeLeftOver), (folder) => {
    // An empty one may be a living process's, which is about to lock it.
    if (listContents(folder).length > 0) found += killAllOf(basename(folder).replace(NAME, '$1'));
    endStrays(folder);
  });
  return found;
}

export function listTemporaryFolders(): string[] {
  return [tmpdir(), '/tmp', '/var/tmp']
    .filter((folder) => succeeds(() => accessSync(folder, constants.W_OK)))
    .flatMap((folder) => findRealPath(folder) ?? []);
}

/** One with files and no lock was kept on purpose. */
function mayBeLeftOver(folder: string): boolean {
  if (inspect(folder)?.uid !== process.getuid?.()) return false;
  return inspect(join(folder, LOCK_FILE)) !== undefined || listContents(folder).length === 0;
}

/**
 * `kill -9` cannot be caught, but it closes this process's pipes. A shell waits on one, in a session of its own, and
 * starts Node only then. Returns what dismisses it.
 */
function startWatchdog(): () => void {
  const reaper = fileURLToPath(new URL('./reaper.ts', import.meta.url));
  const watchdog = spawn('/bin/sh', ['-c', 'read -r _; exec "$@"', 'sh', process.execPath, reaper, OWNER], {
    cwd: '/',
    env: { PATH: process.env.PATH, TMPDIR: listTemporaryFolders()[0] },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // Without it, the next command's sweep still does its work.
  watchdog.on('error', () => {}).unref();
  return () => void watchdog.kill('SIGKILL');
}
