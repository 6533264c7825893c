import { join } from 'node:path';
import { z } from 'zod';
import { decodeText, estimateTokens } from '../../runner/common/text.ts';
import { stampFolder } from '../../runner/disk/stamp.ts';
import { hasReport, packRecordSchema, snapshotSchema } from '../../runner/schema/packs/snapshot.ts';
import { packsFolder } from '../../runner/store/layout.ts';
import {
  listPackFolders,
  listVersions,
  readPackFile,
  readPackRecord,
  readSnapshot,
  tryReading,
} from '../../runner/store/packs.ts';
import { readRun } from '../../runner/store/runs.ts';
import { createFolderLoader, type FolderLoader } from '../data/collection/folder-loader.ts';
import { problemSchema } from '../data/collection/problem.ts';
import { describeRun, evidenceFileSchema, outlineSchema } from '../data/collection/run-entry.ts';

/** In characters. */
const MOST_WORDS = 50_000;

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
    cases: true,
    offer: true,
    plugins: true,
  })
  .extend({
    folder: z.string(),
    stamp: z.string(),
    state: snapshotSchema.shape.report.shape.state,
    agents: z.array(z.string()),
    skills: z.array(z.string()),
    commands: z.array(z.string()),
    scenarios: z.array(z.string()),
    /** What its descriptions add to every request. */
    tokens: z.number(),
    code: z.enum(['unasked', 'scripts', 'needs', 'none']),
    /** The distinct words of its prompts' descriptions and its README. */
    words: z.string(),
    outline: outlineSchema.optional(),
    evidence: z.array(evidenceFileSchema),
  });

export const packEntrySchema = z.object({
  stamp: z.string(),
  record: packRecordSchema.optional(),
  /** The readable ones, the highest first. */
  versions: z.array(versionSchema),
  problems: z.array(problemSchema),
});

export type VersionEntry = z.output<typeof versionSchema>;

/** An entry for each pack's folder. */
export function createPacksLoader(content: string): FolderLoader {
  return createFolderLoader('packs', [packsFolder(content)], () => listPackFolders(content), readPack);
}

function readPack(folder: string, stamp: string): z.input<typeof packEntrySchema> {
  const record = tryReading(() => readPackRecord(folder));
  const versions = record.value
    ? listVersions(folder).map((name) => tryReading(() => readVersion(join(folder, name))))
    : [];
  return {
    stamp,
    record: record.value,
    versions: versions.flatMap(({ value }) => value ?? []),
    problems: [record, ...versions].flatMap(({ problem }) => problem ?? []),
  };
}

function readVersion(folder: string): VersionEntry {
  const { snapshot, findings } = readSnapshot(folder);
  const { version, syncedAt, source, description, keywords, host, prompts, scenarios, report } = snapshot;
  const list = (wanted: string): string[] => prompts.flatMap(({ kind, id }) => (kind === wanted ? id : []));
  const readme = snapshot.files.find(({ path }) => path === snapshot.readme);
  const describe = (some: typeof prompts): string =>
    some.map(({ id, description: own = '' }) => `- ${id}: ${own}\n`).join('');
  const text = `${describe(prompts)} ${readme ? decodeText(readPackFile(folder, readme) ?? Buffer.alloc(0)) : ''}`;
  const isUnasked = snapshot.installScripts.length + (snapshot.programs?.length ?? 0) > 0;
  return {
    kind: snapshot.kind,
    cases: snapshot.cases,
    offer: snapshot.offer,
    plugins: snapshot.plugins,
    tokens: estimateTokens(describe(prompts.filter(({ kind, manual }) => kind !== 'style' && !manual))),
    code: isUnasked ? 'unasked' : snapshot.scripts?.length ? 'scripts' : snapshot.needs ? 'needs' : 'none',
    words: [...new Set(text.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu))].join(' ').slice(0, MOST_WORDS),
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
    ...(hasReport(snapshot) ? describeRun(readRun(folder), true) : { evidence: [] }),
  };
}
