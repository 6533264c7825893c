import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { codeOf, error, InputError } from '../common/diagnostic.ts';
import { OWNER } from '../process/leftovers.ts';
import { findStart } from '../process/process-table.ts';

const LOCK_FILE = '.lock';

/** A process is named by its pid and its start, since pids are reused. */
interface Holder {
  pid: number;
  start: string;
  owner: string;
}

/** Takes the lock `file`, unless a living process holds it or is taking it. Removing the file releases it. */
export function tryLock(file: string): boolean {
  // Of two processes that find the lock free or its holder dead, only one can create this claim.
  const claim = `${file}-claim`;
  // A claim lasts a moment, so an old one was left by a process that was killed in that moment.
  const claimed = statSync(claim, { throwIfNoEntry: false })?.mtimeMs;
  if (claimed !== undefined && Date.now() - claimed > 5000) rmSync(claim, { force: true });
  try {
    writeFileSync(claim, '', { flag: 'wx' });
  } catch (thrown) {
    if (codeOf(thrown) === 'EEXIST') return false;
    throw thrown;
  }
  try {
    if (isHeld(file)) return false;
    writeFileSync(file, JSON.stringify({ pid: process.pid, start: findStart(process.pid), owner: OWNER }));
    return true;
  } finally {
    rmSync(claim, { force: true });
  }
}

/** Whether a living process is writing this run. */
export function isLocked(folder: string): boolean {
  return isHeld(join(folder, LOCK_FILE));
}

/** The token of the process that died while it wrote this run, if one did. */
export function findDeadOwner(folder: string): string | undefined {
  return isLocked(folder) ? undefined : readHolder(join(folder, LOCK_FILE))?.owner;
}

export function lockRun(folder: string): void {
  if (tryLock(join(folder, LOCK_FILE))) return;
  const next = 'Wait for it to end, or stop it.';
  throw new InputError(error('run-in-progress', `Run ${basename(folder)} is still running`, { next }));
}

export function unlockRun(folder: string): void {
  rmSync(join(folder, LOCK_FILE), { force: true });
}

function isHeld(file: string): boolean {
  const holder = readHolder(file);
  return holder !== undefined && findStart(holder.pid) === holder.start;
}

/** The token picks processes to kill and a folder to delete, so nothing else may pass for one. */
function readHolder(file: string): Holder | undefined {
  try {
    const holder: Holder = JSON.parse(readFileSync(file, 'utf8'));
    return Number.isInteger(holder.pid) && /^[0-9a-f]{16}$/.test(holder.owner) ? holder : undefined;
  } catch {
    return undefined;
  }
}
