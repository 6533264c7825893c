import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { OWNER } from '../process/leftovers.ts';
import { findStart } from '../process/process-table.ts';
import { codeOf, error, InputError } from '../schema/diagnostic.ts';

const LOCK_FILE = '.lock';

/** A process is named by its pid and its start, since pids are reused. */
interface Holder {
  pid: number;
  start: string;
  owner: string;
}

/** Whether a living process is writing this run. */
export function isLocked(folder: string): boolean {
  const holder = readHolder(folder);
  return holder !== undefined && findStart(holder.pid) === holder.start;
}

/** The token of the process that died while it wrote this run, if one did. */
export function findDeadOwner(folder: string): string | undefined {
  return isLocked(folder) ? undefined : readHolder(folder)?.owner;
}

export function lockRun(folder: string): void {
  const file = join(folder, LOCK_FILE);
  const refuse = (): never => {
    const next = 'Wait for it to end, or stop it.';
    throw new InputError(error('run-in-progress', `Run ${basename(folder)} is still running`, { next }));
  };
  const dead = readHolder(folder);
  if (isLocked(folder)) refuse();
  // Of two processes that found the same dead holder, only one can create this claim.
  const claim = `${file}-${dead?.owner ?? 'free'}`;
  // A claim lasts a moment, so an old one was left by a process that was killed in that moment.
  if (Date.now() - (statSync(claim, { throwIfNoEntry: false })?.mtimeMs ?? Date.now()) > 5000) rmSync(claim);
  try {
    writeFileSync(claim, '', { flag: 'wx' });
  } catch (thrown) {
    if (codeOf(thrown) !== 'EEXIST') throw thrown;
    refuse();
  }
  try {
    if (readHolder(folder)?.owner !== dead?.owner) refuse();
    writeFileSync(file, JSON.stringify({ pid: process.pid, start: findStart(process.pid), owner: OWNER }));
  } finally {
    rmSync(claim);
  }
}

export function unlockRun(folder: string): void {
  rmSync(join(folder, LOCK_FILE), { force: true });
}

/** The token picks processes to kill and a folder to delete, so nothing else may pass for one. */
function readHolder(folder: string): Holder | undefined {
  try {
    const holder: Holder = JSON.parse(readFileSync(join(folder, LOCK_FILE), 'utf8'));
    return Number.isInteger(holder.pid) && /^[0-9a-f]{16}$/.test(holder.owner) ? holder : undefined;
  } catch {
    return undefined;
  }
}
