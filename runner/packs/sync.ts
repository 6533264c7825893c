import { existsSync } from 'node:fs';
import { join } from 'node:path';
import semver from 'semver';
import { codeOf, type Diagnostic, error, InputError, messageOf } from '../common/diagnostic.ts';
import { ignoreFailure } from '../common/failures.ts';
import type { Project } from '../project/types.ts';
import { Workspace } from '../sandbox/workspace.ts';
import { PACK_FORMAT } from '../schema/packs/snapshot.ts';
import type { Report } from '../schema/report.ts';
import { type SnapshotChange, sweepSharedFiles, writePackRecord, writeSnapshot } from '../store/pack-writer.ts';
import { packFolder, RECORD_FILE, readPackRecord, readSnapshot, type StoredSnapshot } from '../store/packs.ts';
import { hideCredentials, PackFailure } from './failure.ts';
import type { Fetched } from './fetch/context.ts';
import { fetchPack } from './fetch/fetch.ts';
import { checkClaim, markStale, type Progress } from './history.ts';
import { PACK_LIMITS, type PackLimits } from './limits.ts';
import { splitMarketplace } from './marketplace.ts';
import { examinePack } from './snapshot.ts';
import { identifyOrigin, parseSource } from './source.ts';

export interface Synced extends StoredSnapshot {
  outcome: SnapshotChange;
  report?: Report;
  warnings: Diagnostic[];
}

export interface SyncOptions {
  signal: AbortSignal;
  limits?: PackLimits;
  /** Of an unpacked pack, in other tools' formats. */
  countCases?(folder: string): number;
  /** `entry` is as written, without its credentials. */
  onStart(entry: string, index: number): void;
  onSynced(synced: Synced): void;
  onProblem(problem: Diagnostic): void;
}

/** Snapshots each entry of `packs`, and marks as stale what was stored earlier and could not be renewed. */
export async function syncPacks(project: Project, options: SyncOptions): Promise<{ synced: number; failed: number }> {
  // An entry that cannot be parsed is reported in its turn.
  const origins = project.packs.map(({ source }) =>
    ignoreFailure(() => identifyOrigin(parseSource(source, project.root), project.root)),
  );
  const progress: Progress = { listed: new Set(origins), failures: new Map(), stored: [] };
  let failed = 0;
  for (const [index, { source, at }] of project.packs.entries()) {
    const entry = hideCredentials(source);
    const report = (subject: string, thrown: unknown, key = origins[index]): undefined => {
      options.signal.throwIfAborted();
      const { code, message, detail, next } = explain(thrown);
      failed++;
      progress.failures.set(key, message);
      options.onProblem(
        error(code, `${subject} was not synced. ${message}${detail ? `\n${detail}` : ''}`, { at, next }),
      );
    };
    options.onStart(entry, index);
    for (const part of await fetchParts(project, source, options).catch((thrown) => report(entry, thrown) ?? [])) {
      const subject = part.offer?.pack ? `The plugin ${part.offer.plugin} of ${entry}` : entry;
      await storePart(project, part, origins[index] ?? '', progress, options).then(options.onSynced, (thrown) =>
        report(subject, thrown, part.offer?.pack),
      );
      options.signal.throwIfAborted();
    }
  }
  for (const problem of markStale(project, progress)) options.onProblem(problem);
  sweepSharedFiles(project.content);
  return { synced: progress.stored.length, failed };
}

async function fetchParts(
  project: Project,
  entry: string,
  { signal, limits = PACK_LIMITS }: SyncOptions,
): Promise<Fetched[]> {
  const source = parseSource(entry, project.root);
  const workspace = new Workspace(project.root);
  try {
    return splitMarketplace(await fetchPack(source, { project, workspace, limits, signal }));
  } finally {
    workspace.close();
  }
}

async function storePart(
  project: Project,
  fetched: Fetched,
  origin: string,
  progress: Progress,
  options: SyncOptions,
): Promise<Synced> {
  const workspace = new Workspace(project.root);
  try {
    const { snapshot, report, files } = await examinePack(fetched, workspace.createFolder(), options.countCases);
    const { name, version } = snapshot;
    const pack = packFolder(project.content, name);
    const record = existsSync(join(pack, RECORD_FILE)) ? readPackRecord(pack) : undefined;
    const warnings = checkClaim(
      pack,
      snapshot,
      record && record.origin !== origin ? record.origin : undefined,
      progress,
    );
    const outcome = await writeSnapshot(pack, snapshot, files);
    progress.stored.push(snapshot);
    // Entries may list several versions of one pack. If one of those fails, the pack must not fall back to an older.
    const versions = progress.stored.filter((other) => other.name === name).map((other) => other.version);
    const current = record?.origin === origin ? record.version : semver.rsort(versions)[0];
    writePackRecord(pack, { ...record, formatVersion: PACK_FORMAT, name, origin, version: current ?? version });
    return { ...readSnapshot(join(pack, version)), outcome, report, warnings };
  } finally {
    workspace.close();
  }
}

/** Whatever one pack does, the others go on. */
function explain(thrown: unknown): PackFailure {
  if (thrown instanceof PackFailure) return thrown;
  const [problem] = thrown instanceof InputError ? thrown.diagnostics : [];
  if (problem?.at) {
    const detail = `${problem.at.file}: ${problem.message}`;
    return new PackFailure('invalid-pack', 'Its stored snapshot cannot be read.', problem.next ?? '', detail);
  }
  const message = `It could not be read or stored${codeOf(thrown) ? ` (${codeOf(thrown)})` : ''}.`;
  return new PackFailure(
    'pack-unreadable',
    message,
    'Check the pack, the permissions and the disk.',
    messageOf(thrown),
  );
}
