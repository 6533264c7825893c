import { type StructuredPatchHunk, structuredPatch } from 'diff';

/** Past these, only files with the very same lines are paired. Git has such limits too. */
const MOST_PAIRS = 10_000;
const MOST_EDITS = 2000;

/** A binary file has only its `hash` to go by, and an empty one nothing at all. */
interface Content {
  lines: string[];
  hash?: unknown;
}

/** How a caller's files are read, and how two of them become one. */
interface FileForm<File> {
  readChange(file: File): string | undefined;
  readContent(file: File): Content;
  join(from: File, to: File, hunks: StructuredPatchHunk[]): File;
}

/** A deleted file and a new one that share most of their lines are one file, which has only the lines that differ. */
export function pairRenames<File>(files: File[], { readChange, readContent, join }: FileForm<File>): File[] {
  type Side = Content & { file: File };
  const read = (change: string): Side[] =>
    files.flatMap((file) => (readChange(file) === change ? { file, ...readContent(file) } : []));
  const deleted = read('deleted');
  if (deleted.length === 0) return files;
  const added = read('added');
  const joined = new Map<File, File[]>();
  const pair = (from: Side, to: Side, hunks: StructuredPatchHunk[]): void =>
    void joined.set(from.file, []).set(to.file, [join(from.file, to.file, hunks)]);
  const identify = (one: Side): unknown => (one.lines.length > 0 ? one.lines.join('\n') : one.hash || one);
  const sources = Map.groupBy(deleted, identify);
  for (const to of added) {
    const from = sources.get(identify(to))?.shift();
    if (from) pair(from, to, []);
  }
  const [before = [], after = []] = [deleted, added].map((some) => some.filter((one) => !joined.has(one.file)));
  for (const [from, to] of before.length * after.length > MOST_PAIRS ? [] : listAlike(before, after)) {
    const hunks = joined.has(from.file) || joined.has(to.file) ? undefined : compare(from.lines, to.lines);
    if (hunks) pair(from, to, hunks);
  }
  return files.flatMap((file) => joined.get(file) ?? file);
}

/** The pairs that share more than half of their distinct lines, the closest first. */
function listAlike<One extends Content>(deleted: One[], added: One[]): [One, One][] {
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
