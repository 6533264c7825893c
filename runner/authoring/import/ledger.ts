import { join } from 'node:path';
import { z } from 'zod';
import { throwIfErrors } from '../../common/diagnostic.ts';
import { LIMITS } from '../../common/limits.ts';
import { compareText } from '../../common/text.ts';
import { findLink, inspect } from '../../disk/disk.ts';
import { readDocument } from '../../document/document.ts';
import { checkNode } from '../../document/problems.ts';
import { readBoundedFile } from '../../document/read-file.ts';
import { fingerprintFiles } from '../../harness/fingerprints.ts';

const ledgerSchema = z.object({
  formatVersion: z.literal(1),
  files: z.record(z.string(), z.object({ source: z.string(), fingerprint: z.string() })),
});

/** What earlier imports wrote, which is how a user's edit is told from a change in the source. */
export class Ledger {
  readonly #root: string;
  readonly #path: string;
  readonly #files: Map<string, { source: string; fingerprint: string }>;
  /** The files by the source that they had when this import began. */
  readonly #earlier: Map<string, [string, unknown][]>;
  readonly #seen = new Set<string>();

  constructor(root: string, path: string) {
    this.#root = root;
    this.#path = path;
    const checked =
      inspect(join(root, path)) && checkNode(ledgerSchema, readDocument(join(root, path)), 'invalid-import-record');
    throwIfErrors(checked?.diagnostics ?? []);
    this.#files = new Map(Object.entries(checked?.data?.files ?? {}));
    this.#earlier = Map.groupBy(this.#files, ([, { source }]) => source);
  }

  findSource(path: string): string | undefined {
    return this.#files.get(path)?.source;
  }

  /** What must happen to the file for it to have this content. A change of layout or line ends is no edit. */
  record(path: string, content: string | Buffer, source: string): 'created' | 'updated' | 'unchanged' | 'kept' {
    const measure = (bytes: Buffer): string => fingerprintFiles([{ path, content: bytes, executable: false }]);
    const file = join(this.#root, path);
    const [stats, wanted] = [inspect(file), measure(Buffer.from(content))];
    const present = stats?.isFile() ? measure(readBoundedFile(file, LIMITS.harnessBytes, 'not-imported')) : undefined;
    this.#seen.add(path);
    const isOurs = present !== undefined && [wanted, this.#files.get(path)?.fingerprint].includes(present);
    if (findLink(this.#root, path) || (stats && !isOurs)) return 'kept';
    this.#files.set(path, { source, fingerprint: wanted });
    return !stats ? 'created' : present === wanted ? 'unchanged' : 'updated';
  }

  /** The scenarios that this source gave before, and has not given now. */
  listStale(source: string): string[] {
    return (this.#earlier.get(source) ?? []).flatMap(([path]) =>
      !this.#seen.has(path) && /\.eval\.jsonc?$/.test(path) && inspect(join(this.#root, path)) ? path : [],
    );
  }

  format(): [path: string, content: string] {
    const files = Object.fromEntries([...this.#files].sort(([a], [b]) => compareText(a, b)));
    return [this.#path, `${JSON.stringify({ formatVersion: 1, files }, null, 2)}\n`];
  }
}
