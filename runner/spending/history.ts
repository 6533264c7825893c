import { basename } from 'node:path';
import { compareText } from '../common/text.ts';
import type { Report } from '../schema/report.ts';
import { listEarlierFolders, type RunLocation, tryReadRun } from '../store/runs.ts';

const RUNS_READ = 50;

/** The latest runs, which estimates rest on. */
export function readHistory(location: RunLocation): Report[] {
  const folders = listEarlierFolders(location).sort((a, b) => compareText(basename(b), basename(a)));
  return folders.slice(0, RUNS_READ).flatMap((folder) => {
    const run = tryReadRun(folder);
    return 'report' in run ? run.report : [];
  });
}
