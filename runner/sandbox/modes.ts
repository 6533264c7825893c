import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import type { Trial } from '../schema/trial.ts';
import type { Baseline } from './baseline.ts';
import type { Frozen } from './freeze.ts';

type Modes = NonNullable<Trial['modes']>;

/** The permissions that laying out the baseline and applying the patch would not give. */
export function listModes(baseline: Baseline, frozen: Frozen): Modes {
  return [...listExpected(baseline, frozen)]
    .filter(({ mode, expected }) => mode !== expected)
    .map(({ path, mode }) => ({ path, mode: mode.toString(8) }));
}

/**
 * Gives a rebuilt sandbox the trial's permissions, and returns whether any differed. Only paths that the scan found are
 * touched, so no link is followed.
 */
export function restoreModes(root: string, baseline: Baseline, frozen: Frozen, modes: Modes): boolean {
  const stored = new Map(modes.map(({ path, mode }) => [path, Number.parseInt(mode, 8) & 0o777]));
  // The deepest first, since a folder may be about to lose the permission to enter it.
  const all = [...listExpected(baseline, frozen)].sort((a, b) => b.path.length - a.path.length);
  const wrong = all.filter(({ path, mode, expected }) => mode !== (stored.get(path) ?? expected));
  for (const { path, expected } of wrong) chmodSync(join(root, path), stored.get(path) ?? expected);
  return wrong.length > 0;
}

function* listExpected(
  baseline: Baseline,
  frozen: Frozen,
): Generator<{ path: string; mode: number; expected: number }> {
  const changed = new Set(frozen.changes.map(({ path }) => path));
  for (const [path, { mode, executable, ignored }] of frozen.tree) {
    if (mode === undefined || ignored) continue;
    const patched = executable ? 0o755 : 0o644;
    yield { path, mode, expected: changed.has(path) ? patched : (baseline.tree.get(path)?.mode ?? patched) };
  }
  for (const [path, mode] of frozen.folderModes)
    yield { path, mode, expected: baseline.folderModes.get(path) ?? 0o755 };
}
