import { isAbsolute, posix } from 'node:path';
import { isGlob, matchesGlob } from '../../common/glob.ts';
import { isWithin } from '../../common/safe-path.ts';
import { findWrites, isRestore, rankWriter, readBranchMove, readWritingCode } from '../../common/shell/writes.ts';
import { readFolder, type Transcript } from '../../schema/transcript.ts';
import type { CheckContext } from '../context.ts';
import { compareHits, type Hit, tookEffect } from './find.ts';
import { findStashed } from './stash.ts';
import { leaveWorktree, splitTarget } from './target.ts';
import { dropScratch, guessWritten } from './without-files.ts';

interface Files extends Pick<CheckContext, 'hasFiles' | 'scrub'> {
  frozen: Pick<CheckContext['frozen'], 'changes'>;
  baseline: Pick<CheckContext['baseline'], 'tree'>;
}

/** Stands for files that are not known by name. */
export const SOME = '*';

/**
 * The calls that changed a file that counts, in order, each with that file as its target. Most say so themselves. A
 * change that none of those explains is put down to the likeliest script that could have made it, other than the `wanted`
 * ones: tests that update a snapshot or write a log have not changed the code after the tests.
 */
export function findChanges(transcript: Transcript, context: Files, wanted: Hit[] = []): Hit[] {
  const { events } = transcript;
  const changes = context.hasFiles ? context.frozen.changes : [];
  const changed = new Set(changes.map(({ path }) => path));
  const pickCounted = createPicker(context);
  const found: Hit[] = [];
  const scripts: Hit[] = [];
  const commits: Hit[] = [];
  const logs = new Set<Hit>();
  const wantedAt = Map.groupBy(wanted, ({ event }) => event);
  const isWanted = ({ event, part }: Hit): boolean =>
    Boolean(wantedAt.get(event)?.some((other) => other.part === part));
  for (const [event, call] of events.entries()) {
    if (call.type !== 'tool' || call.part !== undefined || !['edit', 'write', 'shell'].includes(call.tool)) continue;
    const { whole, pieces } = splitTarget(call, context.scrub);
    // A variable beside `mktemp` is taken for a temporary place.
    const isElsewhere = (path: string): boolean =>
      path.startsWith('$') ? /\bmktemp\b|TMPDIR/.test(whole) : !context.hasFiles && /^[/~]/.test(path);
    let folder = readFolder(call, context.scrub);
    let isAway = isElsewhere(folder);
    for (const [part, { forms, command }] of pieces.entries()) {
      const hit = { event, call, part, command };
      if (command?.words[0] === 'cd') {
        const [, to = ''] = command.words;
        const isBack = to === '-' || to === '.';
        isAway = isElsewhere(to) || (isAway && !isBack);
        folder = isBack || isAbsolute(to) ? to : posix.join(folder, to);
      }
      if (!tookEffect(hit) || command?.runs === 'never' || isAway) continue;
      if (command?.words[0] === 'git' && command.words[1] === 'commit') commits.push(hit);
      const { paths, isOpaque } = command ? findWrites(command) : { paths: forms, isOpaque: false };
      const own = paths.filter((path) => !isElsewhere(path));
      // Putting back what only a formatter had touched leaves the agent's work as it was.
      const isWork = (path: string): boolean =>
        !isRestore(command?.words ?? []) || found.some(({ target }) => target === path);
      const targets = own.flatMap((path) => pickCounted(path, command && { folder, event })).filter(isWork);
      const writes = targets.map((target) => ({ ...hit, target }));
      found.push(...writes);
      const isTee = command?.words[0] === 'tee' && !command.fed && isWanted({ ...hit, part: part - 1 });
      if (isTee || (isOpaque && isWanted(hit))) for (const write of writes) logs.add(write);
      const isScript = isOpaque || (command && own.some(isUnnamed));
      if (!isScript || isWanted(hit)) continue;
      scripts.push(hit);
      const quoted = command ? readWritingCode(command).split(/['"`]/) : [];
      const named = context.hasFiles
        ? quoted.filter((path) => changed.has(path))
        : guessWritten(quoted).flatMap((path) => pickCounted(path, { folder, event }));
      found.push(...named.map((target) => ({ ...hit, target })));
    }
  }
  if (!context.hasFiles)
    return dropScratch(found.sort(compareHits), commits, events, context.scrub).filter((hit) => !logs.has(hit));
  const byTarget = Map.groupBy(found, ({ target }) => target);
  const isStashed = findStashed(transcript, context.scrub);
  for (const { path, steps } of changes) {
    const writers = [...(byTarget.get(path) ?? []), ...(byTarget.get(SOME) ?? [])];
    const isThen = ({ event }: Hit): boolean => Boolean(steps?.includes(event));
    if (writers.some(isThen)) continue;
    const wasEdited = writers.length > 0;
    const timed = scripts.filter((hit) => isThen(hit) && !isStashed(hit));
    const suspects = timed.length === 0 && !wasEdited && !wanted.some(isThen) ? scripts : timed;
    const ranks = suspects.map(({ command }) => (command ? rankWriter(command, wasEdited) : 0));
    const script = suspects[ranks.lastIndexOf(Math.max(...new Set(ranks)))];
    if (script && !(wasEdited && isReturn(script))) found.push({ ...script, target: path });
  }
  // A command's one write to a file that ends unchanged did nothing. Of several, a later one undid an earlier.
  const isIdle = ({ call, target = '' }: Hit): boolean =>
    call.tool === 'shell' && target !== SOME && !changed.has(target) && byTarget.get(target)?.length === 1;
  return found.filter((hit) => !isIdle(hit) && !logs.has(hit)).sort(compareHits);
}

/** Whether git only wrote the agent's own commit again. A merge of two lines of work makes a tree that nothing has tested. */
function isReturn({ command, call }: Hit): boolean {
  if (!command || !readBranchMove(command)) return false;
  return command.words.includes('--no-ff') || !call.output?.includes('Merge made by');
}

function isUnnamed(path: string): boolean {
  return path === SOME || /[$`{]/.test(path);
}

/** Gives the counted files that a call means by a path. A shell may have been in any folder before its call's `cd`. */
function createPicker(context: Files): (path: string, shell?: { folder: string; event: number }) => string[] {
  const changed = context.hasFiles ? context.frozen.changes.map(({ path }) => path) : undefined;
  return (written, shell) => {
    const path = posix.normalize(written).replace(/\/$/, '');
    if (isAbsolute(path) || path.startsWith('~')) return [];
    if (!changed) {
      const isPlaced = shell && path !== SOME && !/^[-$]/.test(shell.folder);
      return [leaveWorktree(isPlaced ? posix.join(shell.folder, path).replace(/^(\.\.\/)+/, '') : path)];
    }
    // An edit that restores a file leaves no change behind, and is one all the same.
    const given = context.baseline.tree.get(path);
    const restored = given && !given.ignored && !changed.includes(path) ? [path] : [];
    if (!shell) return changed.includes(path) ? [path] : restored;
    // Where the files tell when they were written, that decides.
    if (isUnnamed(path)) return context.frozen.changes.some(({ steps }) => !steps) ? [SOME] : [];
    const tail = path.replace(/^(\.\.\/)+/, '');
    const named = context.frozen.changes.filter(({ path: file }) =>
      isGlob(tail) ? matchesGlob(`**/${tail}`, file) : isWithin(tail, file) || file.endsWith(`/${tail}`),
    );
    const exact = posix.join(shell.folder, path);
    const isPlaced = isAbsolute(exact) || changed.includes(exact);
    // A file of that name in another folder is meant only if the time of its last write allows it. Beside one that is in
    // the named place, that time must single out this call.
    const isThen = (steps?: number[]): boolean =>
      isPlaced ? steps?.length === 1 && steps[0] === shell.event : (steps?.at(-1) ?? shell.event) >= shell.event;
    const meant = named.filter(({ path: file, steps }) => isWithin(exact, file) || isThen(steps));
    return named.length > 0 || isAbsolute(exact) ? meant.map((change) => change.path) : restored;
  };
}
