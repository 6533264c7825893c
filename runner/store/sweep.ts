import { join } from 'node:path';
import { sweepFolder } from '../disk/wait-for-lock.ts';
import { sweepTemporaryFolders } from '../process/temporary.ts';
import { listNames, packsFolder } from './layout.ts';
import { sweepRun } from './lock.ts';
import { type RunLocation, runsFolder } from './runs.ts';

/**
 * Clears away what killed commands left in a project and in the temporary folders. Every command that writes starts
 * with it. Returns how many of their programs were still running.
 */
export function sweepProject(location: RunLocation): number {
  const { root, content } = location;
  const ended = sweepTemporaryFolders();
  for (const name of ['', '.trialbook', '.trialbook/cache']) sweepFolder(join(root, name));
  for (const runs of new Set([runsFolder(location), runsFolder({ content })])) {
    sweepFolder(runs);
    for (const name of listNames(runs)) sweepRun(join(runs, name));
  }
  sweepFolder(packsFolder(content));
  return ended;
}
