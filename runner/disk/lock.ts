// A lock is an open transaction on an empty SQLite database. The kernel holds it, so it ends with its process however
// that ends, and it means the same in a container. Node carries SQLite to every platform, which no native addon does.
// Nothing else may open a lock's file: closing it would end this process's lock.
import { randomUUID } from 'node:crypto';
import { accessSync, closeSync, constants, fchmodSync, openSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { codeOf, EnvironmentError, error } from '../common/diagnostic.ts';
import { ignoreFailure } from '../common/failures.ts';
import { inspect } from './disk.ts';
import { loadSqlite } from './sqlite.ts';

/** In a run or a scratch folder, while a process writes there. */
export const LOCK_FILE = '.lock';

export interface Lock {
  /** Also removes the file, unless others share it. `movedTo` is where the file lies after its folder was renamed. */
  release(movedTo?: string): void;
}

export interface LockOptions {
  /** Shared locks exclude only the other kind. */
  shared?: boolean;
  /** How long to wait for a holder. The default outlasts one that only looks. */
  patienceMs?: number;
}

const SQLITE = { busy: 5, notADatabase: 26 };

/** The devices on which a lock has been seen to work. */
const proven = new Set<number | undefined>();

/** Undefined if the lock is held. Throws if its file cannot be made, or its disk has no locks. */
export function tryLock(file: string, { shared = false, patienceMs = 25 }: LockOptions = {}): Lock | undefined {
  for (;;) {
    const inode = createFile(file);
    if (inode === undefined) continue;
    try {
      const database = begin(file, shared, patienceMs);
      if (!database) return requireLocks(file);
      // The last holder may have removed the file meanwhile, and a lock on that one would exclude nobody.
      if (inspect(file)?.ino === inode) return { release: (movedTo = file) => release(database, movedTo, shared) };
      database.close();
    } catch (thrown) {
      if (thrown instanceof EnvironmentError) throw thrown;
      if (inspect(file)?.ino !== inode) continue;
      if (statusOf(thrown) !== SQLITE.notADatabase) throw thrown;
      // Release 0.1.0 wrote a process id there.
      rmSync(file, { force: true });
    }
  }
}

/** Whether a living process holds the lock alone. It leaves no file. */
export function isHeld(file: string): boolean {
  if (!inspect(file)?.isFile()) return false;
  try {
    const database = begin(file, true, 0);
    database?.close();
    return !database && hasLocks(dirname(file));
  } catch {
    return false;
  }
}

/** Removes the file of a lock that nobody holds. */
export function sweepLock(file: string): void {
  if (inspect(file) && !isHeld(file)) ignoreFailure(() => tryLock(file)?.release());
}

function requireLocks(file: string): undefined {
  if (hasLocks(dirname(file))) return undefined;
  rmSync(file, { force: true });
  const message = `The disk of ${dirname(file)} does not support file locks, which keep two commands from spoiling each other's work.`;
  const next =
    'Keep the project, its content folder and TMPDIR on a local disk, or turn locks on for this one (NFS needs lockd).';
  throw new EnvironmentError(error('no-file-locks', message, { next }));
}

/** SQLite also says "busy" where there are no locks at all. A file that nobody else knows of tells the two apart. */
function hasLocks(folder: string): boolean {
  const device = inspect(folder)?.dev;
  if (proven.has(device)) return true;
  const probe = join(folder, `${LOCK_FILE}-${randomUUID()}`);
  try {
    createFile(probe);
    const database = begin(probe, false, 0);
    database?.close();
    if (database) proven.add(device);
    return database !== undefined;
  } catch {
    // The folder has gone or cannot be written, which proves nothing.
    return true;
  } finally {
    ignoreFailure(() => rmSync(probe));
  }
}

/** The file's inode, unless it has just gone. */
function createFile(file: string): number | undefined {
  if (inspect(file)?.isFile() === false) rmSync(file, { force: true });
  try {
    const descriptor = openSync(file, 'wx');
    // A container often runs as another user than the project's owner. Not every file system has modes.
    ignoreFailure(() => fchmodSync(descriptor, 0o666));
    closeSync(descriptor);
  } catch (thrown) {
    if (codeOf(thrown) !== 'EEXIST') throw thrown;
  }
  return inspect(file)?.ino;
}

function begin(file: string, shared: boolean, timeout: number): DatabaseSync | undefined {
  // SQLite would fall back to reading, which excludes nobody.
  if (!shared) accessSync(file, constants.W_OK);
  const database = new (loadSqlite().DatabaseSync)(file, { readOnly: shared, timeout });
  try {
    database.exec(shared ? 'BEGIN; PRAGMA schema_version' : 'PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return database;
  } catch (thrown) {
    database.close();
    if (statusOf(thrown) === SQLITE.busy) return undefined;
    throw thrown;
  }
}

function release(database: DatabaseSync, file: string, shared: boolean): void {
  if (!database.isOpen) return;
  if (!shared) ignoreFailure(() => rmSync(file));
  database.close();
  if (shared) sweepLock(file);
}

function statusOf(thrown: unknown): number | undefined {
  return (thrown as { errcode?: number }).errcode;
}
