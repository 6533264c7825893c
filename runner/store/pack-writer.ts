import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Audit, PackRecord, Snapshot } from '../schema/pack.ts';
import { createFolder, formatJson, replaceFile } from './atomic.ts';
import { AUDIT_FILE, RECORD_FILE, readSnapshot, SNAPSHOT_FILE, tryReading } from './packs.ts';

/** A checkout that converted line ends would break every patch and hash. */
export const KEEP_BYTES = ['.gitattributes', '* -text\n'] as const;

export type Outcome = 'added' | 'updated' | 'unchanged';

/**
 * Stores a version in its pack's folder. `files` are by path from the version's folder. The same content keeps its date
 * and its audit, and if nothing differs nothing is written.
 */
export async function writeSnapshot(
  pack: string,
  snapshot: Snapshot,
  files: Map<string, string | Buffer>,
): Promise<Outcome> {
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
  await replaceFolder(folder, wanted);
  return existed ? 'updated' : 'added';
}

export function writePackRecord(pack: string, { formatVersion, name, origin, version, stale }: PackRecord): void {
  const file = join(pack, RECORD_FILE);
  const content = formatJson({ formatVersion, name, origin, version, stale });
  if (!holds(file, content)) replaceFile(file, content);
}

export function writeAudit(folder: string, audit: Audit): void {
  replaceFile(join(folder, AUDIT_FILE), formatJson(audit));
}

/** The old folder goes only once the new one is whole. */
export async function replaceFolder(folder: string, files: Map<string, string | Buffer>): Promise<void> {
  const aside = (role: string): string => join(dirname(folder), `.${basename(folder)}.${process.pid}.${role}.draft`);
  mkdirSync(dirname(folder), { recursive: true });
  await createFolder(aside('new'), files);
  if (existsSync(folder)) renameSync(folder, aside('old'));
  renameSync(aside('new'), folder);
  rmSync(aside('old'), { recursive: true, force: true });
}

function holds(file: string, content: string | Buffer): boolean {
  try {
    return readFileSync(file).equals(Buffer.from(content));
  } catch {
    return false;
  }
}
