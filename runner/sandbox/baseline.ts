import { existsSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readStart } from '../process/open-file.ts';
import { sha256 } from '../schema/fingerprint.ts';
import type { Entry, Tree } from '../schema/tree.ts';
import { copyToNew } from './copy.ts';
import { readHead } from './repository.ts';
import { fingerprintTree, scanFolder } from './scan.ts';

/** A sandbox as the agent found it, kept where the agent's git commands have no effect. */
export interface Baseline {
  tree: Tree;
  fingerprint: string;
  head: string;
  /** A file's content or a link's target; undefined if the copy is lost. */
  read(path: string): Buffer | undefined;
}

/** The baseline of every copy of a folder that is never changed. */
export function readBaseline(folder: string): Baseline {
  const { tree } = scanFolder(folder);
  const read = (path: string): Buffer | undefined => readContent(join(folder, path), tree.get(path));
  return { tree, fingerprint: fingerprintTree(tree), head: readHead(folder), read };
}

/** The baseline of a sandbox after setup. What setup made goes into `blobs` by hash, so a run copies it only once. */
export function saveBaseline(sandbox: string, before: Baseline, blobs: string): Baseline {
  const after = readBaseline(sandbox);
  const isNew = (path: string): boolean => before.tree.get(path)?.hash !== after.tree.get(path)?.hash;
  for (const [path, { kind, hash }] of after.tree) {
    if (hash === null || !isNew(path) || existsSync(join(blobs, hash))) continue;
    if (kind === 'file') copyToNew(join(sandbox, path), join(blobs, hash));
    else writeFileSync(join(blobs, hash), readlinkSync(join(sandbox, path), 'buffer'));
  }
  const read = (path: string): Buffer | undefined => {
    const entry = after.tree.get(path);
    return isNew(path)
      ? entry && readContent(join(blobs, entry.hash ?? ''), { ...entry, kind: 'file' })
      : before.read(path);
  };
  return { ...after, read };
}

/** What `entry` describes, or undefined if it is no longer there. */
export function readContent(file: string, entry: Entry | undefined): Buffer | undefined {
  if (!entry?.hash) return undefined;
  try {
    const content = entry.kind === 'link' ? readlinkSync(file, 'buffer') : readStart(file, entry.bytes).content;
    return sha256(content) === entry.hash ? content : undefined;
  } catch {
    return undefined;
  }
}
