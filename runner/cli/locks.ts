import { waitForLock } from '../disk/wait-for-lock.ts';
import { sweepTemporaryFolders } from '../process/temporary.ts';
import { runsFolder, type StoredRun } from '../store/runs.ts';
import { sweepProject } from '../store/sweep.ts';
import { findLocationOf, findRuns } from './stored-runs.ts';
import { inform } from './terminal.ts';

/** Does the work while no other command changes what the folders hold. */
export function whileReading<Result>(
  folders: string[],
  work: () => Result | Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  return waitForLock(folders, { shared: true, onWait, signal }, work);
}

/** Does the work while no other command reads or changes what the folder holds. */
export function whileChanging<Result>(
  folder: string,
  work: () => Result | Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  return waitForLock([folder], { onWait, signal }, work);
}

/** For a command that writes something made of the named runs, which stay while it works. It needs no project. */
export async function withRuns<const Names extends string[], Result>(
  references: Names,
  work: (runs: { [Position in keyof Names]: StoredRun }) => Promise<Result>,
): Promise<Result> {
  const location = await findLocationOf(references);
  if (location) sweepProject(location);
  else sweepTemporaryFolders();
  return whileReading(location ? [runsFolder(location)] : [], () => work(findRuns(location, references)));
}

function onWait(): void {
  inform('Waiting for another Trialbook command in this project to finish.');
}
