import { posix } from 'node:path';
import { isWithin } from '../../common/safe-path.ts';
import { decodeText } from '../../common/text.ts';
import type { Lines, Section } from '../../schema/experiment.ts';
import type { FileContent } from '../../schema/files.ts';

/** The harness's files without the sections at those indexes. A file that loses nothing stays the same object. */
export function cutSections(
  files: readonly FileContent[],
  sections: readonly Section[],
  without: readonly number[],
): FileContent[] {
  const gone = sections.filter((_, index) => without.includes(index));
  const kept = sections.filter((section) => !gone.includes(section));
  const isRemoved = (path: string): boolean =>
    gone.some(({ file, kind }) =>
      kind === 'skill' ? isWithin(posix.dirname(file), path) : kind === 'file' && file === path,
    );
  return files.flatMap((file) => {
    const listLines = (some: Section[]): Lines[] =>
      some.flatMap(({ file: path, lines = [], under = [] }) => (path === file.path ? [...lines, ...under] : []));
    return isRemoved(file.path) ? [] : cutLines(file, listLines(gone), listLines(kept));
  });
}

export function cutLines(file: FileContent, gone: Lines[], kept: Lines[] = []): FileContent {
  if (gone.length === 0) return file;
  const covers = (ranges: Lines[], line: number): boolean => ranges.some(([from, to]) => line >= from && line < to);
  const lines = decodeText(file.content).split(/(?<=\n)/);
  return { ...file, content: Buffer.from(lines.filter((_, at) => !covers(gone, at) || covers(kept, at)).join('')) };
}
