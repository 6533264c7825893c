import type { CheckOf } from '../schema/check.ts';
import { isWithin } from '../schema/safe-path.ts';
import type { Tree } from '../schema/tree.ts';
import { type CheckContext, type Finding, LISTED, passIf } from './context.ts';

/** A folder means everything below it. As in Atlante, a change of mode alone is no change. */
export function checkFileUnchanged({ path }: CheckOf<'file-unchanged'>, context: CheckContext): Finding {
  const { baseline, frozen } = context;
  if (!isInBaseline(path, baseline) && !context.harnessMayLack) {
    return { verdict: 'error', evidence: { path, cause: `${path} is not in the baseline, so it could never change` } };
  }
  const changed = frozen.changes
    .map((change) => change.path)
    .filter((item) => covers(path, item) && describe(baseline, item) !== describe(frozen.tree, item));
  const hashes = baseline.has(path) && { baselineHash: hashOf(baseline, path), currentHash: hashOf(frozen.tree, path) };
  return { verdict: passIf(changed.length === 0), evidence: { path, ...hashes, changed: changed.slice(0, LISTED) } };
}

export function isInBaseline(path: string, baseline: Tree): boolean {
  return baseline.has(path) || baseline.keys().some((item) => covers(path, item));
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
