import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findPathFault, normalizePath } from '../common/safe-path.ts';
import { clip, compareText } from '../common/text.ts';
import { formatBytes, formatList, plural } from '../common/units.ts';
import { listPrefixes } from '../disk/disk.ts';
import type { FileContent } from '../schema/files.ts';
import { refuseExcess } from './failure.ts';
import type { PackLimits } from './limits.ts';

const LONGEST_PATH = 800;

/** A pack's files on their way in. Only plain files with plain paths are kept, and only up to the limits. */
export class Contents {
  readonly #limits: PackLimits;
  readonly #files = new Map<string, FileContent>();
  readonly #leftOut = new Map<string, string[]>();
  #entries = 0;
  #bytes = 0;

  constructor(limits: PackLimits) {
    this.#limits = limits;
  }

  /** Counts an entry before its content is read. */
  reserve(bytes: number): void {
    const { files, unpackedBytes } = this.#limits;
    this.#bytes += bytes;
    if (++this.#entries > files) throw refuseExcess(plural(files, 'file'));
    if (this.#bytes > unpackedBytes) throw refuseExcess(`${formatBytes(unpackedBytes)} when unpacked`);
  }

  /** Of two entries with one path the later counts, as it does for npm. */
  add(file: FileContent): void {
    const path = normalizePath(file.path);
    if (isPlain(file.path)) this.#files.set(path, { ...file, path });
    else this.leaveOut(file.path, 'an unsafe path');
  }

  leaveOut(path: string, reason: string): void {
    this.#leftOut.set(reason, [...(this.#leftOut.get(reason) ?? []), JSON.stringify(clip(path, 100))]);
  }

  finish(): { files: FileContent[]; notes: string[] } {
    const folders = new Set([...this.#files.keys()].flatMap((path) => listPrefixes(path).slice(0, -1)));
    for (const path of folders) if (this.#files.delete(path)) this.leaveOut(path, 'the name of a folder');
    return {
      files: [...this.#files.values()].sort((a, b) => compareText(a.path, b.path)),
      notes: [...this.#leftOut].map(([reason, paths]) => `Left out for ${reason}: ${formatList(paths, 5)}.`),
    };
  }
}

/** Writes a pack into an empty folder. It fails where two names are one to the file system. */
export function unpack(files: FileContent[], folder: string): void {
  for (const { path, content, executable } of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content, { flag: 'wx', mode: executable ? 0o755 : 0o644 });
  }
}

function isPlain(path: string): boolean {
  const fits =
    Buffer.byteLength(path) <= LONGEST_PATH && path.split('/').every((name) => Buffer.byteLength(name) < 256);
  return (
    fits &&
    !/[\\\p{Cc}]/u.test(path) &&
    path.isWellFormed() &&
    !findPathFault(normalizePath(path).toLowerCase()) &&
    !findPathFault(path)
  );
}
