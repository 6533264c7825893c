import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { type EntryData, Parser } from 'tar';
import { codeOf, messageOf } from '../../common/diagnostic.ts';
import { formatBytes } from '../../common/units.ts';
import type { FileContent } from '../../schema/files.ts';
import { Contents } from '../contents.ts';
import { PackFailure, refuseExcess } from '../failure.ts';
import type { PackLimits } from '../limits.ts';
import type { Fetched } from './context.ts';

const FILE_TYPES = ['File', 'OldFile', 'ContiguousFile'];

/** Room for the headers and padding of one entry. */
const ENTRY_BYTES = 4096;

/** Reads a tarball in memory, so that no name or link in it ever reaches the disk unchecked. */
export async function readTarball(
  tarball: Uint8Array,
  limits: PackLimits,
  expected?: string,
): Promise<Omit<Fetched, 'source'> & { integrity: string }> {
  const integrity = `sha512-${createHash('sha512').update(tarball).digest('base64')}`;
  if (expected !== undefined && expected !== integrity) throw refuseIntegrity(`It has ${integrity}.`);
  const contents = new Contents(limits);
  try {
    readEntries(isGzip(tarball) ? await inflate(tarball, limits) : tarball, contents);
  } catch (thrown) {
    if (thrown instanceof PackFailure) throw thrown;
    throw new PackFailure(
      'invalid-pack',
      'It is not a readable tarball.',
      'Make it again with npm pack.',
      messageOf(thrown),
    );
  }
  return { ...contents.finish(), integrity };
}

export function refuseIntegrity(detail?: string): PackFailure {
  const next = 'Do not trust this copy. Find out why it differs, then sync again.';
  return new PackFailure('pack-integrity', 'Its tarball does not have the expected hash.', next, detail);
}

function isGzip(bytes: Uint8Array): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

async function inflate(tarball: Uint8Array, { unpackedBytes, files }: PackLimits): Promise<Buffer> {
  return promisify(gunzip)(tarball, { maxOutputLength: unpackedBytes + files * ENTRY_BYTES }).catch((thrown) => {
    throw codeOf(thrown) === 'ERR_BUFFER_TOO_LARGE'
      ? refuseExcess(`${formatBytes(unpackedBytes)} when unpacked`)
      : thrown;
  });
}

function readEntries(archive: Uint8Array, contents: Contents): void {
  const parser = new Parser({ strict: true });
  parser.push(archive);
  parser.end();
  let file: Omit<FileContent, 'content'> | undefined;
  let chunks: Uint8Array[] = [];
  for (let event = parser.next(); event; event = parser.next()) {
    if (event.type === 'entry') [file, chunks] = [admit(event.entry, contents), []];
    else if (event.type === 'body') chunks.push(event.data);
    else if (event.type === 'entryEnd' && file) contents.add({ ...file, content: Buffer.concat(chunks) });
  }
}

function admit(entry: EntryData, contents: Contents): Omit<FileContent, 'content'> | undefined {
  if (entry.type === 'Directory') return undefined;
  contents.reserve(entry.size);
  // npm drops the first folder, whatever it is called.
  const path = entry.path.replace(/^(?!\.\.\/)[^/]+\//, '');
  const isFile = FILE_TYPES.includes(entry.type);
  if (isFile && path !== entry.path) return { path, executable: ((entry.mode ?? 0) & 0o100) !== 0 };
  contents.leaveOut(path, isFile ? 'an unsafe path' : 'being a link or a device');
  return undefined;
}
