import { type Diff2HtmlConfig, html } from 'diff2html';
import type { DiffLine } from 'diff2html/lib/types';
import { type DiffRow, renderHunkHeader, renderRow } from './diff-row.ts';
import { findLanguage, highlight } from './highlight.ts';
import { type Cited, findLineStarts, markQuote, wrapMarks } from './marks.ts';
import { paintLine, type Token, type Wrap } from './paint.ts';
import type { FileChange } from './patch.ts';

const KINDS: Record<string, DiffRow['kind']> = { insert: 'ins', delete: 'del', context: 'cntx' };

/**
 * The hunks of one file. diff2html pairs the lines and finds the changed words; its templates are replaced to add
 * shiki's colours and anchors, in a fifth of the markup.
 */
export function renderDiff({ id, path, diff }: FileChange, quotes: Cited[] = []): string {
  const marked = markLines(diff, quotes);
  const colours = colourLines(diff, findLanguage(path));
  let hunks = 0;
  const templates = {
    'generic-wrapper': ({ content }: { content: string }) => content,
    'line-by-line-file-diff': ({ diffs }: { diffs: string }) => diffs,
    'generic-file-path': () => '',
    'line-by-line-numbers': () => '',
    'generic-block-header': () => renderHunkHeader(diff.blocks[hunks]?.header ?? '', `${id}-H${++hunks}`),
    'generic-line': ({ line, content }: { line: Pick<DiffRow, 'oldNumber' | 'newNumber'>; content: string }) => {
      const found = colours.get(keyOf(line));
      if (!found) return renderHunkHeader('No line break at the end of the file');
      const { oldNumber, newNumber, type, content: text } = found.line;
      const painted = paintLine(text.slice(1), found.tokens, marked.get(keyOf(line)) ?? findChangedWords(content));
      return renderRow({ kind: KINDS[type] ?? 'cntx', oldNumber, newNumber, html: painted });
    },
  };
  const compiledTemplates = Object.fromEntries(Object.entries(templates).map(([name, render]) => [name, { render }]));
  return html([diff], { drawFileList: false, maxLineLengthHighlight: 300, compiledTemplates } as Diff2HtmlConfig);
}

/** The marks of each line that has any. A quote that begins in a deleted line has no `line`. */
function markLines(diff: FileChange['diff'], quotes: Cited[]): Map<number | undefined, Wrap[]> {
  const lines = quotes.length > 0 ? diff.blocks.flatMap((block) => block.lines) : [];
  const text = lines.map(({ content }) => content).join('\n');
  const starts = findLineStarts(text);
  const marks = quotes.flatMap((quote) => {
    const first = quote.line === undefined ? 0 : lines.findIndex(({ newNumber }) => newNumber === quote.line);
    return first < 0 ? [] : markQuote(text, quote, starts[first]);
  });
  return new Map(
    lines.flatMap((line, at) => {
      const wraps = wrapMarks(marks, (starts[at] ?? 0) + 1, line.content.length - 1);
      return wraps.length > 0 ? [[keyOf(line), wraps]] : [];
    }),
  );
}

type Colours = Map<number | undefined, { line: DiffLine; tokens?: Token[] }>;

/** Each side of a hunk is coloured as a text of its own, so that a comment or string carries on from line to line. */
function colourLines(diff: FileChange['diff'], language: string | undefined): Colours {
  const colours: Colours = new Map();
  for (const { lines } of diff.blocks) {
    const hasDeletions = lines.some(({ newNumber }) => newNumber === undefined);
    for (const side of hasDeletions ? (['oldNumber', 'newNumber'] as const) : (['newNumber'] as const)) {
      const own = lines.filter((line) => line[side] !== undefined);
      const tokens = highlight(
        own.map(({ content }) => content.slice(1)),
        language,
      );
      for (const [index, line] of own.entries()) colours.set(keyOf(line), { line, tokens: tokens[index] });
    }
  }
  return colours;
}

/** A line is known by its new number, and a deleted one by its old one, below zero. */
function keyOf({ oldNumber, newNumber }: Pick<DiffRow, 'oldNumber' | 'newNumber'>): number | undefined {
  return newNumber ?? (oldNumber && -oldNumber);
}

/** Reads the `<ins>` and `<del>` of diff2html's escaped line back into offsets. */
function findChangedWords(content: string): Wrap[] {
  if (!content.includes('<')) return [];
  const wraps: Wrap[] = [];
  let at = 0;
  // The parts take turns: the text between two tags, then a tag's name, which is empty for a closing one.
  const parts = content.replace(/&#?\w+;/g, '&').split(/<(ins|del|)[^>]*>/);
  for (let index = 0; index < parts.length; index += 2) {
    const [tag, end] = [parts[index - 1], at + (parts[index]?.length ?? 0)];
    if (tag && end > at) wraps.push({ start: at, end, open: `<${tag}>`, close: `</${tag}>` });
    at = end;
  }
  return wraps;
}
