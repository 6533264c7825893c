import { listFindings } from '../schema/check-result.ts';
import { listTrials, type Report } from '../schema/report.ts';
import type { StoredFile } from '../schema/stored-file.ts';
import type { Trial } from '../schema/trial.ts';

/** Every mention of a file of evidence in a report. They are the report's own objects, for the caller to rename. */
export function listMentions(report: Report): StoredFile[] {
  return [...(report.harness?.files ?? []), ...listTrialsWithBase(report).flatMap(listTrialMentions)];
}

export function listTrialsWithBase(report: Report): Trial[] {
  return [...listTrials(report), ...listTrials({ scenarios: report.base ?? {} })];
}

export function listTrialMentions({ patch, transcript, answer, files = [], checks = [] }: Trial): StoredFile[] {
  const kept = checks.flatMap(listFindings).map(({ evidence }) => evidence.stored);
  return [patch, transcript, answer, ...files, ...kept].filter((stored) => stored !== undefined);
}
