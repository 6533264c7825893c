import { dirname } from 'node:path';
import { compareText } from '../schema/text.ts';
import type { Entry, Tree } from '../schema/tree.ts';
import type { Change } from '../schema/trial.ts';
import type { Baseline } from './baseline.ts';
import { claimFolder } from './overlay.ts';
import { readHead } from './repository.ts';
import { fingerprintTree, scanFolder } from './scan.ts';

/** The sandbox at the moment that the agent stopped. */
export interface Frozen {
  tree: Tree;
  fingerprint: string;
  /** Sorted by path. */
  changes: Change[];
  emptyFolders: string[];
  committed: boolean;
}

/** Compares type, executable bit and content with the baseline. A path of the baseline is never bookkeeping. */
export function freezeChanges(
  sandbox: string,
  baseline: Baseline,
  isBookkeeping: (path: string) => boolean = () => false,
): Frozen {
  // An agent may have removed or replaced the sandbox itself, which then counts as deleting every file.
  claimFolder(dirname(sandbox));
  claimFolder(sandbox);
  const { tree, emptyFolders } = scanFolder(sandbox, { baseline: baseline.tree });
  const changes: Change[] = [];
  for (const [path, entry] of tree) {
    const before = baseline.tree.get(path);
    if (!before && isBookkeeping(path)) tree.delete(path);
    else if (!before || differs(before, entry))
      changes.push({ path, change: before ? 'modified' : 'added', kind: entry.kind });
  }
  for (const [path, { kind }] of baseline.tree) if (!tree.has(path)) changes.push({ path, change: 'deleted', kind });
  return {
    tree,
    fingerprint: fingerprintTree(tree),
    changes: changes.sort((a, b) => compareText(a.path, b.path)),
    emptyFolders: emptyFolders.filter((path) => !isBookkeeping(path)).sort(compareText),
    committed: readHead(sandbox) !== baseline.head,
  };
}

/** At most `most` changes, the shallowest first, so that an installed node_modules does not crowd out review.md. */
export function pickChanges(changes: readonly Change[], most: number): readonly Change[] {
  if (changes.length <= most) return changes;
  const byDepth = [...Map.groupBy(changes, ({ path }) => path.split('/').length)].sort(([a], [b]) => a - b);
  const picked = byDepth.flatMap(([, group]) => group).slice(0, most);
  return picked.sort((a, b) => compareText(a.path, b.path));
}

function differs(a: Entry, b: Entry): boolean {
  return a.kind !== b.kind || a.hash !== b.hash || a.executable !== b.executable;
}
