import { isAbsolute, posix } from 'node:path';
import { isGlob, matchesGlob } from '../../common/glob.ts';
import { isWithin } from '../../common/safe-path.ts';
import { findWrites } from '../../common/shell/writes.ts';
import type { Transcript } from '../../schema/transcript.ts';
import type { CheckContext } from '../context.ts';
import { compareHits, type Hit, splitTarget, tookEffect } from './find.ts';

interface Files extends Pick<CheckContext, 'hasFiles' | 'scrub'> {
  frozen: Pick<CheckContext['frozen'], 'changes'>;
  baseline: Pick<CheckContext['baseline'], 'tree'>;
}

/** Stands for files that are not known by name. */
const SOME = '*';

/**
 * The calls that changed a file that counts, in order, each with that file as its target. Most say so themselves. A
 * change that none of those explains is put down to the last script that could have made it, other than the `wanted`
 * ones: tests that update a snapshot have not changed the code after the tests.
 */
export function findChanges({ events }: Transcript, context: Files, wanted: Hit[] = []): Hit[] {
  const changes = context.hasFiles ? context.frozen.changes : [];
  const pickCounted = createPicker(context);
  const found: Hit[] = [];
  const scripts: Hit[] = [];
  for (const [event, call] of events.entries()) {
    if (call.type !== 'tool' || call.part !== undefined || !['edit', 'write', 'shell'].includes(call.tool)) continue;
    const { whole, pieces } = splitTarget(call, context.scrub);
    // With no files to go by, a variable beside `mktemp` is taken for a temporary place.
    const isElsewhere = (path: string): boolean =>
      !context.hasFiles && (isAbsolute(path) || (path.startsWith('$') && /\bmktemp\b|TMPDIR/.test(whole)));
    let isAway = false;
    for (const [part, { forms, command }] of pieces.entries()) {
      const hit = { event, call, part };
      if (command?.words[0] === 'cd')
        isAway =
          isElsewhere(command.words[1] ?? '') || (isAway && command.words[1] !== '-' && command.words[1] !== '.');
      if (!tookEffect(hit) || command?.runs === 'never' || isAway) continue;
      const { paths, isOpaque } = command ? findWrites(command) : { paths: forms, isOpaque: false };
      found.push(
        ...paths
          .flatMap((path) => (isElsewhere(path) ? [] : pickCounted(path, Boolean(command))))
          .map((target) => ({ ...hit, target })),
      );
      if (isOpaque && !wanted.some((other) => compareHits(other, hit) === 0)) scripts.push(hit);
    }
  }
  const byTarget = Map.groupBy(found, ({ target }) => target);
  for (const { path, steps } of changes) {
    const writers = [...(byTarget.get(path) ?? []), ...(byTarget.get(SOME) ?? [])];
    const isThen = ({ event }: Hit): boolean => Boolean(steps?.includes(event));
    if (writers.some(isThen)) continue;
    const isWanted = wanted.some(isThen);
    const script = scripts.findLast(isThen) ?? (writers.length === 0 && !isWanted ? scripts.at(-1) : undefined);
    if (script) found.push({ ...script, target: path });
  }
  return found.sort(compareHits);
}

/** Gives the counted files that a call means by a path. A shell may have been in any folder when it named one. */
function createPicker(context: Files): (path: string, isShell: boolean) => string[] {
  const changed = context.hasFiles ? context.frozen.changes.map(({ path }) => path) : undefined;
  return (written, isShell) => {
    const path = posix.normalize(written).replace(/\/$/, '');
    if (isAbsolute(path) || path.startsWith('~')) return [];
    if (!changed) return [path];
    if (!isShell) {
      // An edit that restores a file leaves no change behind, and is one all the same.
      const given = context.baseline.tree.get(path);
      return changed.includes(path) || (given && !given.ignored) ? [path] : [];
    }
    if (path === SOME || /[$`{]/.test(path)) return changed.length > 0 ? [SOME] : [];
    const tail = path.replace(/^(\.\.\/)+/, '');
    return changed.filter((file) =>
      isGlob(tail) ? matchesGlob(`**/${tail}`, file) : isWithin(tail, file) || file.endsWith(`/${tail}`),
    );
  };
}
