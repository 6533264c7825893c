import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { EnvironmentError } from '../common/diagnostic.ts';
import { sweepDrafts } from './draft.ts';
import { type Lock, sweepLock, tryLock } from './lock.ts';

const TURN_FILE = '.trialbook.lock';

export interface TurnOptions {
  /** For one that only reads, beside others that do. */
  shared?: boolean;
  /** Called once, if another command goes first. */
  onWait?: () => void;
  signal?: AbortSignal;
}

/** Does the work while no other command changes what the folders hold, or, unless `shared`, reads it. */
export async function waitForLock<Result>(
  folders: string[],
  options: TurnOptions,
  work: () => Result | Promise<Result>,
): Promise<Result> {
  const turns: Lock[] = [];
  try {
    for (const folder of folders) turns.push(await waitForTurn(folder, options));
    return await work();
  } finally {
    for (const turn of turns) turn.release();
  }
}

export async function waitForTurn(folder: string, { shared, onWait, signal }: TurnOptions): Promise<Lock> {
  for (let tries = 0; ; tries++) {
    const turn = tryTurn(folder, shared);
    if (turn) {
      // The one before may have died in its turn.
      sweepDrafts(folder);
      return turn;
    }
    if (tries === 2) onWait?.();
    await sleep(100, undefined, { signal });
  }
}

/** Clears a folder of what dead processes left in it. */
export function sweepFolder(folder: string): void {
  sweepDrafts(folder);
  sweepLock(join(folder, TURN_FILE));
}

function tryTurn(folder: string, shared?: boolean): Lock | undefined {
  try {
    return tryLock(join(folder, TURN_FILE), { shared });
  } catch (thrown) {
    if (thrown instanceof EnvironmentError && !shared) throw thrown;
    // A folder that is absent, read-only or full can still be read, and a full one must still be pruned.
    return { release() {} };
  }
}
