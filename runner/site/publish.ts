import { constants, existsSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { copyFile, mkdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { z } from 'zod';
import { codeOf, error, InputError } from '../common/diagnostic.ts';
import { SITE_MANIFEST } from '../project/walk.ts';
import { replaceFile } from '../store/atomic.ts';
import { removeFile } from './files.ts';

const manifestSchema = z.object({
  formatVersion: z.literal(1),
  files: z.array(z.tuple([z.string().refine((path) => !/(^|\/)(\.\.|\.git)(\/|$)/.test(path)), z.string()])),
});

/** A file of the site. It is copied again when its `stamp` differs from the last build's. */
export interface SiteFile {
  source: string;
  stamp: string;
}

/** Refuses a folder that holds anything but a site of ours. A checkout that has only `.git` counts as empty. */
export function checkDestination(out: string): void {
  const stats = statSync(out, { throwIfNoEntry: false });
  if (!stats || (stats.isDirectory() && (readManifest(out) || readdirSync(out).every((name) => name === '.git'))))
    return;
  const fault = stats.isDirectory() ? 'holds files that Trialbook did not put there' : 'is not a folder';
  throw new InputError(
    error('foreign-output', `The site's destination ${fault}`, {
      at: { file: out },
      next: 'Give --out a folder that is new or empty.',
    }),
  );
}

/** Brings `out` up to date, touching only what changed. Files that someone else added, such as a CNAME, stay. */
export async function publish(files: Map<string, SiteFile>, out: string): Promise<void> {
  checkDestination(out);
  mkdirSync(out, { recursive: true });
  const before = readManifest(out) ?? new Map<string, string>();
  const changed = [...files].filter(([path, { stamp }]) => before.get(path) !== stamp || !existsSync(join(out, path)));
  // Claimed first, so that the next build cleans up after this one if it is cut short.
  writeManifest(out, new Map([...before, ...changed.map(([path]) => [path, ''] as const)]));
  for (const path of before.keys()) if (!files.has(path)) removeFile(out, path);
  await pLimit(8).map(
    Map.groupBy(changed, ([path]) => dirname(path)),
    async ([parent, group]) => {
      await mkdir(join(out, parent), { recursive: true });
      for (const [path, { source }] of group) await copyOver(source, join(out, path));
    },
  );
  writeManifest(out, new Map([...files].map(([path, { stamp }]) => [path, stamp])));
}

/** Never writes into an old copy, which may be read-only. A copy that cannot overwrite is also faster on ext4. */
async function copyOver(source: string, target: string): Promise<void> {
  const copy = (): Promise<void> => copyFile(source, target, constants.COPYFILE_EXCL);
  await copy().catch((thrown) => (codeOf(thrown) === 'EEXIST' ? rm(target).then(copy) : Promise.reject(thrown)));
}

function readManifest(out: string): Map<string, string> | undefined {
  try {
    return new Map(manifestSchema.parse(JSON.parse(readFileSync(join(out, SITE_MANIFEST), 'utf8'))).files);
  } catch {
    return undefined;
  }
}

function writeManifest(out: string, files: Map<string, string>): void {
  replaceFile(join(out, SITE_MANIFEST), JSON.stringify({ formatVersion: 1, files: [...files] }), false);
}
