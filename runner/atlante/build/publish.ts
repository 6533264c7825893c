import { linkSync, mkdirSync, mkdtempSync, renameSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { EnvironmentError, error, messageOf } from '../../common/diagnostic.ts';
import { inspect } from '../../common/disk.ts';
import type { Change } from './plan.ts';

/** Stages every file, then moves each into place. If any step fails, the earlier files are put back. */
export function publish(root: string, changes: Change[]): void {
  if (changes.length === 0) return;
  const undo: (() => void)[] = [];
  let stage: string | undefined;
  try {
    mkdirSync(join(root, '.atlante'), { recursive: true });
    const folder = mkdtempSync(join(root, '.atlante', 'stage-'));
    stage = folder;
    for (const [i, { content }] of changes.entries()) {
      if (content) writeFileSync(join(folder, `${i}.new`), content, { mode: 0o644 });
    }
    for (const [i, { path, content }] of changes.entries()) {
      const [target, earlier] = [join(root, path), join(folder, `${i}.old`)];
      if (inspect(target)) {
        keepCopy(target, earlier);
        undo.push(() => renameSync(earlier, target));
      } else {
        const created = mkdirSync(dirname(target), { recursive: true });
        undo.push(() => rmSync(created ?? target, { recursive: true, force: true }));
      }
      if (content) renameSync(join(folder, `${i}.new`), target);
      else rmSync(target, { force: true });
    }
  } catch (thrown) {
    const isRestored = undo.reverse().map(succeeds).every(Boolean);
    const next = isRestored ? 'The earlier files are as they were.' : `The earlier files are in ${stage}.`;
    if (!isRestored) stage = undefined;
    const message = `The build could not be written: ${messageOf(thrown)}`;
    throw new EnvironmentError(
      error('materialization-publication-failed', message, { next: `Fix that and build again. ${next}` }),
    );
  } finally {
    if (stage) rmSync(stage, { recursive: true, force: true });
  }
  for (const { path, content } of changes) {
    if (!content && path.endsWith('/SKILL.md')) succeeds(() => rmdirSync(dirname(join(root, path))));
  }
}

/** A hard link leaves the file in place for a host that reads it meanwhile. Not every file system has them. */
function keepCopy(file: string, copy: string): void {
  if (!succeeds(() => linkSync(file, copy))) renameSync(file, copy);
}

function succeeds(step: () => void): boolean {
  try {
    step();
    return true;
  } catch {
    return false;
  }
}
