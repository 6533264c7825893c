import { cpSync, linkSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { codeOf } from '../common/diagnostic.ts';
import { ignoreFailure, succeeds } from '../common/failures.ts';
import { findPathFault } from '../common/safe-path.ts';
import { findLink, inspect, removePath } from './disk.ts';

/** Lies in a draft while its moves are being made, so that a sweep can make the rest after a kill. */
const RECORD_FILE = 'moves.json';

/** Puts `staged`, a name in a draft, at `path` from the draft's parent. Without `staged`, it removes what is there. */
export interface Move {
  path: string;
  staged?: string;
}

/** A draft can come with a clone, so its record is as little trusted as any file of a project. */
const recordSchema = z.array(
  z.object({
    path: z.string().refine((path) => !findPathFault(path, ['.git'])),
    staged: z.string().regex(/^\d+$/).optional(),
    replaces: z.string().optional(),
  }),
);

/** Makes all of the moves. If one fails, the earlier ones are undone. */
export function makeMoves(draft: string, moves: Move[]): void {
  const locate = (path: string): string => join(dirname(draft), path);
  const [first] = moves;
  if (moves.length === 1 && first?.staged && !inspect(locate(first.path))?.isDirectory()) {
    mkdirSync(dirname(locate(first.path)), { recursive: true });
    relocate(join(draft, first.staged), locate(first.path));
    return;
  }
  const record = moves.map((move) => ({ ...move, replaces: identify(locate(move.path)) }));
  const undo: (() => void)[] = [];
  writeFileSync(join(draft, RECORD_FILE), JSON.stringify(record));
  try {
    for (const [index, move] of moves.entries()) makeMove(draft, move, index, undo);
  } catch (thrown) {
    // If this fails too, the record stays, and with it the draft.
    for (const step of undo.reverse()) step();
    rmSync(join(draft, RECORD_FILE));
    throw thrown;
  }
  rmSync(join(draft, RECORD_FILE));
  for (const index of moves.keys()) removePath(locateEarlier(draft, index));
}

export function hasMovesLeft(draft: string): boolean {
  return readRecord(draft).length > 0;
}

/** Makes the moves that a dead process began. What someone has written at a path since then stays. */
export function finishMoves(draft: string): void {
  const record = readRecord(draft);
  const isBegun = ({ staged }: Move, index: number): boolean =>
    Boolean(inspect(locateEarlier(draft, index)) || (staged && !inspect(join(draft, staged))));
  // A user who saw nothing appear types the command again, and would get its work twice.
  if (!record.some(isBegun)) return;
  for (const [index, { path, staged, replaces }] of record.entries()) {
    const present = identify(join(dirname(draft), path));
    const isMade = staged ? !inspect(join(draft, staged)) : !present;
    if (isMade || (present && present !== replaces) || findLink(dirname(draft), path)) continue;
    removePath(locateEarlier(draft, index));
    makeMove(draft, { path, staged }, index, []);
  }
}

function makeMove(draft: string, { path, staged }: Move, index: number, undo: (() => void)[]): void {
  const [target, earlier] = [join(dirname(draft), path), locateEarlier(draft, index)];
  if (inspect(target)) {
    // A hard link leaves a file in place for whoever reads it meanwhile. Folders and some file systems have none.
    if (!staged || !succeeds(() => linkSync(target, earlier))) relocate(target, earlier);
    undo.push(() => relocate(earlier, target));
  }
  if (!staged) return;
  const created = mkdirSync(dirname(target), { recursive: true });
  if (created) undo.push(() => removePath(created));
  relocate(join(draft, staged), target);
  undo.push(() => relocate(target, join(draft, staged)));
}

/** No rename crosses into a folder that is mounted apart, as a container's volume is. There a kill can leave a part. */
function relocate(from: string, to: string): void {
  try {
    renameSync(from, to);
  } catch (thrown) {
    if (codeOf(thrown) !== 'EXDEV') throw thrown;
    cpSync(from, to, { recursive: true, verbatimSymlinks: true });
    removePath(from);
  }
}

/** No move is made before the record is whole, so a part of one counts as none. */
function readRecord(draft: string): z.output<typeof recordSchema> {
  if (!inspect(join(draft, RECORD_FILE))?.isFile()) return [];
  return ignoreFailure(() => recordSchema.parse(JSON.parse(readFileSync(join(draft, RECORD_FILE), 'utf8')))) ?? [];
}

function identify(path: string): string | undefined {
  const stats = inspect(path);
  return stats && `${stats.ino} ${stats.size} ${stats.mtimeMs}`;
}

function locateEarlier(draft: string, index: number): string {
  return join(draft, `${index}.earlier`);
}
