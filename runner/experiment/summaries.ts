import { summarizeRun } from '../stats/summarize.ts';
import type { RunSummary } from '../stats/summary.ts';
import { type BrokenRun, latestFirst, listRunFolders, type RunLocation, tryReadRun } from '../store/runs.ts';

export type ListedRun = RunSummary & { folder: string };

/** Every run in brief, the latest start first. Only one report at a time is held in memory. */
export function summarizeStoredRuns(
  location: RunLocation,
  list = listRunFolders,
): { runs: ListedRun[]; broken: BrokenRun[] } {
  const runs: ListedRun[] = [];
  const broken: BrokenRun[] = [];
  for (const folder of list(location)) {
    const run = tryReadRun(folder);
    if ('report' in run) runs.push({ ...summarizeRun(run.report), folder });
    else broken.push(run);
  }
  return { runs: runs.sort(latestFirst), broken };
}
