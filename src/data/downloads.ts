import type { SiteListing } from '../../runner/schema/site.ts';
import type { StoredFile } from '../../runner/schema/stored-file.ts';
import { locateEvidence } from '../../runner/store/evidence.ts';
import { getPacks } from '../packs/packs.ts';
import { href } from './links.ts';
import { downloadRoute, type OpenRun } from './run-source.ts';
import { getRuns } from './runs.ts';

/** Undefined when the file is missing, as beside a report that was copied alone. */
export function findDownload(run: OpenRun, stored: StoredFile | undefined): string | undefined {
  return stored && locateEvidence(run.folder, stored) && href(downloadRoute(run, stored));
}

/** The evidence of every run that has trial pages, be it the project's or a pack's. */
export async function listAllDownloads(): Promise<SiteListing['downloads']> {
  const reports = (await getPacks()).packs.flatMap(({ versions }) => versions.flatMap(({ run }) => run ?? []));
  return [...(await getRuns()).runs.map(({ source }) => source), ...reports].flatMap((run) =>
    run.evidence.map((stored) => ({ path: downloadRoute(run, stored), source: stored.source, stamp: run.stamp })),
  );
}
