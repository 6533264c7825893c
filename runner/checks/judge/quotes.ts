import { clip } from '../../common/text.ts';
import type { Match, Quote } from '../../schema/check-result.ts';
import type { Range } from '../match.ts';
import { locateRanges } from '../search.ts';
import type { Exhibit } from './exhibits.ts';

/** Where a quote stands: for the reader, and as a match to mark if it is in the answer or in a file as it now is. */
export interface Located {
  quote: Quote;
  match?: Match;
}

/** A model that copies a passage often drops its line breaks and its Markdown, and straightens its quotation marks and dashes. */
const LOOSE = /[\s*_`]/;
const STRAIGHT: Record<string, string> = { '‘': "'", '’': "'", '“': '"', '”': '"', '–': '-', '—': '-' };

/** Finds a quote in the exhibits. The answer comes last among them, and is searched first. */
export function locateQuote(quote: string, exhibits: readonly Exhibit[]): Located | undefined {
  for (const exhibit of exhibits.toReversed()) {
    const range = findPassage(quote, exhibit.text, false) ?? (exhibit.lines && findPassage(quote, exhibit.text, true));
    if (range) return describePlace(exhibit, range);
  }
  return undefined;
}

/** With `skipMarks`, the first character of each line is a diff's and no part of the text. */
export function findPassage(quote: string, text: string, skipMarks: boolean): Range | undefined {
  const exact = text.indexOf(quote);
  if (exact >= 0) return [exact, exact + quote.length];
  const [wanted, within] = [squeeze(quote, false), squeeze(text, skipMarks)];
  const at = wanted.text ? within.text.indexOf(wanted.text) : -1;
  return at < 0 ? undefined : [within.offsets[at] ?? 0, (within.offsets[at + wanted.text.length - 1] ?? 0) + 1];
}

function squeeze(text: string, skipMarks: boolean): { text: string; offsets: number[] } {
  const offsets: number[] = [];
  for (let at = 0; at < text.length; at++) {
    if (!LOOSE.test(text.charAt(at)) && !(skipMarks && (at === 0 || text[at - 1] === '\n'))) offsets.push(at);
  }
  return { text: offsets.map((at) => STRAIGHT[text.charAt(at)] ?? text[at]).join(''), offsets };
}

function describePlace({ text, path, event, lines }: Exhibit, range: Range): Located {
  const quote = { text: clip(text.slice(...range), 1000), path, event };
  const [match] = locateRanges(text, [range]);
  if (event !== undefined || !match) return { quote };
  if (!lines) return { quote: { ...quote, line: match.line }, match: { path, ...match } };
  const [line, endLine] = [lines[match.line - 1], lines[match.endLine - 1]];
  if (line === undefined || endLine === undefined) return { quote };
  const [column, endColumn] = [Math.max(1, match.column - 1), Math.max(1, match.endColumn - 1)];
  return {
    quote: { ...quote, line },
    match: { path, line, column, endLine, endColumn, text: match.text.replace(/^[+ ]/, '') },
  };
}
