import type { z } from 'zod';
import { LIMITS } from '../common/limits.ts';
import { compilePattern } from '../common/pattern.ts';
import { clip } from '../common/text.ts';
import { formatList } from '../common/units.ts';
import type { Evidence, Match } from '../schema/check-result.ts';
import { type CheckContext, type Finding, LISTED, passIf } from './context.ts';
import type { textSearch } from './keys.ts';
import { collectRanges, matchBounded, type Range } from './match.ts';

const QUOTED = 240;

type Search = z.output<z.ZodObject<typeof textSearch>>;

/** The verdict comes from the real text. The positions are those in the redacted text, which is what a reader sees. */
export async function searchText(
  search: Search,
  original: string,
  { redact }: Pick<CheckContext, 'redact'>,
): Promise<Finding> {
  const { pattern, regex, negate } = search;
  // Line ends count only for a pattern that asks about them.
  const text = (regex ? /\r|\\r/ : /\r/).test(pattern) ? original : original.replaceAll('\r\n', '\n');
  const found = await findRanges(search, text);
  const shown = found.length > 0 ? redact(text) : text;
  const evidence: Evidence = {
    pattern,
    ...(regex && { regex }),
    ...(negate && { negate }),
    lines: countLines(text),
    matchCount: found.length,
    matches: locateRanges(shown, (shown === text ? found : await findRanges(search, shown)).slice(0, LISTED)),
  };
  return { verdict: passIf(found.length > 0 !== negate), evidence };
}

export async function findRanges(search: Omit<Search, 'negate'>, text: string): Promise<Range[]> {
  const { pattern, regex, ignoreCase, multiline } = search;
  const flags = `g${ignoreCase ? 'i' : ''}${multiline ? 'ms' : ''}`;
  if (!regex) return collectRanges(new RegExp(spellLiteral(pattern), flags), text);
  const { ranges, timedOut, fault } = await matchBounded(compilePattern(pattern, flags), text, LIMITS.regexMs);
  if (fault === undefined || ranges.length > 0) return ranges;
  const cause = timedOut ? `took more than ${LIMITS.regexMs / 1000} s; avoid nested repetition` : `failed: ${fault}`;
  throw new Error(`the regular expression /${pattern}/ ${cause}`);
}

/** An accent is one character or two, depending on what saved the text. */
function spellLiteral(pattern: string): string {
  const forms = new Set([pattern, pattern.normalize('NFC'), pattern.normalize('NFD')]);
  return [...forms].map((form) => form.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|');
}

function locateRanges(text: string, ranges: Range[]): Match[] {
  let [line, lineStart] = [1, 0];
  let lineEnd = text.indexOf('\n');
  const advance = (offset: number): [line: number, column: number] => {
    for (; lineEnd >= 0 && lineEnd < offset; lineEnd = text.indexOf('\n', lineStart))
      [line, lineStart] = [line + 1, lineEnd + 1];
    return [line, offset - lineStart + 1];
  };
  return ranges.map(([start, end]) => {
    const [startLine, column] = advance(start);
    const stop = lineEnd < 0 ? text.length : lineEnd;
    const from = stop - lineStart > QUOTED ? Math.max(lineStart, start - QUOTED / 4) : lineStart;
    const quote = `${from > lineStart ? '…' : ''}${text.slice(from, Math.min(stop, from + QUOTED))}${from + QUOTED < stop ? '…' : ''}`;
    const [endLine, endColumn] = advance(end);
    return { line: startLine, column, endLine, endColumn, text: quote.toWellFormed() };
  });
}

function countLines(text: string): number {
  let lines = text === '' || text.endsWith('\n') ? 0 : 1;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) lines++;
  return lines;
}

export function describeSearch({ pattern = '', regex }: Evidence, found: boolean): string {
  const text = clip(pattern, 120);
  return `${found ? '' : 'never '}${regex ? `matches /${text}/` : `mentions "${text}"`}`;
}

export function describeMatches(evidence: Evidence, passed: boolean): string {
  if (evidence.pattern === undefined) return 'is not a regular file';
  const lines = [...new Set(evidence.matches?.map(({ line }) => String(line)))];
  const where = lines.length === 0 ? '' : ` on ${lines.length === 1 ? 'line' : 'lines'} ${formatList(lines)}`;
  const unwanted = evidence.negate && !passed ? ', and must not' : '';
  return `${describeSearch(evidence, passed !== Boolean(evidence.negate))}${where}${unwanted}`;
}
