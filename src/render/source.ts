import { formatNumber } from '../../runner/common/units.ts';
import { highlight } from './highlight.ts';
import { type Mark, wrapMarks } from './marks.ts';
import { paintLine } from './paint.ts';

/** Characters of one line that a page shows. */
export const LINE_LIMIT = 4000;

export interface SourceOptions {
  language?: string;
  marks?: Mark[];
  /** Gives each line the anchor `<id>-L<number>`. */
  id?: string;
  /** The number of the first line and its offset in the text that `marks` refer to, for an excerpt. */
  from?: { line: number; offset: number };
  /** No line is cut. */
  isWhole?: boolean;
  /** Where a line's number leads, when the line has no anchor of its own. */
  link?: (line: number) => string | undefined;
}

/** Numbered, highlighted lines. */
export function renderSource(text: string, options: SourceOptions = {}): string {
  const { language, marks = [], id, from = { line: 1, offset: 0 }, link } = options;
  const lines = text.replace(/\n$/, '').split('\n');
  const tokens = highlight(lines, language);
  let { offset } = from;
  const rows = lines.map((line, index) => {
    const number = from.line + index;
    const anchor = id && `${id}-L${number}`;
    const target = anchor ? `#${anchor}` : link?.(number);
    const code =
      (options.isWhole ? undefined : paintLong(line, offset, marks)) ??
      paintLine(line, tokens[index], wrapMarks(marks, offset, line.length));
    offset += line.length + 1;
    // Tabbing through every line of a file would be a trap; an excerpt has few.
    const gutter = target ? `<a href="${target}"${anchor ? ' tabindex="-1"' : ''}>${number}</a>` : `<i>${number}</i>`;
    return `<div${anchor ? ` id="${anchor}"` : ''}>${gutter}<code>${code}</code></div>`;
  });
  return `<div class="lines">${rows.join('')}</div>`;
}

/** Of a line that is too long, the part around its first match. */
function paintLong(line: string, offset: number, marks: Mark[]): string | undefined {
  if (line.length <= LINE_LIMIT) return undefined;
  const first = wrapMarks(marks, offset, line.length)[0]?.start ?? 0;
  const start = first < LINE_LIMIT / 2 ? 0 : first - 200;
  const part = line.slice(start, start + LINE_LIMIT);
  const omit = (count: number): string =>
    count > 0 ? `<span class="omitted">${formatNumber(count)} characters not shown</span>` : '';
  const html = paintLine(part, [], wrapMarks(marks, offset + start, part.length));
  return omit(start) + html + omit(line.length - start - part.length);
}
