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
  requireRule([base, candidate], options?.rule);
  const comparison = compareRuns(summarizeRun(base.report), summarizeRun(candidate.report), { ...options, isWhole });
  if (options?.rule !== undefined && comparison.rule !== options.rule) {
    const message = `These runs chose their trials to settle ${comparison.rule === null ? 'the whole suite' : `"${comparison.rule}"`}, so they cannot answer for "${options.rule}".`;
    throw new InputError(error('invalid-options', message, { next: 'Leave out --rule, or run eval again with it.' }));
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

function requireRule(runs: StoredRun[], rule: string | undefined): void {
  for (const { report } of rule === undefined ? [] : runs) {
    const known = Object.values(report.scenarios).flatMap(({ checks = [] }) =>
      checks.flatMap(({ name }) => name ?? []),
    );
    if (known.includes(rule ?? '')) continue;
    const next = suggest(rule ?? '', [...new Set(known)]) ?? 'Give the check that name, and regrade the run.';
    throw new InputError(error('unknown-rule', `Run ${report.runId} has no rule named "${rule}".`, { next }));
  }
}

function readHarness({ folder, report }: StoredRun): StoredHarnessFile[] {
  return (report.harness?.files ?? []).map((stored) => ({ ...stored, content: readEvidence(folder, stored) }));
}
