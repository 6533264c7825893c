import { getCollection } from 'astro:content';
import { basename, relative } from 'node:path';
import settings from 'virtual:trialbook/settings';
import { type Diagnostic, error } from '../../runner/common/diagnostic.ts';
import { compareText } from '../../runner/common/text.ts';
import type { RunSummary } from '../../runner/stats/summary.ts';
import { latestFirst } from '../../runner/store/runs.ts';
import type { Outline, RunEntry } from './collection/run-entry.ts';
import { nameRun } from './format.ts';
import { runRoute } from './links.ts';
import type { RunSource } from './run-source.ts';

/** A run as lists know it. The helpers of stats/ take it as a summary. */
export interface SiteRun extends RunSummary {
  source: RunSource;
  outline: Outline;
}

export interface UnreadableRun {
  /** Its file, by a path that says nothing of the machine. */
  name: string;
  problem: Diagnostic;
}

type Runs = { runs: SiteRun[]; unreadable: UnreadableRun[] };

let known: Promise<Runs> | undefined;

/** The project's runs, the latest first, and the folders that could not be read. All callers share the lists. */
export function getRuns(): Promise<Runs> {
  // Astro copies every entry at each call. Only the development server sees them change.
  if (!known || import.meta.env.DEV) known = readRuns();
  return known;
}

async function readRuns(): Promise<Runs> {
  const runs = new Map<string, SiteRun>();
  const unreadable: UnreadableRun[] = [];
  const entries = await getCollection('runs');
  // Of two copies of a run, the one in the folder named after it is shown.
  const isAtHome = ({ id, data }: (typeof entries)[number]): number => Number(id === data.outline?.runId);
  for (const { data } of entries.sort((a, b) => isAtHome(b) - isAtHome(a) || compareText(a.id, b.id))) {
    const { folder, outline } = data;
    if (outline && !runs.has(outline.runId)) {
      runs.set(outline.runId, { ...outline.summary, outline, source: placeRun(outline.summary, data) });
      continue;
    }
    const details = { at: { file: folder }, next: 'Remove one of the two folders.' };
    const problem = data.problem ?? error('duplicate-run', `Another folder holds run ${outline?.runId} too`, details);
    unreadable.push({ name: nameFile(folder, problem.at?.file ?? folder), problem });
  }
  return { runs: [...runs.values()].sort(latestFirst), unreadable };
}

function placeRun(run: RunSummary, { folder, stamp, evidence, unfinished }: RunEntry): RunSource {
  const root = runRoute(run.runId);
  const crumbs = [
    { text: 'Runs', route: 'runs/' },
    { text: nameRun(run), route: root },
  ];
  return { location: folder, stamp, evidence, unfinished, root, crumbs };
}

function nameFile(folder: string, file: string): string {
  const path = relative(settings.root, file);
  return path.startsWith('..') ? `${basename(folder)}/${relative(folder, file)}` : path;
}
