import { escapeHtml } from './html.ts';

/** A stretch of text; `end` is exclusive. */
export interface Range {
  start: number;
  end: number;
}

/** A stretch in one syntax colour, which is a class of styles/code.css. */
export interface Token extends Range {
  colour: string;
}

/** An element around a stretch, such as a check's mark or a changed word. */
export interface Wrap extends Range {
  open: string;
  close: string;
}

/** One line as HTML. Tokens and wraps are each in order and free of overlaps; a token is split where a wrap ends. */
export function paintLine(text: string, tokens: Token[] = [], wraps: Wrap[] = []): string {
  let html = '';
  let at = 0;
  for (const { start, end, open, close } of wraps) {
    html += paintRange(text, tokens, at, start) + open + paintRange(text, tokens, start, end) + close;
    at = end;
  }
  return html + paintRange(text, tokens, at, text.length);
}

function paintRange(text: string, tokens: Token[], from: number, to: number): string {
  let html = '';
  let at = from;
  for (const token of tokens) {
    const start = Math.max(token.start, from);
    const end = Math.min(token.end, to);
    if (start >= end) continue;
    html += `${escapeHtml(text.slice(at, start))}<span class="${token.colour}">${escapeHtml(text.slice(start, end))}</span>`;
    at = end;
  }
  return html + escapeHtml(text.slice(at, to));
}
