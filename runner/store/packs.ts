import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import semver from 'semver';
import { type Diagnostic, error, InputError } from '../common/diagnostic.ts';
import { decodeText } from '../common/text.ts';
import {
  type Audit,
  auditSchema,
  type Findings,
  isShared,
  PACK_FORMAT,
  type PackFile,
  type PackRecord,
  packRecordSchema,
  SHARING_FORMAT,
  type Snapshot,
  snapshotSchema,
} from '../schema/packs/snapshot.ts';
import { locateEvidence } from './evidence.ts';
import { listNames, packsFolder } from './layout.ts';
import { readStored } from './read-json.ts';

export const RECORD_FILE = 'pack.json';
export const SNAPSHOT_FILE = 'snapshot.json';
export const AUDIT_FILE = 'audit.json';

export interface StoredSnapshot {
  /** Absolute. */
  folder: string;
  snapshot: Snapshot;
  audit?: Audit;
  /** The snapshot's, with the audit's if there was one. */
  findings: Findings;
}

/** `@acme/review` lies in `@acme+review`. No name has a plus of its own. */
export function packFolder(content: string, name: string): string {
  return join(packsFolder(content), name.replace('/', '+'));
}

export function listPackFolders(content: string): string[] {
  return listNames(packsFolder(content))
    .sort()
    .map((name) => join(packsFolder(content), name))
    .filter((folder) => existsSync(join(folder, RECORD_FILE)));
}

export function readPackRecord(folder: string): PackRecord {
  const file = join(folder, RECORD_FILE);
  const record = readStored(file, packRecordSchema, PACK_FORMAT);
  if (record.name.replace('/', '+') !== basename(folder)) refuseMisplaced(file, record.name);
  return record;
}

/** The stored versions of a pack, the highest first. */
export function listVersions(folder: string): string[] {
  return semver.rsort(listNames(folder).filter((name) => semver.valid(name) === name));
}

export function readSnapshot(folder: string): StoredSnapshot {
  const file = join(folder, SNAPSHOT_FILE);
  const snapshot = readStored(file, snapshotSchema, SHARING_FORMAT);
  if (snapshot.version !== basename(folder)) refuseMisplaced(file, snapshot.version);
  const stored = tryReading(() => readStored(join(folder, AUDIT_FILE), auditSchema, PACK_FORMAT)).value;
  const audit = stored?.digest === snapshot.digest ? stored : undefined;
  const findings = { ...snapshot.findings, ...(audit && { reproduced: audit.reproduced }) };
  return { folder, snapshot, audit, findings };
}

/** Undefined when the stored copy is gone. `folder` is a version's. */
export function locatePackFile(folder: string, { file, bytes }: PackFile): string | undefined {
  const [root, path] = isShared({ file }) ? [join(folder, dirname(file)), basename(file)] : [folder, file];
  return locateEvidence(root, { file: path, bytes, state: 'whole' });
}

export function readPackFile(folder: string, file: PackFile): Buffer | undefined {
  const path = locatePackFile(folder, file);
  return path === undefined ? undefined : readFileSync(path);
}

/** Undefined if it could not be rendered. */
export function readPromptText(
  { folder, snapshot }: StoredSnapshot,
  { path, text }: Snapshot['prompts'][number],
): string | undefined {
  const file = text === undefined && snapshot.files.find((one) => one.path === path);
  const content = file && readPackFile(folder, file);
  return content ? decodeText(content) : text;
}

/** For callers that go on without a damaged file. */
export function tryReading<Value>(read: () => Value): { value?: Value; problem?: Diagnostic } {
  try {
    return { value: read() };
  } catch (thrown) {
    if (thrown instanceof InputError) return { problem: thrown.diagnostics[0] };
    throw thrown;
  }
}

function refuseMisplaced(file: string, owner: string): never {
  const next = 'Remove its folder, and run: trialbook packs sync';
  throw new InputError(
    error('invalid-pack', `The file belongs to ${owner}, not in this folder`, { at: { file }, next }),
  );
}
