import { existsSync, rmSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { holds } from '../disk/disk.ts';
import { changeFiles, withDraft } from '../disk/draft.ts';
import { type Audit, isShared, type PackRecord, SHARED_FOLDER, type Snapshot } from '../schema/packs/snapshot.ts';
import { formatJson } from './format-json.ts';
import { listNames, packsFolder } from './layout.ts';
import { AUDIT_FILE, listVersions, RECORD_FILE, readSnapshot, SNAPSHOT_FILE, tryReading } from './packs.ts';

/** A checkout that converted line ends would break every patch and hash. */
export const KEEP_BYTES = ['.gitattributes', '* -text\n'] as const;

export type SnapshotChange = 'added' | 'updated' | 'unchanged';

/**
 * Stores a version in its pack's folder. `files` are by path from the version's folder. The same content keeps its date
 * and its audit, and if nothing differs nothing is written.
 */
export async function writeSnapshot(
  pack: string,
  snapshot: Snapshot,
  files: Map<string, string | Buffer>,
): Promise<SnapshotChange> {
  const folder = join(pack, snapshot.version);
  const earlier = tryReading(() => readSnapshot(folder)).value;
  const same = earlier?.snapshot.digest === snapshot.digest ? earlier : undefined;
  const wanted = new Map<string, string | Buffer>([
    ...[...files].filter(([file]) => !isShared({ file })),
    [...KEEP_BYTES],
    [SNAPSHOT_FILE, formatJson({ ...snapshot, syncedAt: same?.snapshot.syncedAt ?? snapshot.syncedAt })],
  ]);
  const isRepaired = addSharedFiles(
    folder,
    [...files].filter(([file]) => isShared({ file })),
  );
  if ([...wanted].every(([path, content]) => holds(join(folder, path), content)))
    return isRepaired ? 'updated' : 'unchanged';
  if (same?.audit) wanted.set(AUDIT_FILE, formatJson(same.audit));
  const existed = existsSync(folder);
  await withDraft(dirname(pack), async (draft) =>
    draft.commit([{ path: relative(dirname(pack), folder), staged: await draft.stageFolder(wanted) }]),
  );
  return existed ? 'updated' : 'added';
}

/** They come first, so that no snapshot names a file that is not there. False if all were. */
function addSharedFiles(folder: string, files: [string, string | Buffer][]): boolean {
  const packs = join(folder, '../..');
  const named = files.map(([file, content]) => ({ path: relative(packs, join(folder, file)), content }));
  const attributes = { path: join(SHARED_FOLDER, KEEP_BYTES[0]), content: KEEP_BYTES[1] };
  const missing = (files.length > 0 ? [attributes, ...named] : []).filter(
    ({ path, content }) => !holds(join(packs, path), content),
  );
  if (missing.length > 0) changeFiles(packs, missing);
  return missing.length > 0;
}

/** Removes the shared files that no snapshot names. While one cannot be read, they all stay. */
export function sweepSharedFiles(content: string): void {
  const packs = packsFolder(content);
  const folders = listNames(packs).flatMap((name) =>
    listVersions(join(packs, name)).map((version) => join(packs, name, version)),
  );
  const used = new Set<string>();
  for (const folder of folders) {
    const { value } = tryReading(() => readSnapshot(folder));
    if (!value) return;
    for (const { file } of value.snapshot.files) used.add(basename(file));
  }
  for (const name of listNames(join(packs, SHARED_FOLDER)))
    if (!used.has(name)) rmSync(join(packs, SHARED_FOLDER, name), { force: true });
}

export function writePackRecord(pack: string, { formatVersion, name, origin, version, stale }: PackRecord): void {
  const file = join(pack, RECORD_FILE);
  const content = formatJson({ formatVersion, name, origin, version, stale });
  if (!holds(file, content)) replaceInPack(pack, file, content);
}

/** `folder` is a version's. */
export function writeAudit(folder: string, audit: Audit): void {
  replaceInPack(dirname(folder), join(folder, AUDIT_FILE), formatJson(audit));
}

/** All drafts lie beside the packs, so that the sweep need not look into each. */
function replaceInPack(pack: string, file: string, content: string): void {
  changeFiles(dirname(pack), [{ path: relative(dirname(pack), file), content }], true);
}
