import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { holds } from '../disk/disk.ts';
import { changeFiles, withDraft } from '../disk/draft.ts';
import type { Audit, PackRecord, Snapshot } from '../schema/pack.ts';
import { formatJson } from './format-json.ts';
import { AUDIT_FILE, RECORD_FILE, readSnapshot, SNAPSHOT_FILE, tryReading } from './packs.ts';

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
    ...files,
    [...KEEP_BYTES],
    [SNAPSHOT_FILE, formatJson({ ...snapshot, syncedAt: same?.snapshot.syncedAt ?? snapshot.syncedAt })],
  ]);
  if ([...wanted].every(([path, content]) => holds(join(folder, path), content))) return 'unchanged';
  if (same?.audit) wanted.set(AUDIT_FILE, formatJson(same.audit));
  const existed = existsSync(folder);
  await withDraft(dirname(pack), async (draft) =>
    draft.commit([{ path: relative(dirname(pack), folder), staged: await draft.stageFolder(wanted) }]),
  );
  return existed ? 'updated' : 'added';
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
