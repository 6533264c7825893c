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

export function collectRanges(expression: RegExp, text: string, ranges: Range[] = []): Range[] {
  for (const match of text.matchAll(expression)) {
    if (ranges.push([match.index, match.index + match[0].length]) === MOST_MATCHES) break;
  }
  return ranges;
}

let runner: { script: Script; context: { work?: () => void } } | undefined;

/** A script's timeout is the one way to stop a regular expression that is running. */
function matchWithin(expression: RegExp, text: string, timeout: number): Matches {
  const ranges: Range[] = [];
  runner ??= { script: new Script('work()'), context: createContext({}) };
  runner.context.work = () => collectRanges(expression, text, ranges);
  try {
    runner.script.runInContext(runner.context, { timeout });
    return { ranges };
  } catch (thrown) {
    const { code, message } = thrown as NodeJS.ErrnoException;
    return { ranges, timedOut: code === 'ERR_SCRIPT_EXECUTION_TIMEOUT', fault: message };
  }
}

if (workerData?.search) parentPort?.postMessage(matchWithin(...(workerData.search as Parameters<typeof matchWithin>)));
