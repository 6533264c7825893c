import { join } from 'node:path';
import { collectErrors } from '../../common/collect-errors.ts';
import { error, InputError } from '../../common/diagnostic.ts';
import { LIMITS } from '../../common/limits.ts';
import { compareText, decodeText } from '../../common/text.ts';
import { findLink, inspect } from '../../disk/disk.ts';
import { readDocument } from '../../document/document.ts';
import { toPlain } from '../../document/json-node.ts';
import { checkNode } from '../../document/problems.ts';
import { readBoundedFile } from '../../document/read-file.ts';
import { fingerprint, sha256 } from '../../schema/fingerprint.ts';
import type { NativeHost } from '../hosts.ts';
import { type BuildRecord, buildRecordSchema, type ManifestEntry, manifestSchema } from './manifest-schema.ts';

export const manifestPath = (host: NativeHost): string => `.atlante/${host}-native.json`;
export const recordPath = (host: NativeHost): string => `.atlante/${host}-trialbook.json`;

/** The files that the last build owns, whichever tool ran it. Undefined when there was none. */
export function readManifest(root: string, host: NativeHost, code: string): ManifestEntry[] | undefined {
  const file = join(root, manifestPath(host));
  if (!inspect(file)) return undefined;
  const document = readDocument(file, { unreadable: code, syntax: code });
  const schema = manifestSchema.extend({ format: manifestSchema.shape.format.extract([`atlante-${host}-native`]) });
  const { data, diagnostics } = checkNode(schema, document, code);
  if (data) return data.files;
  const next = 'Delete the manifest and the files that it lists, then run: trialbook build';
  throw new InputError(diagnostics.map((diagnostic) => ({ ...diagnostic, next })));
}

export function formatManifest(host: NativeHost, entries: ManifestEntry[]): Buffer {
  const files = entries.toSorted((a, b) => compareText(a.path, b.path));
  return formatJson({ format: `atlante-${host}-native`, version: 1, files });
}

export function formatRecord(entries: ManifestEntry[], sources: string): Buffer {
  return formatJson({ formatVersion: 1, manifest: hashEntries(entries), sources } satisfies BuildRecord);
}

/** The sources that Trialbook built these entries from. Undefined if another tool, or another format, wrote them. */
export function readBuiltSources(root: string, host: NativeHost, entries: ManifestEntry[]): string | undefined {
  const document = collectErrors([], () => readDocument(join(root, recordPath(host))));
  const record = document && buildRecordSchema.safeParse(toPlain(document)).data;
  return record?.manifest === hashEntries(entries) ? record.sources : undefined;
}

/** The content of a file at a path that a build may own; undefined when there is none. No link is followed. */
export function readOwned(root: string, path: string, code: string): Buffer | undefined {
  const link = findLink(root, path);
  if (link) {
    const details = { at: { file: join(root, link) }, next: 'Replace it with a regular file or folder.' };
    throw new InputError(error(code, `${link} is a symbolic link, and the build does not follow links.`, details));
  }
  return inspect(join(root, path)) && readBoundedFile(join(root, path), LIMITS.harnessBytes, code);
}

/** A checkout that turned the line ends into CRLF is no edit. */
export function matchesEntry(content: Buffer, entry: ManifestEntry): boolean {
  return sha256(content) === entry.sha256 || sha256(decodeText(content)) === entry.sha256;
}

function hashEntries(entries: ManifestEntry[]): string {
  return fingerprint(Object.fromEntries(entries.map((entry) => [entry.path, entry.sha256])));
}

function formatJson(value: unknown): Buffer {
  return Buffer.from(`${JSON.stringify(value, null, 2)}\n`);
}
