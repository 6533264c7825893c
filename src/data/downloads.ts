import { isShared } from '../../runner/schema/packs/snapshot.ts';
import type { SiteListing } from '../../runner/schema/site.ts';
import type { StoredFile } from '../../runner/schema/stored-file.ts';
import { locatePackFile } from '../../runner/store/packs.ts';
import { getPacks, openSnapshot } from '../packs/packs.ts';
import { rawRoute } from '../packs/routes.ts';
import { href } from './links.ts';
import { downloadRoute, type OpenRun } from './run-source.ts';
import { getRuns } from './runs.ts';

/** Undefined when the file is missing, as beside a report that was copied alone. */
export function findDownload(run: OpenRun, stored: StoredFile | undefined): string | undefined {
  return stored && run.published.has(stored.file) ? href(downloadRoute(run, stored)) : undefined;
}

/** The evidence of every run that has trial pages, be it the project's or a pack's, and the files that packs share. */
export async function listAllDownloads(): Promise<SiteListing['downloads']> {
  const versions = (await getPacks()).packs.flatMap((pack) => pack.versions);
  const runs = [...(await getRuns()).runs.map(({ source }) => source), ...versions.flatMap(({ run }) => run ?? [])];
  const shared = new Map(
    versions.flatMap((version) =>
      openSnapshot(version)
        .snapshot.files.filter(isShared)
        .map((file) => [rawRoute(version, file), [version.folder, file]] as const),
    ),
  );
  return [
    ...runs.flatMap((run) =>
      run.evidence.map((stored) => ({ path: downloadRoute(run, stored), source: stored.source, stamp: run.stamp })),
    ),
    ...[...shared].flatMap(([path, [folder, file]]) => {
      const source = locatePackFile(folder, file);
      return source ? { path, source, stamp: file.sha256.slice(0, 8) } : [];
    }),
  ];
}
