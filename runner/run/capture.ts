import { join } from 'node:path';
import { readStart } from '../process/open-file.ts';
import { type Frozen, pickChanges } from '../sandbox/freeze.ts';
import { createPatch } from '../sandbox/patch.ts';
import { LIMITS } from '../schema/limits.ts';
import type { StoredCopy } from '../schema/stored-file.ts';
import type { Trial } from '../schema/trial.ts';
import type { Bundle } from '../store/bundle.ts';
import type { Lab } from './lab.ts';
import type { Sandbox } from './stage.ts';

/** Atlante's `diff` field. */
const DIFF_CHARS = 20_000;

/** More is read than is stored, so that redaction sees the whole of a secret that the cut would split. */
const MARGIN = 64 * 1024;

/** Stores what the agent did to the files. This must come before any check runs. */
export async function captureChanges(
  lab: Lab,
  sandbox: Sandbox,
  frozen: Frozen,
  bundle: Bundle,
): Promise<Partial<Trial>> {
  const patch = await createPatch(lab.workspace, sandbox, frozen, bundle.redactor);
  const start = patch.content.toString('utf8', 0, 4 * DIFF_CHARS + 4);
  const changes = pickChanges(frozen.changes, LIMITS.changes);
  return {
    diff: start.length > DIFF_CHARS ? `${start.slice(0, DIFF_CHARS).toWellFormed()}\n… truncated` : start,
    baseline: sandbox.baseline.fingerprint,
    outcome: frozen.fingerprint,
    changes: [...changes],
    ...(changes.length < frozen.changes.length && { changeCount: frozen.changes.length }),
    ...(frozen.emptyFolders.length > 0 && { emptyFolders: frozen.emptyFolders.slice(0, LIMITS.changes) }),
    ...(frozen.committed && { committed: true }),
    patch: bundle.addRedacted('changes.patch', patch.content, patch.state, patch.bytes),
    files: copyChanged(sandbox.folder, frozen, bundle),
  };
}

function copyChanged(folder: string, frozen: Frozen, bundle: Bundle): StoredCopy[] {
  const written = frozen.changes.filter(({ change, kind }) => change !== 'deleted' && kind === 'file');
  let room: number = LIMITS.patchBytes;
  return pickChanges(written, LIMITS.storedFiles).flatMap(({ path }) => {
    const entry = frozen.tree.get(path);
    const bytes = Math.min(entry?.bytes ?? 0, LIMITS.storedFileBytes);
    if (bytes > room) return [];
    room -= bytes;
    const start = readStart(join(folder, path), LIMITS.storedFileBytes + MARGIN);
    return bundle.addCopy({ path, executable: entry?.executable, ...start });
  });
}
