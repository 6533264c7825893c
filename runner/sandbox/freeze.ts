import { dirname } from 'node:path';
import { LIMITS } from '../common/limits.ts';
import { compareText } from '../common/text.ts';
import { listPrefixes } from '../disk/disk.ts';
import { visitWithPauses } from '../process/pause.ts';
import type { Entry, Tree } from '../schema/tree.ts';
import type { Change, Trial } from '../schema/trial.ts';
import type { Baseline } from './baseline.ts';
import { claimFolder } from './overlay.ts';
import { type RepositoryState, readRepository } from './repository.ts';
import { hashEntry, type Item, listParents, readFolderModes, readIgnoredEntry, walkFolder } from './scan.ts';

/** The sandbox at the moment that the agent stopped. */
export interface Frozen {
  /** With the ignored paths, which are marked. */
  tree: Tree;
  /** Sorted by path. */
  changes: Change[];
  /** What would be changes, but for the ignore rules. */
  ignoredChanges: Change[];
  emptyFolders: string[];
  folderModes: Map<string, number>;
  repository: RepositoryState;
}

/**
 * Compares type, executable bit and content with the baseline. `isOthers` picks new paths that are not the agent's.
 * `ignoresCaches` is for work that was just done: what a stored patch holds was counted, and still is.
 */
export async function freezeChanges(
  root: string,
  baseline: Baseline,
  isOthers: (path: string) => boolean = () => false,
  { ignoresCaches = false } = {},
): Promise<Frozen> {
  // An agent may have removed or replaced the sandbox itself, which then counts as deleting every file.
  claimFolder(dirname(root));
  claimFolder(root);

  const tree: Tree = new Map();
  const all: Change[] = [];
  let allowance = 8 * LIMITS.patchBytes;
  const read = (item: Item, before: Entry | undefined, ignored: Entry['ignored']): void => {
    // A large file whose size shows that it changed is not read.
    const isWorthReading = (bytes: number): boolean => {
      if (before?.bytes === bytes) return true;
      if (bytes > Math.min(LIMITS.patchBytes, allowance)) return false;
      allowance -= bytes;
      return true;
    };
    const entry = ignored ? readIgnoredEntry(root, item, ignored) : hashEntry(root, item, isWorthReading);
    const isSame = before !== undefined && !differs(before, entry);
    tree.set(item.path, isSame && ignored ? before : entry);
    if (!isSame) all.push({ path: item.path, change: before ? 'modified' : 'added', kind: entry.kind });
  };

  const added: Item[] = [];
  const emptyFolders: string[] = [];
  await visitWithPauses(walkFolder(root), (item) => {
    const before = item.kind === 'empty-folder' ? undefined : baseline.tree.get(item.path);
    if (before) read(item, before, before.ignored);
    else if (isOthers(item.path)) return;
    else if (item.kind === 'empty-folder') emptyFolders.push(item.path);
    else added.push(item);
  });
  const paths = added.flatMap(({ path }) => path || []);
  const ignored = new Set([
    ...(await baseline.pickIgnored(paths)),
    ...(ignoresCaches ? pickCached(paths, baseline) : []),
  ]);
  await visitWithPauses(added, (item) => read(item, undefined, ignored.has(item.path) ? 'stamped' : undefined));
  for (const [path, { kind }] of baseline.tree) if (!tree.has(path)) all.push({ path, change: 'deleted', kind });

  all.sort((a, b) => compareText(a.path, b.path));
  const isIgnored = ({ path }: Change): boolean => (tree.get(path) ?? baseline.tree.get(path))?.ignored !== undefined;
  return {
    tree,
    changes: all.filter((change) => !isIgnored(change)),
    ignoredChanges: all.filter(isIgnored),
    emptyFolders: emptyFolders.sort(compareText),
    folderModes: readFolderModes(root, listCounted(tree), emptyFolders),
    repository: readRepository(root),
  };
}

/** The paths in new folders that a tool has marked as its cache or environment, and that ignore themselves, as pytest's does. */
function pickCached(added: string[], { tree }: Baseline): string[] {
  const marked = added.flatMap((path) => /^(.+)\/(CACHEDIR\.TAG|pyvenv\.cfg)$/.exec(path)?.[1] ?? []);
  if (marked.length === 0) return [];
  const [all, old] = [new Set(added), listParents([...tree.keys()])];
  const caches = new Set(marked.filter((folder) => all.has(`${folder}/.gitignore`) && !old.has(folder)));
  return added.filter((path) => listPrefixes(path).some((folder) => caches.has(folder)));
}

/** Counts the ignored changes by the topmost folder that holds nothing else: `node_modules`, `src/__pycache__`. */
export function countIgnored({ tree, ignoredChanges }: Frozen): NonNullable<Trial['ignored']> {
  if (ignoredChanges.length === 0) return [];
  const shared = listParents(listCounted(tree));
  const findTop = (path: string): string => (shared.has(dirname(path)) ? path : findTop(dirname(path)));
  const groups = Map.groupBy(ignoredChanges, ({ path }) => findTop(path));
  return [...groups].map(([path, { length }]) => ({ path, count: length }));
}

/** At most `most` changes, the shallowest first, so that an installed node_modules does not crowd out review.md. */
export function pickChanges(changes: readonly Change[], most: number): readonly Change[] {
  if (changes.length <= most) return changes;
  const byDepth = [...Map.groupBy(changes, ({ path }) => path.split('/').length)].sort(([a], [b]) => a - b);
  const picked = byDepth.flatMap(([, group]) => group).slice(0, most);
  return picked.sort((a, b) => compareText(a.path, b.path));
}

function listCounted(tree: Tree): string[] {
  return [...tree.keys().filter((path) => !tree.get(path)?.ignored)];
}

function differs(a: Entry, b: Entry): boolean {
  return a.kind !== b.kind || a.hash !== b.hash || a.executable !== b.executable;
}
