import { posix } from 'node:path';
import { decodeText, unifyLineEnds } from '../../common/text.ts';
import { listPrefixes } from '../../disk/disk.ts';
import type { Lines, Section } from '../../schema/experiment.ts';
import type { FileContent } from '../../schema/files.ts';

/** The harness's files without the sections at those indexes. A file that loses nothing stays the same object. */
export function cutSections(
  files: readonly FileContent[],
  sections: readonly Section[],
  without: readonly number[],
): FileContent[] {
  const gone = new Set(without.flatMap((index) => sections[index] ?? []));
  const removed = new Set(
    [...gone].flatMap(({ file, copies = [], kind }) =>
      kind === 'text' ? [] : [file, ...copies].map((path) => (kind === 'skill' ? posix.dirname(path) : path)),
    ),
  );
  const byFile = Map.groupBy(sections, ({ file }) => file);
  for (const { file, copies = [] } of sections) for (const path of copies) byFile.set(path, byFile.get(file) ?? []);
  return files.flatMap((file) => {
    const listLines = (isGone: boolean): Lines[] =>
      (byFile.get(file.path) ?? []).flatMap((section) =>
        gone.has(section) === isGone ? [...(section.lines ?? []), ...(section.under ?? [])] : [],
      );
    const isRemoved = listPrefixes(file.path).some((path) => removed.has(path));
    return isRemoved ? [] : cutLines(file, listLines(true), listLines(false));
  });
}

export function cutLines(file: FileContent, gone: Lines[], kept: Lines[] = []): FileContent {
  if (gone.length === 0) return file;
  const lines = unifyLineEnds(decodeText(file.content)).split(/(?<=\n)/);
  const stays = lines.map(() => true);
  for (const range of gone) stays.fill(false, ...range);
  for (const range of kept) stays.fill(true, ...range);
  return { ...file, content: Buffer.from(lines.filter((_, at) => stays[at]).join('')) };
}
