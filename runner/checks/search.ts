import { createContext, Script } from 'node:vm';
import type { CheckOf } from '../schema/check.ts';
import type { Evidence, Match } from '../schema/check-result.ts';
import { codeOf, messageOf } from '../schema/diagnostic.ts';
import { LIMITS } from '../schema/limits.ts';
import { type CheckContext, type Finding, LISTED, passIf } from './context.ts';

const MOST_MATCHES = 10_000;
const QUOTED = 240;

type Search = Pick<CheckOf<'file-contains'>, 'pattern' | 'regex' | 'ignoreCase' | 'multiline' | 'negate'>;
type Range = [start: number, end: number];

export class RegexFailure extends Error {}

/** The verdict comes from the real text. The positions are those in the redacted text, which is what a reader sees. */
export function searchText(search: Search, original: string, { redact }: Pick<CheckContext, 'redact'>): Finding {
  const { pattern, regex, negate } = search;
  // Line ends count only for a pattern that asks about them.
  const text = (regex ? /\r|\\r/ : /\r/).test(pattern) ? original : original.replaceAll('\r\n', '\n');
  const found = findRanges(search, text);
  const shown = found.length > 0 ? redact(text) : text;
  const evidence: Evidence = {
    pattern,
    ...(regex && { regex }),
    ...(negate && { negate }),
    lines: countLines(text),
    matchCount: found.length,
    matches: locateRanges(shown, (shown === text ? found : findRanges(search, shown)).slice(0, LISTED)),
  };
  return { verdict: passIf(found.length > 0 !== negate), evidence };
}

export function findRanges(search: Omit<Search, 'negate'>, text: string): Range[] {
  const { pattern, regex, ignoreCase, multiline } = search;
  const source = regex ? pattern : spellLiteral(pattern);
  const expression = new RegExp(source, `g${ignoreCase ? 'i' : ''}${multiline ? 'ms' : ''}`);
  const ranges: Range[] = [];
  const collect = (): void => {
    for (const match of text.matchAll(expression)) {
      if (ranges.push([match.index, match.index + match[0].length]) === MOST_MATCHES) return;
    }
  };
  try {
    if (regex) runBounded(collect);
    else collect();
  } catch (thrown) {
    if (ranges.length > 0) return ranges;
    const slow = codeOf(thrown) === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
    const fault = slow
      ? `took more than ${LIMITS.regexMs / 1000} s; avoid nested repetition`
      : `failed: ${messageOf(thrown)}`;
    throw new RegexFailure(`the regular expression /${pattern}/ ${fault}`);
  }
  return ranges;
}

/** An accent is one character or two, depending on what saved the text. */
function spellLiteral(pattern: string): string {
  const forms = new Set([pattern, pattern.normalize('NFC'), pattern.normalize('NFD')]);
  return [...forms].map((form) => form.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|');
}

let runner: { script: Script; context: { work?: () => void } } | undefined;

/** A script's timeout is the one way to stop a regular expression that is running. */
function runBounded(work: () => void): void {
  runner ??= { script: new Script('work()'), context: createContext({}) };
  runner.context.work = work;
  runner.script.runInContext(runner.context, { timeout: LIMITS.regexMs });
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
