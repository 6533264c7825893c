import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { codeOf, error, InputError } from '../common/diagnostic.ts';
import { ignoreFailure } from '../common/failures.ts';
import { inspect } from '../disk/disk.ts';
import { replaceFile, sweepDrafts } from '../disk/draft.ts';
import { SITE_MANIFEST } from '../project/walk.ts';
import { copyToNew } from '../sandbox/copy.ts';
import { removeFile } from './files.ts';

const manifestSchema = z.object({
  formatVersion: z.literal(1),
  files: z.array(z.tuple([z.string().refine((path) => !/(^|\/)(\.\.|\.git)(\/|$)/.test(path)), z.string()])),
});

/** Puts a file of the site in place: the bytes given, or a copy of the file at the path given. */
export type Put = (path: string, content: Uint8Array | string) => void;

/**
 * Refuses a folder that holds anything but a site of ours. A checkout that has only `.git` counts as empty.
 * Gives the stamps of its files, which is empty for one that has gone, or that a power cut has emptied.
 */
export function checkDestination(out: string): Map<string, string> {
  sweepDrafts(out);
  const stats = statSync(out, { throwIfNoEntry: false });
  const manifest = readManifest(out);
  if (manifest) return new Map(manifest.map(([path, stamp]) => [path, inspect(`${out}/${path}`)?.size ? stamp : '']));
  if (!stats || (stats.isDirectory() && readdirSync(out).every((name) => name === '.git'))) return new Map();
  const fault = stats.isDirectory() ? 'holds files that Trialbook did not put there' : 'is not a folder';
  throw new InputError(
    error('foreign-output', `The site's destination ${fault}`, {
      at: { file: out },
      next: 'Give --out a folder that is new or empty.',
    }),
  );
}

/**
 * Brings `out` up to date with `files`, which has a stamp for each path. `write` is asked only for the files whose stamp
 * differs from the last build's, in `before`. Files that someone else added, such as a CNAME, stay.
 */
export async function publish(
  files: Map<string, string>,
  out: string,
  before: Map<string, string>,
  write: (changed: string[], put: Put) => Promise<void>,
): Promise<void> {
  mkdirSync(out, { recursive: true });
  const changed = [...files.keys()].filter((path) => before.get(path) !== files.get(path));
  // Claimed first, so that the next build cleans up after this one if it is cut short.
  writeManifest(out, new Map([...before, ...changed.map((path) => [path, ''] as const)]));
  for (const path of before.keys()) if (!files.has(path)) removeFile(out, path);
  let parent = out;
  await write(changed, (path, content) => {
    const target = join(out, path);
    if (dirname(target) !== parent) mkdirSync(dirname(target), { recursive: true });
    parent = dirname(target);
    writeAnew(target, content);
  });
  writeManifest(out, files);
}

/** Never writes into an old copy, which may be read-only. */
function writeAnew(target: string, content: Uint8Array | string): void {
  try {
    if (typeof content === 'string') copyToNew(content, target);
    else writeFileSync(target, content, { flag: 'wx' });
  } catch (thrown) {
    if (codeOf(thrown) !== 'EEXIST') throw thrown;
    rmSync(target);
    writeAnew(target, content);
  }
}

function readManifest(out: string): [path: string, stamp: string][] | undefined {
  return ignoreFailure(() => manifestSchema.parse(JSON.parse(readFileSync(join(out, SITE_MANIFEST), 'utf8'))).files);
}

function writeManifest(out: string, files: Map<string, string>): void {
  replaceFile(join(out, SITE_MANIFEST), JSON.stringify({ formatVersion: 1, files: [...files] }), false);
}
