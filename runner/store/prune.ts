import { realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { isWithin } from '../common/safe-path.ts';
import { inspect } from '../disk/disk.ts';
import { discardFolder } from '../disk/draft.ts';
import { takeOverFolder } from '../disk/scratch.ts';
import { findOrigin, listMerged } from '../schema/membership.ts';
import type { Report } from '../schema/report.ts';
import { isLocked, refuseRunning } from './lock.ts';
import { latestFirst, type RunLocation } from './runs.ts';

/** Runs are deleted only if both of these allow it. */
export interface PruneRules {
  /** How many of the latest runs stay, whatever else does. */
  keep: number;
  /** Only runs that started more than this many days ago go. */
  olderThan?: number;
}

type Entry = Pick<Report, 'runId' | 'label' | 'experiment' | 'shard' | 'derivedFrom'> & {
  folder: string;
  startedAt: string;
};

export type KeepReason = 'latest' | 'recent' | 'labelled' | 'running' | 'present' | 'paired' | 'atlante';

const DAY_MS = 86_400_000;

/** Each run, the latest first, with the reason that it stays. One with no reason goes. `listPresent` names those that the kept ones need beside them. */
export function planPrune<Run extends Entry>(
  location: RunLocation,
  runs: Run[],
  { keep, olderThan }: PruneRules,
  listPresent: (runs: Run[], kept: Set<string>) => Set<string>,
): { run: Run; kept?: KeepReason }[] {
  const isAtlantes = ({ folder }: Run): boolean =>
    [folder, realpathSync(folder)].some((path) => isWithin(join(location.root, '.atlante'), path));
  const sorted = runs.toSorted(latestFirst);
  const latest = new Set(sorted.filter((run) => !isAtlantes(run)).slice(0, keep));
  const findReason = (run: Run): KeepReason | undefined => {
    if (isAtlantes(run)) return 'atlante';
    if (run.label !== undefined) return 'labelled';
    if (isLocked(run.folder)) return 'running';
    if (latest.has(run)) return 'latest';
    const isOld = olderThan === undefined || Date.now() - Date.parse(run.startedAt) > olderThan * DAY_MS;
    return isOld ? undefined : 'recent';
  };
  const staying = new Set(sorted.filter(findReason).map(({ runId }) => runId));
  // Only `--keep 0` by itself empties the history.
  const present = staying.size === 0 && olderThan === undefined ? staying : listPresent(sorted, staying);
  const fates = sorted.map((run) => ({
    run,
    kept: findReason(run) ?? (present.has(run.runId) ? ('present' as const) : undefined),
  }));
  // Without its regrades, a run's replaced verdicts would come back. Without its original, a regrade has no place in time.
  const byId = new Map(sorted.map((run) => [run.runId, run]));
  const gradings = Map.groupBy(sorted, (run) => findOrigin(run, byId));
  // One arm compares with nothing, and one shard merges with nothing. A regrade belongs to its original's experiment.
  const merged = listMerged(sorted);
  const unmerged = sorted.filter(({ shard, runId }) => shard && !merged.has(runId));
  const parts = fates.flatMap(({ run, kept }) =>
    kept ? [...(gradings.get(findOrigin(run, byId)) ?? []), ...findOtherShards(run, unmerged)] : [],
  );
  const experiments = parts.flatMap(({ experiment }) => experiment ?? []);
  const wanted = new Set([
    ...[...parts, ...experiments.flatMap(({ arms }) => arms)].map(({ runId }) => runId),
    ...experiments.map(({ id }) => id),
  ]);
  return fates.map(({ run, kept }) => ({
    run,
    kept: kept ?? (wanted.has(run.runId) || wanted.has(run.experiment?.id ?? '') ? 'paired' : undefined),
  }));
}

/** Shards do not name each other, so of each part it takes the one that started closest to `run`. */
function findOtherShards<Run extends Entry>(run: Run, unmerged: Run[]): Run[] {
  if (!unmerged.includes(run)) return [];
  const distance = ({ startedAt }: Run): number => Math.abs(Date.parse(startedAt) - Date.parse(run.startedAt));
  const alike = unmerged.filter(({ shard }) => shard?.count === run.shard?.count);
  const closestLast = alike.sort((a, b) => distance(b) - distance(a));
  return [...new Map(closestLast.map((other) => [other.shard?.index, other])).values()];
}

/** No reader meets half of the run. Of a linked run, only the link goes. False if it was gone already. */
export function deleteRun(folder: string): boolean {
  const stats = inspect(folder);
  if (stats?.isSymbolicLink()) unlinkSync(folder);
  // The run may have been resumed since it was listed.
  else if (stats) discardFolder(takeOverFolder(folder) ?? refuseRunning(folder));
  return stats !== undefined;
}
