import { join } from 'node:path';
import { listRunFolders, type RunLocation, runsFolder, tryReadRun } from '../../../runner/store/runs.ts';
import { createFolderLoader, type FolderLoader } from './folder-loader.ts';
import { describeRun, type RunEntry } from './run-entry.ts';

/** An entry for each run's folder, Atlante's among them. */
export function createRunsLoader(location: RunLocation): FolderLoader {
  const roots = [runsFolder(location), join(location.root, '.atlante')];
  return createFolderLoader('runs', roots, () => listRunFolders(location), readEntry);
}

function readEntry(folder: string, stamp: string): RunEntry {
  const run = tryReadRun(folder);
  if (!('report' in run)) return { folder, stamp, evidence: [], problem: run.problem };
  return { folder, stamp, unfinished: run.report.status === 'running' ? run.report : undefined, ...describeRun(run) };
}
