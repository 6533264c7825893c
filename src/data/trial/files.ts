import { findDefinition } from '../../../runner/checks/registry.ts';
import type { CheckResult } from '../../../runner/schema/check-result.ts';
import type { Trial } from '../../../runner/schema/trial.ts';
import type { OpenRun } from '../run-source.ts';
import { type Candidate, type ShownFile, showFiles } from './shown-files.ts';

/** The final answer is shown as a file, under this anchor. */
export const ANSWER = 'answer';

/** A check with only those of its matches that lie in one file, which may not have been stored. */
export interface Reading {
  check: CheckResult;
  path?: string;
  file?: ShownFile;
}

export interface TrialFiles {
  files: ShownFile[];
  /** By a check's index: the files that it read or found something in. */
  byCheck: Map<number, Reading[]>;
}

/** A trial's files and its answer, those that explain its verdict first. */
export function showTrialFiles(run: OpenRun, trial: Trial): TrialFiles {
  const changes = new Map(trial.changes?.map(({ path, change }) => [path, change]));
  const candidates: Candidate[] = (trial.files ?? []).map((stored, index) => ({
    id: `file-${index + 1}`,
    stored,
    role: changes.get(stored.path) ?? 'read by a check',
  }));
  if (trial.answer) candidates.unshift({ id: ANSWER, stored: { ...trial.answer, path: 'answer.md' } });
  const readings = (trial.checks ?? []).flatMap(splitByFile);
  for (const { check, path } of readings) {
    const read = findRead(check, path, candidates) ?? addRead(check, candidates);
    if (read) read.checks = [...(read.checks ?? []), check];
  }
  candidates.sort((a, b) => weigh(b) - weigh(a));
  const files = showFiles(run, candidates);
  for (const reading of readings)
    reading.file = files[candidates.findIndex(({ checks }) => checks?.includes(reading.check))];
  return { files, byCheck: Map.groupBy(readings, ({ check }) => check.index) };
}

function splitByFile(check: CheckResult): Reading[] {
  const { matches = [], votes } = check.evidence;
  if (!votes && !matches.some(({ path }) => path)) return [{ check }];
  return [...Map.groupBy(matches, ({ path }) => path)].map(([path, own]) => {
    const sorted = own.toSorted((a, b) => a.line - b.line);
    return { path, check: { ...check, evidence: { ...check.evidence, matches: sorted, matchCount: own.length } } };
  });
}

function findRead(
  { type, evidence }: CheckResult,
  path: string | undefined,
  candidates: Candidate[],
): Candidate | undefined {
  const files = candidates.filter(({ id }) => id !== ANSWER);
  if (path !== undefined) return files.find(({ stored }) => stored.path === path);
  if (evidence.votes || findDefinition({ type })?.reads === 'answer') return candidates.find(({ id }) => id === ANSWER);
  return files.find(({ stored }) => stored.path === evidence.path && stored.file === (evidence.stored ?? stored).file);
}

/** A hidden file or an earlier check can replace a file after the agent has stopped. */
function addRead({ evidence: { path, stored } }: CheckResult, candidates: Candidate[]): Candidate | undefined {
  if (path === undefined || !stored) return undefined;
  candidates.push({ id: `read-${candidates.length}`, stored: { ...stored, path }, role: 'as a check read it' });
  return candidates.at(-1);
}

function weigh({ checks = [] }: Candidate): number {
  if (checks.some(({ verdict }) => verdict !== 'pass')) return 3;
  if (checks.some(({ evidence }) => evidence.matches)) return 2;
  return checks.length > 0 ? 1 : 0;
}
