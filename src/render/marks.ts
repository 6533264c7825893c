import type { CheckResult, Quote } from '../../runner/schema/check-result.ts';
import type { Range, Wrap } from './paint.ts';

/** Of one check. Another tool's report could list any number. */
const MOST_MARKS = 500;

/** What one check matched, as offsets into the whole text. */
export interface Mark extends Range {
  /** From 1, as pages number checks. */
  check: number;
  /** The check forbids this text, or a judge cited it for a failure. */
  unwanted: boolean;
}

export function findMarks(text: string, checks: CheckResult[]): Mark[] {
  const starts = findLineStarts(text);
  const offset = (line: number, column: number): number => (starts[line - 1] ?? text.length) + column - 1;
  const dissents = checks.flatMap((check) =>
    listQuotes([check]).filter(({ unwanted, line }) => line && unwanted !== (check.verdict === 'fail')),
  );
  const matched = checks.flatMap(({ index, verdict, evidence }) =>
    (evidence.matches ?? []).slice(0, MOST_MARKS).map((match) => ({
      start: offset(match.line, match.column),
      end: offset(match.endLine, match.endColumn),
      check: index + 1,
      unwanted: Boolean(evidence.negate || (evidence.votes && verdict === 'fail')),
    })),
  );
  return [...matched, ...dissents.flatMap((quote) => markQuote(text, quote, starts[(quote.line ?? 1) - 1]))];
}

/** A passage that a judge cited in one of its votes. */
export type Cited = Quote & Pick<Mark, 'check' | 'unwanted'>;

export function listQuotes(checks: CheckResult[]): Cited[] {
  return checks.flatMap(({ index, evidence: { votes = [] } }) =>
    votes
      .slice(0, 20)
      .flatMap(({ verdict, quotes }) =>
        quotes.slice(0, 10).map((quote) => ({ ...quote, check: index + 1, unwanted: verdict === 'fail' })),
      ),
  );
}

/** Finds a quote line by line from `from`. A line may begin with what the page shows apart: a field's name, or a diff's sign. */
export function markQuote(text: string, { text: quote, check, unwanted }: Cited, from = 0): Mark[] {
  let at = from;
  const lines = text.includes(quote, from) ? [quote] : quote.replace(/…$/, '').split('\n', 100);
  return lines.flatMap((line) => {
    const part = [line, line.replace(/^(\w+: |[+ -])/, '')].find((form) => form.trim() && text.includes(form, at));
    if (!part) return [];
    at = text.indexOf(part, at) + part.length;
    return { start: at - part.length, end: at, check, unwanted };
  });
}

export function findLineStarts(text: string): number[] {
  const starts = [0];
  for (let at = text.indexOf('\n'); at !== -1; at = text.indexOf('\n', at + 1)) starts.push(at + 1);
  return starts;
}

/** The `<mark>` elements of the `length` characters at `offset`. Where matches overlap, one element names both checks. */
export function wrapMarks(marks: Mark[], offset: number, length: number): Wrap[] {
  const inside = marks.filter(({ start, end }) => start < offset + length && end > offset);
  if (inside.length === 0) return [];
  const clamp = (at: number): number => Math.min(length, Math.max(0, at - offset));
  const edges = [...new Set(inside.flatMap(({ start, end }) => [clamp(start), clamp(end)]))].sort((a, b) => a - b);
  return edges.slice(1).flatMap((end, position) => {
    const start = edges[position] ?? 0;
    const covering = inside.filter((mark) => mark.start < offset + end && mark.end > offset + start);
    if (covering.length === 0) return [];
    const checks = [...new Set(covering.map(({ check }) => check))].join(', ');
    const tone = covering.some(({ unwanted }) => unwanted) ? ' class="unwanted"' : '';
    return { start, end, open: `<mark${tone} data-check="${checks}" title="Check ${checks}">`, close: '</mark>' };
  });
}
