import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type Diagnostic, InputError } from '../common/diagnostic.ts';
import { compareText } from '../common/text.ts';
import { type Report, startOf } from '../schema/report.ts';
import { FORMAT_VERSION } from '../schema/trial.ts';
import { readPlan, readRecords } from './attempts.ts';
import { deriveReport } from './derive.ts';
import { listNames, PLAN_FILE, REPORT_FILE } from './layout.ts';
import { isLocked } from './lock.ts';
import { readStored } from './read-json.ts';
import { storedReportSchema } from './versions/pairs.ts';

/** Where a project's runs lie. Both paths are absolute. */
export interface RunLocation {
  root: string;
  content: string;
  /** In place of the content's own folder of runs, as with `--out`. */
  runs?: string;
}

export interface StoredRun {
  /** Absolute. Evidence is named from here. */
  folder: string;
  report: Report;
}

export interface BrokenRun {
  folder: string;
  /** Its message holds no path of the machine. */
  problem: Diagnostic;
}

/** Where the attempts lie beside a damaged report, nothing is lost, and the advice must not be to remove them. */
const DERIVE = `Restore the file, or delete ${REPORT_FILE} alone: the run is then read from the records of its trials.`;

export function runsFolder({ content, runs }: Omit<RunLocation, 'root'>): string {
  return runs ?? join(content, 'runs');
}

/** Every folder that holds a run: ours, then those of Atlante's that were not copied among ours. */
export function listRunFolders(location: RunLocation): string[] {
  const folders = [runsFolder(location), join(location.root, '.atlante', 'eval')]
    .flatMap((parent) => listNames(parent).map((name) => join(parent, name)))
    .filter((folder) => existsSync(join(folder, REPORT_FILE)) || existsSync(join(folder, PLAN_FILE)));
  return dropCopies(folders);
}

/** What a new run can learn from: with `--out`, the runs in that folder and the project's own. */
export function listEarlierFolders(location: RunLocation): string[] {
  const folders = location.runs
    ? [...listRunFolders(location), ...listRunFolders({ ...location, runs: undefined })]
    : listRunFolders(location);
  return dropCopies(folders);
}

/** All runs, the latest start first. This holds every report in memory: to avoid that, use `listRunFolders`. */
export function listRuns(location: RunLocation): { runs: StoredRun[]; broken: BrokenRun[] } {
  const runs: StoredRun[] = [];
  const broken: BrokenRun[] = [];
  for (const folder of listRunFolders(location)) {
    const run = tryReadRun(folder);
    if ('report' in run) runs.push(run);
    else broken.push(run);
  }
  return { runs: runs.sort((a, b) => latestFirst(a.report, b.report)), broken };
}

export function latestFirst(a: Pick<Report, 'runId' | 'startedAt'>, b: Pick<Report, 'runId' | 'startedAt'>): number {
  return Date.parse(startOf(b)) - Date.parse(startOf(a)) || compareText(b.runId, a.runId);
}

/** Reads a run's folder, or a report of any name. While a run is going, or if it died, its attempts outrank its report. */
export function readRun(path: string): StoredRun {
  const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
  const [folder, file] = isFolder ? [path, join(path, REPORT_FILE)] : [dirname(path), path];
  const hasPlan = basename(file) === REPORT_FILE && existsSync(join(folder, PLAN_FILE));
  if (!hasPlan || (readPlan(folder).status !== 'running' && existsSync(file))) {
    return { folder, report: readStored(file, storedReportSchema, FORMAT_VERSION, hasPlan ? DERIVE : undefined) };
  }
  const { plan, attempts } = readRecords(folder, isLocked(folder));
  return { folder, report: deriveReport(plan, attempts) };
}

export function tryReadRun(folder: string): StoredRun | BrokenRun {
  try {
    return readRun(folder);
  } catch (thrown) {
    if (thrown instanceof InputError && thrown.diagnostics[0]) return { folder, problem: thrown.diagnostics[0] };
    throw thrown;
  }
}

function dropCopies(folders: string[]): string[] {
  return [...Map.groupBy(folders, (folder) => basename(folder)).values()].flatMap((copies) => copies.slice(0, 1));
}
