import { parsePatch } from 'diff';
import { pairRenames } from '../common/renames.ts';
import { decodeText, isBinary } from '../common/text.ts';
import type { ChangedFile, CheckContext } from './context.ts';

/** What the agent did to one file. Each line starts with `+`, `-` or a space, and `start` is a line of the new file. */
export interface FileDiff {
  path: string;
  /** Where a renamed file was. */
  oldPath?: string;
  hunks: { start: number; oldStart: number; lines: string[] }[];
}

/** The changed files, and those that the patch had no room for. With `deletions`, deleted files are among the latter. */
export function readDiff(
  { diff, frozen }: Pick<CheckContext, 'diff' | 'frozen'>,
  { deletions = false, lineEnds = false } = {},
): {
  files: FileDiff[];
  lost: string[];
} {
  const sides = new Map(diff.pairs.map((pair) => [pair.path, pair]));
  const files = parsePatch(diff.content.toString()).flatMap(({ oldFileName, newFileName, hunks }): FileDiff[] => {
    const path = (newFileName === '/dev/null' ? oldFileName : newFileName)?.slice(2);
    if (!path) return [];
    const tidy = (line: string): string[] =>
      line.startsWith('\\') ? [] : [line.replace(lineEnds ? /(?<=^.)\uFEFF/ : /(?<=^.)\uFEFF|\r$/g, '')];
    const own = hunks.map(({ newStart, oldStart, lines }) => ({
      start: newStart,
      oldStart,
      lines: lines.flatMap(tidy),
    }));
    return [{ path, hunks: own.length > 0 ? own : compareWide(sides.get(path)) }];
  });
  const seen = new Set(files.map(({ path }) => path));
  return {
    files,
    lost: frozen.changes.flatMap(({ path, kind, change }) =>
      kind === 'file' && (deletions || change !== 'deleted') && !seen.has(path) ? path : [],
    ),
  };
}

/** The files, with one in place of the two that a rename changed. */
export function joinRenames(
  files: FileDiff[],
  { frozen, baseline }: Pick<CheckContext, 'frozen' | 'baseline'>,
): FileDiff[] {
  const kinds = new Map(frozen.changes.map(({ path, change }) => [path, change]));
  return pairRenames(files, {
    readChange: ({ path }) => kinds.get(path),
    readContent({ path, hunks }) {
      const entry = frozen.tree.get(path) ?? baseline.tree.get(path);
      const lines = hunks.flatMap((hunk) => hunk.lines.map((line) => line.slice(1)));
      return { lines, hash: entry?.bytes && entry.hash };
    },
    join: (from, to, hunks) => ({
      path: to.path,
      oldPath: from.path,
      hunks: hunks.map(({ newStart, oldStart, lines }) => ({ start: newStart, oldStart, lines })),
    }),
  });
}

/** Git takes UTF-16 for binary, and gives it no hunks. */
function compareWide(file: ChangedFile | undefined): FileDiff['hunks'] {
  const [before = [], after = []] = [file?.before, file?.after].map((side) =>
    side?.content.length && !isBinary(side.content) ? decodeText(side.content).split('\n') : [],
  );
  const [old, kept] = [new Set(before), new Set(after)];
  const lines = [
    ...before.flatMap((line) => (kept.has(line) ? [] : `-${line}`)),
    ...after.map((line) => `${old.has(line) ? ' ' : '+'}${line}`),
  ];
  return lines.some((line) => !line.startsWith(' ')) ? [{ start: 1, oldStart: 1, lines }] : [];
}
