import { plural } from '../../runner/common/units.ts';
import type { CheckResult } from '../../runner/schema/check-result.ts';
import { findLineStarts, findMarks } from './marks.ts';
import { renderSource } from './source.ts';

const MOST_MATCHES = 5;
const CONTEXT = 1;

/** The lines that a check matched, in context. Each number links to that line of the file, if the page shows it. */
export function renderExcerpts(
  check: CheckResult,
  file: { id: string; text?: string; shown?: string } | undefined,
  rest?: string,
): string {
  const { matches = [], matchCount = matches.length } = check.evidence;
  if (matches.length === 0) return '';
  const first = matches.slice(0, MOST_MATCHES);
  const parts =
    file?.text === undefined
      ? first.map(({ line, text }) => renderSource(text, { from: { line, offset: 0 } }))
      : renderInContext(check, first, { ...file, text: file.text }, rest);
  const more =
    matchCount > first.length
      ? `<p class="note">The first ${first.length} of ${plural(matchCount, 'match', 'matches')}.</p>`
      : '';
  return `<div class="panel excerpts">${parts.join('')}${more}</div>`;
}

function renderInContext(
  check: CheckResult,
  matches: { line: number; endLine: number }[],
  { id, text, shown = text }: { id: string; text: string; shown?: string },
  rest?: string,
): string[] {
  const starts = findLineStarts(text);
  const marks = findMarks(text, [check]);
  const ranges: { first: number; last: number }[] = [];
  for (const { line, endLine } of matches.filter((match) => starts[match.line - 1] !== undefined)) {
    const range = { first: Math.max(1, line - CONTEXT), last: Math.min(endLine, line + 5) + CONTEXT };
    const previous = ranges.at(-1);
    if (previous && range.first <= previous.last + 1) previous.last = Math.max(previous.last, range.last);
    else ranges.push(range);
  }
  const link = (line: number): string | undefined =>
    (starts[line - 1] ?? 0) < shown.length ? `#${id}-L${line}` : rest && `${rest}#${id}-L${line}`;
  return ranges.map(({ first, last }) => {
    const offset = starts[first - 1] ?? 0;
    return renderSource(text.slice(offset, starts[last]), { marks, from: { line: first, offset }, link });
  });
}
