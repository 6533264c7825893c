import { type StructuredPatchHunk, structuredPatch } from 'diff';

/** Past these, only files with the very same lines are paired. Git has such limits too. */
const MOST_PAIRS = 10_000;
const MOST_EDITS = 2000;

/** A file that was deleted or added. A binary one has only its `hash` to go by, and an empty one nothing at all. */
export interface Content<File> {
  file: File;
  lines: string[];
  hash?: unknown;
}

export interface Rename<File> {
  from: File;
  to: File;
  hunks: StructuredPatchHunk[];
}

/** A deleted file and a new one that share most of their lines are one file, which has only the lines that differ. */
export function findRenames<File>(deleted: Content<File>[], added: Content<File>[]): Rename<File>[] {
  const renames: Rename<File>[] = [];
  const paired = new Set<Content<File>>();
  const pair = (from: Content<File>, to: Content<File>, hunks: StructuredPatchHunk[]): void => {
    paired.add(from).add(to);
    renames.push({ from: from.file, to: to.file, hunks });
  };
  const identify = (one: Content<File>): unknown => (one.lines.length > 0 ? one.lines.join('\n') : one.hash || one);
  const sources = Map.groupBy(deleted, identify);
  for (const to of added) {
    const from = sources.get(identify(to))?.shift();
    if (from) pair(from, to, []);
  }
  const [before = [], after = []] = [deleted, added].map((some) => some.filter((one) => !paired.has(one)));
  for (const [from, to] of before.length * after.length > MOST_PAIRS ? [] : listAlike(before, after)) {
    const hunks = paired.has(from) || paired.has(to) ? undefined : compare(from.lines, to.lines);
    if (hunks) pair(from, to, hunks);
  }
  return renames;
}

/** The pairs that share more than half of their distinct lines, the closest first. */
function listAlike<One extends { lines: string[] }>(deleted: One[], added: One[]): [One, One][] {
  const [before = [], after = []] = [deleted, added].map((some) =>
    some.map((one) => ({ one, lines: new Set(one.lines) })),
  );
  return before
    .flatMap((from) =>
      after.map((to) => ({
        pair: [from.one, to.one] as [One, One],
        share: from.lines.intersection(to.lines).size / Math.max(from.lines.size, to.lines.size),
      })),
    )
    .filter(({ share }) => share > 0.5)
    .sort((a, b) => b.share - a.share)
    .map(({ pair }) => pair);
}

function compare(from: string[], to: string[]): StructuredPatchHunk[] | undefined {
  const [before = '', after = ''] = [from, to].map((lines) => `${lines.join('\n')}\n`);
  return structuredPatch('', '', before, after, '', '', { maxEditLength: MOST_EDITS })?.hunks;
}
