import { structuredPatch } from 'diff';
import type { CheckContext } from './context.ts';
import type { FileDiff } from './diff.ts';

/** Past these, only files with the very same lines are paired. Git has such limits too. */
const MOST_PAIRS = 10_000;
const MOST_EDITS = 2000;

/** A deleted file and a new one that share most of their lines are one file, which has only the lines that differ. */
export function joinRenames(
  files: FileDiff[],
  { frozen, baseline }: Pick<CheckContext, 'frozen' | 'baseline'>,
): FileDiff[] {
  const kinds = new Map(frozen.changes.map(({ path, change }) => [path, change]));
  const pick = (kind: string, some: FileDiff[]): FileDiff[] => some.filter(({ path }) => kinds.get(path) === kind);
  if (pick('deleted', files).length === 0) return files;
  // A binary file has no lines to go by, and an empty one nothing at all.
  const identify = (file: FileDiff): unknown => {
    const entry = frozen.tree.get(file.path) ?? baseline.tree.get(file.path);
    return file.hunks.length > 0 ? readLines(file).join('\n') : (entry?.bytes && entry.hash) || file;
  };
  const joined = new Map<FileDiff, FileDiff[]>();
  const join = (from: FileDiff, to: FileDiff, hunks: FileDiff['hunks']): void =>
    void joined.set(from, []).set(to, [{ path: to.path, oldPath: from.path, hunks }]);
  for (const alike of Map.groupBy(files, identify).values()) {
    const sources = pick('deleted', alike);
    for (const [at, to] of pick('added', alike).entries()) if (sources[at]) join(sources[at], to, []);
  }
  const rest = files.filter((file) => !joined.has(file));
  const [deleted, added] = [pick('deleted', rest), pick('added', rest)];
  for (const [from, to] of deleted.length * added.length > MOST_PAIRS ? [] : listAlike(deleted, added)) {
    const hunks = joined.has(from) || joined.has(to) ? undefined : compare(from, to);
    if (hunks) join(from, to, hunks);
  }
  return files.flatMap((file) => joined.get(file) ?? file);
}

/** The pairs that share more than half of their distinct lines, the closest first. */
function listAlike(deleted: FileDiff[], added: FileDiff[]): [FileDiff, FileDiff][] {
  const [before = [], after = []] = [deleted, added].map((some) =>
    some.map((file) => ({ file, lines: new Set(readLines(file)) })),
  );
  return before
    .flatMap((from) =>
      after.map((to) => ({
        pair: [from.file, to.file] as [FileDiff, FileDiff],
        share: from.lines.intersection(to.lines).size / Math.max(from.lines.size, to.lines.size),
      })),
    )
    .filter(({ share }) => share > 0.5)
    .sort((a, b) => b.share - a.share)
    .map(({ pair }) => pair);
}

function compare(from: FileDiff, to: FileDiff): FileDiff['hunks'] | undefined {
  const [before = '', after = ''] = [from, to].map((file) => `${readLines(file).join('\n')}\n`);
  const patch = structuredPatch('', '', before, after, '', '', { maxEditLength: MOST_EDITS });
  return patch?.hunks.map(({ newStart, oldStart, lines }) => ({ start: newStart, oldStart, lines }));
}

function readLines({ hunks }: FileDiff): string[] {
  return hunks.flatMap(({ lines }) => lines.map((line) => line.slice(1)));
}
