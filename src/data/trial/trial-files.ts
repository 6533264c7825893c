import { findDefinition } from '../../../runner/checks/registry.ts';
import type { CheckResult } from '../../../runner/schema/check-result.ts';
import type { Trial } from '../../../runner/schema/trial.ts';
import { listQuotes } from '../../render/marks.ts';
import type { OpenRun } from '../run-source.ts';
import { type FileToShow, type ShownFile, showFiles } from './shown-files.ts';

/** The final answer is shown as a file, under this anchor. */
export const ANSWER = 'answer';

/** A check with only those of its matches that lie in one file, which may not have been stored. */
export interface FileMatches {
  check: CheckResult;
  path?: string;
  file?: ShownFile;
}

export interface TrialFiles {
  files: ShownFile[];
  /** By a check's index: the files that it read or found something in. */
  byCheck: Map<number, FileMatches[]>;
}

/** A trial's files and its answer, those that explain its verdict first. */
export function showTrialFiles(run: OpenRun, trial: Trial, isWhole: boolean): TrialFiles {
  const changes = new Map(trial.changes?.map(({ path, change }) => [path, change]));
  const toShow: FileToShow[] = (trial.files ?? []).map((stored, index) => ({
    id: `file-${index + 1}`,
    stored,
    role: changes.get(stored.path) ?? 'read by a check',
  }));
  if (trial.answer) toShow.unshift({ id: ANSWER, stored: { ...trial.answer, path: 'answer.md' } });
  const matchesByFile = (trial.checks ?? []).flatMap(splitByFile);
  // Removed lines are in no file that the agent left.
  for (const { check, path } of matchesByFile.filter((found) => found.check.evidence.side !== 'removed')) {
    const read = findCheckedFile(check, path, toShow) ?? addCheckedFile(check, toShow);
    if (read) read.checks = [...(read.checks ?? []), check];
  }
  toShow.sort((a, b) => rankFile(b) - rankFile(a));
  const files = showFiles(run, toShow, isWhole);
  for (const found of matchesByFile)
    found.file = files[toShow.findIndex(({ checks }) => checks?.includes(found.check))];
  return { files, byCheck: Map.groupBy(matchesByFile, ({ check }) => check.index) };
}

function splitByFile(check: CheckResult): FileMatches[] {
  const { matches = [], votes } = check.evidence;
  if (!votes && !matches.some(({ path }) => path)) return [{ check }];
  // The votes that lost have quotes, and no matches.
  const quoted = listQuotes([check]).filter(({ line }) => line !== undefined);
  const byPath = Map.groupBy(matches, ({ path }) => path);
  return [...new Set([...byPath.keys(), ...quoted.map(({ path }) => path)])].map((path) => {
    const own = byPath.get(path) ?? [];
    const others = votes?.map((vote) => ({ ...vote, quotes: vote.quotes.filter((quote) => quote.path === path) }));
    const sorted = own.toSorted((a, b) => a.line - b.line);
    return {
      path,
      check: { ...check, evidence: { ...check.evidence, votes: others, matches: sorted, matchCount: own.length } },
    };
  });
}

function findCheckedFile(
  { type, evidence }: CheckResult,
  path: string | undefined,
  toShow: FileToShow[],
): FileToShow | undefined {
  const files = toShow.filter(({ id }) => id !== ANSWER);
  if (path !== undefined) return files.find(({ stored }) => stored.path === path);
  if (evidence.votes || findDefinition({ type })?.reads === 'answer') return toShow.find(({ id }) => id === ANSWER);
  return files.find(({ stored }) => stored.path === evidence.path && stored.file === (evidence.stored ?? stored).file);
}

/** A hidden file or an earlier check can replace a file after the agent has stopped. */
function addCheckedFile({ evidence: { path, stored } }: CheckResult, toShow: FileToShow[]): FileToShow | undefined {
  if (path === undefined || !stored) return undefined;
  toShow.push({ id: `read-${toShow.length}`, stored: { ...stored, path }, role: 'as a check read it' });
  return toShow.at(-1);
}

function rankFile({ checks = [] }: FileToShow): number {
  if (checks.some(({ verdict }) => verdict === 'fail' || verdict === 'error')) return 3;
  if (checks.some(({ evidence }) => evidence.matches)) return 2;
  return checks.length > 0 ? 1 : 0;
}
