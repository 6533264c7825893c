import { once } from 'node:events';
import { createContext, Script } from 'node:vm';
import { parentPort, Worker, workerData } from 'node:worker_threads';

const MOST_MATCHES = 10_000;

/** How long an expression may hold up the main thread, and with it the clocks of the other trials. */
const INLINE_MS = 10;

/** About as many steps as an expression takes in that time. */
const INLINE_STEPS = 10_000_000;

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

/** Whether each text matches, for as many as a quick look gets through. One time limit costs less than one for each. */
export function testQuickly(expression: RegExp, texts: string[]): Map<string, boolean> {
  const known = new Map<string, boolean>();
  runWithin(INLINE_MS, boundSteps(expression, texts), () => {
    for (const text of texts) known.set(text, text.search(expression) >= 0);
  });
  return known;
}

/**
 * The most ways in which an expression can be tried on the texts: from each place, with each length for each repetition
 * or back reference, and with both sides of each choice. A repeated group has no such bound.
 */
function boundSteps({ source }: RegExp, texts: string[]): number {
  if (/\)[*+{]/.test(source)) return Number.POSITIVE_INFINITY;
  const count = (sign: RegExp): number => source.match(sign)?.length ?? 0;
  const [lengths, choices] = [count(/[*+{]|\\[\dk]/g), count(/[?|]/g)];
  return texts.reduce((sum, { length }) => sum + (length + 1) ** (1 + lengths), 0) * 2 ** choices * source.length;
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
  return {
    ranges,
    ...runWithin(timeout, boundSteps(expression, [text]), () => collectRanges(expression, text, ranges)),
  };
}

/** A script's timeout is the one way to stop a regular expression that is running. It costs a thread, which few steps do not need. */
function runWithin(timeout: number, steps: number, work: () => void): Omit<Matches, 'ranges'> {
  runner ??= { script: new Script('work()'), context: createContext({}) };
  runner.context.work = work;
  try {
    runner.script.runInContext(runner.context, steps > INLINE_STEPS ? { timeout } : {});
    return {};
  } catch (thrown) {
    const { code, message } = thrown as NodeJS.ErrnoException;
    return { timedOut: code === 'ERR_SCRIPT_EXECUTION_TIMEOUT', fault: message };
  }
}

if (workerData?.search) parentPort?.postMessage(matchWithin(...(workerData.search as Parameters<typeof matchWithin>)));
