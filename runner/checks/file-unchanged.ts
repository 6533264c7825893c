import type { CheckOf } from '../schema/check.ts';
import { followLinks } from '../schema/links.ts';
import { isWithin } from '../schema/safe-path.ts';
import type { Tree } from '../schema/tree.ts';
import { type CheckContext, type Finding, LISTED, passIf } from './context.ts';

/**
 * A folder means everything below it, and a link also what it leads to. Ignored files count only where the path holds
 * nothing else, so a cache among the tests is no change. As in Atlante, nor is a change of mode alone.
 */
export function checkFileUnchanged({ path }: CheckOf<'file-unchanged'>, context: CheckContext): Finding {
  const { baseline, frozen } = context;
  if (!isInBaseline(path, baseline) && !context.harnessMayLack) {
    return { verdict: 'error', evidence: { path, cause: `${path} is not in the baseline, so it could never change` } };
  }
  const named = followLinks(path, baseline.links);
  const found = named.flatMap((name) => {
    const hasSources = baseline.tree.entries().some(([item, { ignored }]) => !ignored && covers(name, item));
    // A link on the way to the path may have been replaced.
    return [...frozen.changes, ...(hasSources ? [] : frozen.ignoredChanges)].filter(
      (change) => covers(name, change.path) || covers(change.path, name),
    );
  });
  const changed = [...new Set(found.map((change) => change.path))].filter(
    (item) => describe(baseline.tree, item) !== describe(frozen.tree, item),
  );
  const hashes = baseline.tree.has(path) && {
    baselineHash: hashOf(baseline.tree, path),
    currentHash: hashOf(frozen.tree, path),
  };
  return { verdict: passIf(changed.length === 0), evidence: { path, ...hashes, changed: changed.slice(0, LISTED) } };
}

export function isInBaseline(path: string, { tree, links }: CheckContext['baseline']): boolean {
  return tree.has(path) || followLinks(path, links).some((name) => tree.keys().some((item) => covers(name, item)));
}

function covers(path: string, item: string): boolean {
  return isWithin(path.normalize(), item.normalize());
}

function describe(tree: Tree, path: string): string {
  return `${tree.get(path)?.kind} ${tree.get(path)?.hash}`;
}

function hashOf(tree: Tree, path: string): string | null {
  const entry = tree.get(path);
  return entry?.kind === 'file' ? entry.hash : null;
}
