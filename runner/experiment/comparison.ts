import { error, InputError, suggest } from '../common/diagnostic.ts';
import { decodeText } from '../common/text.ts';
import { sha256 } from '../schema/fingerprint.ts';
import type { StoredCopy } from '../schema/stored-file.ts';
import type { CompareOptions } from '../stats/compare.ts';
import type { ArmsResult } from '../stats/experiments/arms.ts';
import { joinArms } from '../stats/experiments/arms.ts';
import { summarizeRun } from '../stats/summarize.ts';
import { readEvidence } from '../store/evidence.ts';
import { createRedactor } from '../store/redact.ts';
import type { StoredRun } from '../store/runs.ts';
import type { HarnessChange, HarnessFile } from '../wording/harness-diff.ts';
import { compareRuns, type NotedComparison } from '../wording/notes.ts';
import { checkRule } from '../wording/question.ts';

export interface StoredComparison extends NotedComparison {
  /** Null when a report does not record its harness. */
  harnessDiff: HarnessChange[] | null;
}

export type Arms = ArmsResult<StoredComparison>;

type StoredHarnessFile = StoredCopy & { content?: Buffer };

/** The change in results, with the change in the harness. */
export async function compareStored(
  base: StoredRun,
  candidate: StoredRun,
  options?: CompareOptions,
  isWhole = true,
): Promise<StoredComparison> {
  const summaries = [summarizeRun(base.report), summarizeRun(candidate.report)] as const;
  const comparison = compareRuns(...summaries, { ...options, isWhole });
  const fault = checkRule(summaries, options?.rule, comparison);
  if (fault) {
    const { code, message, next, known = [] } = fault;
    throw new InputError(error(code, message, { next: suggest(options?.rule ?? '', known) ?? next }));
  }
  if (!base.report.harness || !candidate.report.harness) return { ...comparison, harnessDiff: null };
  if (comparison.harnessChanged === false) return { ...comparison, harnessDiff: [] };
  const { diffHarness } = await import('../wording/harness-diff.ts');
  const { findSecrets } = await import('../trial/secrets.ts');
  const [before, after] = [readHarness(base), readHarness(candidate)];
  // An earlier release may have stored a credential that this one knows.
  const harness = [...before, ...after].flatMap(({ path, content }) => (content ? { path, content } : []));
  const redactor = createRedactor(findSecrets({ harness }));
  const toFile = ({ path, executable, binary, content, state, sha256: hash }: StoredHarnessFile): HarnessFile => {
    if (state === 'private') return { path, executable, hash, private: true };
    const safe = content && redactor.bytes(content);
    return { path, executable, text: safe && !binary ? decodeText(safe) : undefined, hash: safe && sha256(safe) };
  };
  return { ...comparison, harnessDiff: diffHarness(before.map(toFile), after.map(toFile)) };
}

/** Sets each arm against the first. Undefined unless there are several. */
export async function compareArms(runs: StoredRun[], options?: CompareOptions): Promise<Arms | undefined> {
  const [base, ...candidates] = runs;
  if (!base || candidates.length === 0) return undefined;
  const comparisons = await Promise.all(candidates.map((candidate) => compareStored(base, candidate, options, false)));
  return joinArms(
    runs.map(({ report }) => summarizeRun(report)),
    comparisons,
  );
}

function readHarness({ folder, report }: StoredRun): StoredHarnessFile[] {
  return (report.harness?.files ?? []).map((stored) => ({ ...stored, content: readEvidence(folder, stored) }));
}
