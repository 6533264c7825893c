import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { inspect } from '../disk/disk.ts';
import { listNames, packsFolder, TRIALS_FOLDER } from '../store/layout.ts';
import { isLocked } from '../store/lock.ts';
import { runsFolder } from '../store/runs.ts';

const POLL_MS = 500;

/** Changes when a run or a pack comes, goes or is written to, and when a trial ends. It looks into running runs alone. */
export function stampContent(content: string): string {
  const below = (folder: string): string[] => listNames(folder).map((name) => join(folder, name));
  const runs = below(runsFolder({ content }));
  const trials = runs.filter(isLocked).flatMap((run) => below(join(run, TRIALS_FOLDER)).flatMap(below));
  return [...runs, ...trials, ...below(packsFolder(content))]
    .map((path) => `${path} ${inspect(path)?.mtimeMs}`)
    .join('\n');
}

/** Calls `rebuild` whenever the content differs from `stamp`, one call at a time, until the signal. */
export async function watchContent(
  content: string,
  stamp: string,
  rebuild: () => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  for (let built = stamp; await setTimeout(POLL_MS, true, { signal }).catch(() => false); ) {
    const now = stampContent(content);
    if (now !== built) await rebuild();
    built = now;
  }
}
