import type { StoredFile } from '../../runner/schema/stored-file.ts';
import { listEvidence, locateEvidence } from '../../runner/store/evidence.ts';
import { href } from './links.ts';
import { downloadRoute, type OpenRun } from './run-source.ts';

/** The route and the place on disk of each file of evidence that a run names and has. */
export function listDownloads(run: OpenRun): Map<string, string> {
  const trials = Object.values(run.report.scenarios).flatMap((scenario) => scenario.trials);
  return new Map(
    [...(run.report.harness?.files ?? []), ...trials.flatMap(listEvidence)].flatMap((stored) => {
      const file = locateEvidence(run.folder, stored);
      return file ? [[downloadRoute(run, stored), file]] : [];
    }),
  );
}

/** Undefined when the file is missing, as beside a report that was copied alone. */
export function findDownload(run: OpenRun, stored: StoredFile | undefined): string | undefined {
  return stored && locateEvidence(run.folder, stored) && href(downloadRoute(run, stored));
}
