import { existsSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { error, InputError } from '../common/diagnostic.ts';
import { sweepDrafts } from '../disk/draft.ts';
import { isHeld, LOCK_FILE, type Lock, sweepLock, tryLock } from '../disk/lock.ts';

/** A sweep holds a dead run's lock for a moment. */
const PATIENCE_MS = 500;

/** Names the folder of `live.ts` while the run is going. */
export const LIVE_FILE = '.live';

/** Whether a living process is writing this run. */
export function isLocked(folder: string): boolean {
  return isHeld(join(folder, LOCK_FILE));
}

export function lockRun(folder: string): Lock {
  if (!existsSync(folder)) {
    const next = 'trialbook runs lists those that are left.';
    throw new InputError(error('run-not-found', `Run ${basename(folder)} has just been deleted`, { next }));
  }
  return tryLock(join(folder, LOCK_FILE), { patienceMs: PATIENCE_MS }) ?? refuseRunning(folder);
}

export function refuseRunning(folder: string): never {
  const next = 'Wait for it to end, or stop it.';
  throw new InputError(error('run-in-progress', `Run ${basename(folder)} is still running`, { next }));
}

/** A run's lock outlasts its draft, so a run without one needs no look inside. */
export function sweepRun(folder: string): void {
  if (!existsSync(join(folder, LOCK_FILE))) return;
  sweepDrafts(folder);
  if (!isLocked(folder)) rmSync(join(folder, LIVE_FILE), { force: true });
  sweepLock(join(folder, LOCK_FILE));
}
