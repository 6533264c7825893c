import { findDefinition } from '../../runner/checks/registry.ts';
import type { CheckResult } from '../../runner/schema/check-result.ts';
import type { Trial } from '../../runner/schema/trial.ts';
import type { OpenRun } from './run-source.ts';
import { type Candidate, type ShownFile, showFiles } from './shown-files.ts';

/** The final answer is shown as a file, under this anchor. */
export const ANSWER = 'answer';

export interface TrialFiles {
  files: ShownFile[];
  /** The file that a check read. */
  byCheck: Map<CheckResult, ShownFile>;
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
  for (const check of trial.checks ?? []) {
    const read = findRead(check, candidates) ?? addRead(check, candidates);
    if (read) read.checks = [...(read.checks ?? []), check];
  }
  candidates.sort((a, b) => weigh(b) - weigh(a));
  const files = showFiles(run, candidates);
  const pairs = files.flatMap((file, index) => candidates[index]?.checks?.map((check) => [check, file] as const) ?? []);
  return { files, byCheck: new Map(pairs) };
}

function findRead({ type, evidence }: CheckResult, candidates: Candidate[]): Candidate | undefined {
  if (findDefinition({ type })?.reads === 'answer') return candidates.find(({ id }) => id === ANSWER);
  return candidates.find(
    ({ id, stored }) =>
      id !== ANSWER && stored.path === evidence.path && stored.file === (evidence.stored ?? stored).file,
  );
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
