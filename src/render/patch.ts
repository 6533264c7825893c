import { parse } from 'diff2html';
import type { DiffFile } from 'diff2html/lib/types';
import { pairRenames } from '../../runner/common/renames.ts';
import { clip } from '../../runner/common/text.ts';

const LIMITS = {
  part: { files: 100, linesOfFile: 600, lines: 3000, lineLength: 1000, characters: 300_000 },
  whole: { files: 2000, linesOfFile: 100_000, lines: 100_000, lineLength: 2 ** 24, characters: 2 ** 24 },
};

const HUNK_HEADER = /^@@ -\d+(,\d+)? \+\d+(,\d+)? @@/;

/** One file of a patch, cut to what a page can show. */
export interface FileChange {
  /** The anchor of the file; its hunks are `<id>-H1` and so on. */
  id: string;
  path: string;
  change: 'added' | 'deleted' | 'renamed' | 'modified';
  oldPath: string;
  /** Of a renamed file: its bytes are as they were. */
  isSame?: boolean;
  added: number;
  deleted: number;
  /** Lines of the patch that `diff` leaves out. */
  omitted: number;
  diff: DiffFile;
}

export interface Patch {
  files: FileChange[];
  omittedFiles: number;
}

/** The text of a file that the agent wrote, if it is known and is text. */
type TextReader = (path: string) => string | undefined;

/** Reads a git patch, which may be cut anywhere. The files in `first` lead, and so are never the ones left out. */
export function parsePatch(patch: string, first: string[] = [], readText?: TextReader, isWhole = false): Patch {
  const limits = LIMITS[isWhole ? 'whole' : 'part'];
  const sections = tameLineEnds(patch)
    .split(/\n(?=diff --git )/)
    .flatMap(readHeader);
  const leads = ({ path }: Section): number => Number(first.includes(path));
  const ordered = joinRenames(sections).sort((a, b) => leads(b) - leads(a));
  const budget = { lines: limits.lines, characters: limits.characters };
  const files = ordered.slice(0, limits.files).map((found, index) => {
    const { header, body, ...section } = spellOut(found, readText);
    const lines = body === '' ? [] : body.replace(/\n$/, '').split('\n');
    const shown: string[] = [];
    for (const line of lines.slice(0, limits.linesOfFile)) {
      if (budget.lines-- <= 0 || budget.characters <= 0) break;
      if (line.startsWith('@') && !HUNK_HEADER.test(line)) break;
      shown.push(clip(line, limits.lineLength));
      budget.characters -= Math.min(line.length, limits.lineLength);
    }
    const count = (sign: string): number => lines.reduce((sum, line) => sum + Number(line.startsWith(sign)), 0);
    const diff = (shown.length > 0 && parseFile([header, ...shown].join('\n'))) || { ...section.diff, blocks: [] };
    const omitted = lines.length - shown.filter((line, at) => line === lines[at]).length;
    return { ...section, id: `diff-${index + 1}`, added: count('+'), deleted: count('-'), omitted, diff };
  });
  return { files, omittedFiles: ordered.length - files.length };
}

interface Section extends Pick<FileChange, 'path' | 'oldPath' | 'change' | 'isSame' | 'diff'> {
  header: string;
  body: string;
}

/** diff2html takes a lone CR for a line break, with which a file's content could pose as another file. */
function tameLineEnds(text: string): string {
  return text.replaceAll('\r\n', '\n').replaceAll('\r', '\u240d');
}

/** Git takes UTF-16 for binary, so the lines of such a new file come from its text. */
function spellOut(section: Section, readText?: TextReader): Section {
  const text = section.change === 'added' && section.diff.isBinary && readText?.(section.path);
  if (!text) return section;
  const lines = tameLineEnds(text).replace(/\n$/, '').split('\n');
  const body = `@@ -0,0 +1,${lines.length} @@\n+${lines.join('\n+')}`;
  return { ...section, header: 'diff --git a/text b/text\n--- /dev/null\n+++ b/text', body };
}

function readHeader(section: string): Section[] {
  const end = section.search(/\n(@|literal \d|delta \d)/);
  const header = end === -1 ? section : section.slice(0, end);
  const diff = parseFile(header);
  if (!diff) return [];
  const change = diff.isNew ? 'added' : diff.isDeleted ? 'deleted' : diff.isRename ? 'renamed' : 'modified';
  const path = diff.isDeleted ? diff.oldName : diff.newName;
  const body = end === -1 || diff.isBinary ? '' : section.slice(end + 1);
  return [{ path, oldPath: diff.oldName, change, diff, header, body }];
}

/** The parser looks two lines ahead, which a cut patch may not have. */
function parseFile(text: string): DiffFile | undefined {
  return text.startsWith('diff --git ') ? parse(`${text}\n\n\n`)[0] : undefined;
}

/** A stored patch has a move as a deletion and an addition. */
function joinRenames(sections: Section[]): Section[] {
  return pairRenames(sections, {
    readChange: ({ change }) => change,
    readContent: ({ body, diff }) => ({
      lines: body.match(/(?<=\n[+-])[^\n]*/g) ?? [],
      hash: diff.isBinary && (diff.isNew ? diff.checksumAfter : diff.checksumBefore),
    }),
    join(from, to, hunks): Section {
      const lines = hunks.flatMap((one) => [
        `@@ -${one.oldStart},${one.oldLines} +${one.newStart},${one.newLines} @@`,
        ...one.lines,
      ]);
      const isSame = from.diff.checksumBefore === to.diff.checksumAfter;
      return { ...to, change: 'renamed', oldPath: from.path, isSame, body: lines.join('\n') };
    },
  });
}
