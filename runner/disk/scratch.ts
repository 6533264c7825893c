import { mkdirSync, rmdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { codeOf } from '../common/diagnostic.ts';
import { ignoreFailure } from '../common/failures.ts';
import { listFolder, removePath } from './disk.ts';
import { isHeld, LOCK_FILE, type Lock, tryLock } from './lock.ts';
import { isOutOfSpace, noteIfFull } from './space.ts';

/** A folder that is locked for as long as its maker needs it, which tells it from one that a kill left behind. */
export class Scratch {
  folder: string;
  readonly #lock: Lock | undefined;

  constructor(folder: string, lock: Lock | undefined) {
    this.folder = folder;
    this.#lock = lock;
  }

  /** Leaves the folder if it holds any of `kept`. The lock goes last, so that a kill meanwhile leaves its sign. */
  remove(kept: ReadonlySet<string> = new Set()): void {
    noteIfFull(dirname(this.folder));
    for (const path of listContents(this.folder)) if (!kept.has(path)) removePath(path);
    this.release();
    ignoreFailure(() => rmdirSync(this.folder));
  }

  release(): void {
    this.#lock?.release(join(this.folder, LOCK_FILE));
  }
}

/** `createPath` gives a new path each time. */
export function openScratch(createPath: () => string, mode?: number): Scratch {
  for (;;) {
    const folder = createPath();
    mkdirSync(folder, { mode });
    try {
      // Until it is locked, a sweep may take it for a leftover.
      const lock = tryLock(join(folder, LOCK_FILE));
      if (lock) return new Scratch(folder, lock);
    } catch (thrown) {
      if (codeOf(thrown) === 'ENOENT') continue;
      noteIfFull(dirname(folder));
      removePath(folder);
      throw thrown;
    }
  }
}

/**
 * Removes each of the folders that no living process holds, after `settle` has seen it. One that cannot be settled or
 * removed stays for a later sweep.
 */
export function sweepScratch(folders: string[], settle: (folder: string) => void): void {
  for (const folder of folders.filter((path) => !isHeld(join(path, LOCK_FILE)))) {
    ignoreFailure(() => {
      const scratch = takeOverFolder(folder);
      try {
        if (scratch) settle(folder);
        scratch?.remove();
      } finally {
        scratch?.release();
      }
    });
  }
}

/** Takes a folder in order to remove it. Undefined if it is held. */
export function takeOverFolder(folder: string): Scratch | undefined {
  try {
    const lock = tryLock(join(folder, LOCK_FILE));
    return lock && new Scratch(folder, lock);
  } catch (thrown) {
    // With no room for the lock's file there is none, so nobody holds it.
    if (isOutOfSpace(thrown)) return new Scratch(folder, undefined);
    throw thrown;
  }
}

/** All but the lock. */
export function listContents(folder: string): string[] {
  return listFolder(folder).flatMap(({ name }) => (name === LOCK_FILE ? [] : join(folder, name)));
}
