import { existsSync, statfsSync } from 'node:fs';
import { dirname } from 'node:path';
import { codeOf, EnvironmentError, error } from '../common/diagnostic.ts';

const LEAST_FREE_BYTES = 64 * 1024;

const seenFull = new Set<string>();

export function isFull(folder: string): boolean {
  try {
    const { blocks, bavail, bsize, files, ffree } = statfsSync(folder);
    // Some file systems report no size at all, or no count of files.
    return (blocks > 0 && bavail * bsize < LEAST_FREE_BYTES) || (files > 0 && ffree === 0);
  } catch {
    return false;
  }
}

export function isOutOfSpace(thrown: unknown): boolean {
  return codeOf(thrown) === 'ENOSPC' || codeOf(thrown) === 'EDQUOT';
}

/** Call it before tidying up frees the space. Git and the site's bundler fail on a full disk without naming it. */
export function noteIfFull(folder: string): void {
  if (isFull(folder)) noteFull(folder);
}

export function noteFull(folder: string): void {
  seenFull.add(folder);
}

export function wasFull(folder: string): boolean {
  return seenFull.has(folder) || isFull(folder);
}

/** The folder whose full disk explains a failure, if one does. */
export function findFullFolder(thrown: unknown): string | undefined {
  const { path, dest = path } = (isOutOfSpace(thrown) ? thrown : {}) as { path?: string; dest?: string };
  return [...seenFull][0] ?? (dest && dirname(dest));
}

export function refuseFullDisk(folder: string): EnvironmentError {
  // A scratch folder is gone by the time that the user reads of it.
  if (!existsSync(folder)) return refuseFullDisk(dirname(folder));
  const next = 'Free some space on that disk, and try again.';
  return new EnvironmentError(error('disk-full', `The disk of ${folder} is full`, { next }));
}
