import { listFindings } from '../schema/check-result.ts';
import { listTrials, type Report } from '../schema/report.ts';
import type { StoredFile } from '../schema/stored-file.ts';

/** Every mention of a file of evidence in a report. They are the report's own objects, for the caller to rename. */
export function listMentions(report: Report): StoredFile[] {
  const trials = listTrials(report);
  const mentions = trials.flatMap(({ patch, transcript, answer, files = [], checks = [] }) => [
    ...[patch, transcript, answer, ...files],
    ...checks.flatMap(listFindings).map(({ evidence }) => evidence.stored),
  ]);
  return [...(report.harness?.files ?? []), ...mentions].filter((stored) => stored !== undefined);
}
