import { setTimeout as sleep } from 'node:timers/promises';
import { stampPath } from '../../disk/disk.ts';

const INTERVAL_MS = 200;

/**
 * Returns once a path differs from the stamp that it had when the build read it, or `signal` aborts. A build reads
 * few files, so polling is cheap. Unlike file events, it misses no edit made during the build, no folder that appears
 * later, and nothing on a mounted drive.
 */
export async function waitForChange(stamps: Map<string, string>, signal: AbortSignal): Promise<void> {
  const pause = (): Promise<void> => sleep(INTERVAL_MS, undefined, { signal }).catch(() => {});
  while (!signal.aborted && [...stamps].every(([path, stamp]) => stampPath(path) === stamp)) await pause();
  // An editor may save in several steps.
  await pause();
}
