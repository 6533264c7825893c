import type { z } from 'zod';
import { messageOf } from '../common/diagnostic.ts';
import { LIMITS } from '../common/limits.ts';
import type { Typo } from '../common/pattern.ts';
import { compilePattern, escapePattern, findPatternTypo } from '../common/pattern.ts';
import { clip } from '../common/text.ts';
import { formatList, formatNumber } from '../common/units.ts';
import type { Evidence, Match } from '../schema/check-result.ts';
import { type CheckContext, type Finding, LISTED, passIf } from './context.ts';
import type { textSearch } from './keys.ts';
import { collectRanges, matchBounded, type Range, testQuickly } from './match.ts';
import { UncheckableWork } from './unchecked.ts';

const QUOTED = 240;

/** From here on, the length of the agent's text can use up the time of an ordinary expression, such as `.*x`. */
const LONG_TEXT = 32_000;

export type Search = z.output<z.ZodObject<typeof textSearch>>;

/** The verdict comes from the real text. The positions are those in the redacted text, which is what a reader sees. */
export async function searchText(
  search: Search,
  original: string,
  { redact }: Pick<CheckContext, 'redact'>,
  counts?: (match: Match) => boolean,
): Promise<Finding> {
  const text = asksAboutLineEnds(search) ? original : original.replaceAll('\r\n', '\n');
  const find = async (within: string): Promise<Match[]> =>
    locateRanges(within, await findRanges(search, within)).filter(counts ?? Boolean);
  const found = await find(text);
  const shown = found.length > 0 ? redact(text) : text;
  const matches = (shown === text ? found : await find(shown)).slice(0, LISTED);
  const evidence = { ...quoteSearch(search), lines: countLines(text), matchCount: found.length, matches };
  return { verdict: passIf(found.length > 0 !== search.negate), evidence };
}

/** For any other pattern, CRLF is read as LF. */
export function asksAboutLineEnds({ pattern, regex }: Search): boolean {
  return (regex ? /\r|\\r/ : /\r/).test(pattern);
}

/** Adds up one search over several files. */
export class Tally {
  readonly #search: Search;
  readonly #matches: Match[] = [];
  #count = 0;

  constructor(search: Search) {
    this.#search = search;
  }

  add(path: string, matches: Match[] = [], count = matches.length): void {
    this.#count += count;
    this.#matches.push(...matches.slice(0, LISTED - this.#matches.length).map((match) => ({ path, ...match })));
  }

  finish(): Finding {
    const evidence = { ...quoteSearch(this.#search), matchCount: this.#count, matches: this.#matches };
    return { verdict: passIf(this.#count > 0 !== this.#search.negate), evidence };
  }
}

function quoteSearch({ pattern, regex, negate }: Search): Evidence {
  return { pattern, ...(regex && { regex }), ...(negate && { negate }) };
}

export async function findRanges(
  search: Pick<Search, 'pattern' | 'regex'> & Partial<Search>,
  text: string,
): Promise<Range[]> {
  const { pattern, regex, ignoreCase, multiline } = search;
  const flags = `g${ignoreCase ? 'i' : ''}${multiline ? 'ms' : ''}${search.flags ?? ''}`;
  if (!regex) return collectRanges(compilePattern(spellLiteral(pattern), flags), text);
  const { ranges, timedOut, fault } = await matchBounded(compilePattern(pattern, flags), text, LIMITS.regexMs);
  if (fault === undefined || ranges.length > 0) return ranges;
  const cause = `the regular expression /${pattern}/ ${timedOut ? `took more than ${LIMITS.regexMs / 1000} s` : `failed: ${fault}`}`;
  if (text.length > LONG_TEXT) throw new UncheckableWork(`${cause}, on ${formatNumber(text.length)} characters`);
  throw new Error(timedOut ? `${cause}; avoid nested repetition` : cause);
}

export async function matchesAny(pattern: string, texts: string[], flags?: string): Promise<boolean> {
  for (const text of texts) if ((await findRanges({ pattern, regex: true, flags }, text)).length > 0) return true;
  return false;
}

/** Those of many short texts that a regular expression matches. */
export async function pickMatching(pattern: string, flags: string | undefined, texts: string[]): Promise<Set<string>> {
  const known = testQuickly(compilePattern(pattern, `g${flags ?? ''}`), texts);
  const matching = new Set<string>();
  for (const text of texts) if (known.get(text) ?? (await matchesAny(pattern, [text], flags))) matching.add(text);
  return matching;
}

/** An accent is one character or two, depending on what saved the text. */
function spellLiteral(pattern: string): string {
  const forms = new Set([pattern, pattern.normalize('NFC'), pattern.normalize('NFD')]);
  return [...forms].map(escapePattern).join('|');
}

export function locateRanges(text: string, ranges: Range[]): Match[] {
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

export function describeSearch({ pattern = '', regex }: Pick<Evidence, 'pattern' | 'regex'>, found: boolean): string {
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

/** Where a search of several files found its pattern: ", at a.ts:3 and b.ts:9". */
export function describePlaces({ matches = [], matchCount = 0 }: Evidence): string {
  const places = [...new Set(matches.map(({ path, line }) => `${path}:${line}`))];
  return places.length === 0
    ? ''
    : `, at ${formatList(places, 3, matchCount > matches.length ? matchCount : places.length)}`;
}

export function findFlagTypo({
  pattern,
  regex,
  flags = '',
}: Pick<Search, 'pattern' | 'regex' | 'flags'>): Typo | undefined {
  if (!regex && /[ms]/.test(flags))
    return { message: 'The flags m and s only apply to a regular expression', next: 'Set "regex": true.' };
  if (!regex || !flags.includes('u') || findPatternTypo(pattern, true)) return undefined;
  try {
    compilePattern(pattern, flags);
    return undefined;
  } catch (thrown) {
    return { message: messageOf(thrown), next: 'Leave out the flag u.' };
  }
}
