import { plural } from '../../runner/common/units.ts';
import { renderAnsi } from './ansi.ts';
import { type Mark, wrapMarks } from './marks.ts';

/** What stays in sight on each side of a mark, and the least that is worth a fold. */
const CONTEXT = 200;

export interface FoldOptions {
  /** About how many characters stay in sight: half at the start and half at the end, where a test says what failed. */
  room: number;
  marks?: Mark[];
  /** The HTML of a link to the rest. Without it, the rest is in the page, folded. */
  rest?: string;
}

/** A program's output or an agent's words as HTML, with all but its ends and its marks folded away. */
export function renderFolded(text: string, { room, marks = [], rest }: FoldOptions): string {
  const paint = (from: number, to: number): string => {
    let [html, at] = ['', from];
    for (const { start, end, open, close } of wrapMarks(marks, from, to - from)) {
      html +=
        renderAnsi(text.slice(at, from + start)) + open + renderAnsi(text.slice(from + start, from + end)) + close;
      at = from + end;
    }
    return html + renderAnsi(text.slice(at, to));
  };
  const shown = [
    ...marks.map(({ start, end }) => ({ start: start - CONTEXT, end: end + CONTEXT })),
    { start: text.length - room / 2, end: text.length },
  ].sort((a, b) => a.start - b.start);
  let [html, painted, open] = ['', 0, room / 2];
  for (const { start, end } of shown) {
    if (start - open > CONTEXT) {
      const [from, to] = [findBreak(text, open), findBreak(text, start)];
      const count = plural(to - from, 'more character');
      const fold =
        rest === undefined
          ? `<details class="fold"><summary>${count}</summary>${paint(from, to)}</details>`
          : `<span class="fold">${count}. ${rest}</span>`;
      html += paint(painted, from) + fold;
      painted = to;
    }
    open = Math.max(open, end);
  }
  return html + paint(painted, text.length);
}

/** The start of a line near `at`, or failing that, of a character. */
function findBreak(text: string, near: number): number {
  const at = Math.floor(near);
  const line = text.slice(at, at + CONTEXT / 2).indexOf('\n');
  return line >= 0 ? at + line + 1 : at + Number(/[\udc00-\udfff]/.test(text.charAt(at)));
}
