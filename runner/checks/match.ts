import { once } from 'node:events';
import { createContext, Script } from 'node:vm';
import { parentPort, Worker, workerData } from 'node:worker_threads';

const MOST_MATCHES = 10_000;

/** How long an expression may hold up the main thread, and with it the clocks of the other trials. */
const INLINE_MS = 10;

export type Range = [start: number, end: number];

/** The ranges that were found before the search ended, and what ended it early. */
interface Matches {
  ranges: Range[];
  timedOut?: boolean;
  fault?: string;
}

/** Nearly every search ends at once. One that does not starts again on a thread of its own, with `limitMs`. */
export async function matchBounded(expression: RegExp, text: string, limitMs: number): Promise<Matches> {
  const quick = matchWithin(expression, text, INLINE_MS);
  if (!quick.timedOut) return quick;
  const search = [expression, text, limitMs];
  const [matches] = await once(
    new Worker(new URL('./match.ts', import.meta.url), { workerData: { search }, execArgv: [] }),
    'message',
  );
  return matches;
}

/** Rules share their patterns, and sessions their commands. */
const tested = { chars: 0, results: new Map<string, Map<string, boolean>>() };
const MOST_TESTED_CHARS = 500_000;

/** Whether each text matches, for as many as a quick look gets through. One time limit costs less than one for each. */
export function testQuickly(expression: RegExp, texts: string[]): Map<string, boolean> {
  if (tested.chars > MOST_TESTED_CHARS) Object.assign(tested, { chars: 0, results: new Map() });
  const known = tested.results.get(`${expression}`) ?? new Map<string, boolean>();
  tested.results.set(`${expression}`, known);
  const fresh = texts.filter((text) => !known.has(text));
  for (const text of fresh) tested.chars += text.length;
  if (fresh.length > 0)
    runWithin(INLINE_MS, () => {
      for (const text of fresh) known.set(text, text.search(expression) >= 0);
    });
  return known;
}

export function collectRanges(expression: RegExp, text: string, ranges: Range[] = []): Range[] {
  for (const match of text.matchAll(expression)) {
    if (ranges.push([match.index, match.index + match[0].length]) === MOST_MATCHES) break;
  }
  return ranges;
}

let runner: { script: Script; context: { work?: () => void } } | undefined;

function matchWithin(expression: RegExp, text: string, timeout: number): Matches {
  const ranges: Range[] = [];
  return { ranges, ...runWithin(timeout, () => collectRanges(expression, text, ranges)) };
}

/** A script's timeout is the one way to stop a regular expression that is running. */
function runWithin(timeout: number, work: () => void): Omit<Matches, 'ranges'> {
  runner ??= { script: new Script('work()'), context: createContext({}) };
  runner.context.work = work;
  try {
    runner.script.runInContext(runner.context, { timeout });
    return {};
  } catch (thrown) {
    const { code, message } = thrown as NodeJS.ErrnoException;
    return { timedOut: code === 'ERR_SCRIPT_EXECUTION_TIMEOUT', fault: message };
  }
}

if (workerData?.search) parentPort?.postMessage(matchWithin(...(workerData.search as Parameters<typeof matchWithin>)));
