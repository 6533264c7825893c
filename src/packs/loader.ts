import { basename, join } from 'node:path';
import type { Loader, LoaderContext } from 'astro/loaders';
import { z } from 'zod';
import type { Diagnostic } from '../../runner/common/diagnostic.ts';
import { hasReport, packRecordSchema, snapshotSchema } from '../../runner/schema/pack.ts';
import { packsFolder } from '../../runner/store/layout.ts';
import { listPackFolders, listVersions, readPackRecord, readSnapshot, tryReading } from '../../runner/store/packs.ts';
import { readRun } from '../../runner/store/runs.ts';
import { describeRun, evidenceSchema, outlineSchema } from '../data/collection/run-entry.ts';
import { watchFolders } from '../data/collection/runs-loader.ts';
import { stampFolder } from '../data/collection/stamp.ts';

/** What lists need of a snapshot. Its own pages read the rest when they render. */
const versionSchema = snapshotSchema
  .pick({
    kind: true,
    version: true,
    syncedAt: true,
    source: true,
    description: true,
    keywords: true,
    host: true,
    findings: true,
  })
  .extend({
    folder: z.string(),
    stamp: z.string(),
    state: snapshotSchema.shape.report.shape.state,
    agents: z.array(z.string()),
    skills: z.array(z.string()),
    commands: z.array(z.string()),
    scenarios: z.array(z.string()),
    outline: outlineSchema.optional(),
    evidence: z.array(evidenceSchema),
  });

export const packEntrySchema = z.object({
  stamp: z.string(),
  record: packRecordSchema.optional(),
  /** The readable ones, the highest first. */
  versions: z.array(versionSchema),
  problems: z.array(z.custom<Diagnostic>()),
});

export type VersionEntry = z.output<typeof versionSchema>;

/** An entry for each pack's folder, read again only when that has changed. */
export function createPacksLoader(content: string): Loader {
  return {
    name: 'packs',
    async load(context) {
      if (context.watcher) context.store.clear();
      await loadPacks(content, context);
      watchFolders(context, [packsFolder(content)], () => loadPacks(content, context));
    },
  };
}

async function loadPacks(content: string, { store, parseData }: LoaderContext): Promise<void> {
  const folders = new Map(listPackFolders(content).map((folder) => [basename(folder), folder]));
  for (const id of store.keys()) if (!folders.has(id)) store.delete(id);
  for (const [id, folder] of folders) {
    const stamp = stampFolder(folder);
    if (store.get(id)?.digest === stamp) continue;
    const record = tryReading(() => readPackRecord(folder));
    const versions = record.value
      ? listVersions(folder).map((name) => tryReading(() => readVersion(join(folder, name))))
      : [];
    const data = {
      stamp,
      record: record.value,
      versions: versions.flatMap(({ value }) => value ?? []),
      problems: [record, ...versions].flatMap(({ problem }) => problem ?? []),
    };
    store.set({ id, digest: stamp, data: await parseData({ id, data }) });
  }
}

function readVersion(folder: string): VersionEntry {
  const { snapshot, findings } = readSnapshot(folder);
  const { version, syncedAt, source, description, keywords, host, prompts, scenarios, report } = snapshot;
  const list = (wanted: string): string[] => prompts.flatMap(({ kind, id }) => (kind === wanted ? id : []));
  return {
    kind: snapshot.kind,
    version,
    syncedAt,
    source,
    description,
    keywords,
    host,
    findings,
    folder,
    stamp: stampFolder(folder),
    state: report.state,
    agents: list('agent'),
    skills: list('skill'),
    commands: list('command'),
    scenarios: scenarios.map(({ name }) => name),
    ...(hasReport(snapshot) ? describeRun(readRun(folder)) : { evidence: [] }),
  };
}
