import type { ProcessResult } from '../process/run.ts';
import type { Fault } from '../schema/trial.ts';
import type { SessionEnd } from './host.ts';
import { keepStart, lastWords } from './words.ts';

export type Failure = Extract<SessionEnd, { status: 'fault' }>;

const SPENT =
  /usage limit|spend(ing)? (limit|cap)|hit your .{0,30}limit|(daily|weekly|monthly|hour) limit|quota|credit balance|billing|insufficient (funds|balance|credits)|out of (extra usage|credits)/i;
const PASSING = /not your usage limit|per[ _-]?(minute|second)/i;

/** What the words say, for a failure that has no HTTP status. The first match decides. */
const WORDS: [RegExp, Fault][] = [
  [/not logged in|unauthori[sz]ed|authenticat|api.?key|credentials|token (has )?(expired|refresh)/i, 'auth'],
  [/model ?(not ?found|unavailable)|issue with the selected model/i, 'model-unavailable'],
  [/rate.?limit|too many requests|throttl/i, 'rate-limit'],
  [
    /overloaded|connect|socket|ECONN|ENOTFOUND|ETIMEDOUT|timed out|fetch failed|certificate|malformed response/i,
    'provider',
  ],
];

export function fail(fault: Fault, message: string, retryAfterMs?: number): Failure {
  return { status: 'fault', fault, message: keepStart(message, 4000), ...(retryAfterMs && { retryAfterMs }) };
}

/** Tells what went wrong with a request to the model. Providers use 400 and 429 for a spent account too. */
export function classify(words: string, status: number | undefined, otherwise: Fault): Fault {
  if (status === 401) return 'auth';
  if (status !== undefined && (status >= 500 || status === 408)) return 'provider';
  if (status === 402 || (SPENT.test(words) && !PASSING.test(words))) return 'usage-limit';
  if (status === 403) return 'auth';
  if (status === 404) return 'model-unavailable';
  if (status === 429) return 'rate-limit';
  if (status === 400 && /(invalid|unknown|unsupported) model|model identifier is invalid/i.test(words)) {
    return 'model-unavailable';
  }
  if (status !== undefined && status >= 400) return 'host';
  return WORDS.find(([pattern]) => pattern.test(words))?.[1] ?? otherwise;
}

/** Whether the provider or the account is at fault, rather than the session. */
export function isOutage({ fault }: Failure): boolean {
  return ['auth', 'model-unavailable', 'usage-limit', 'rate-limit', 'provider'].includes(fault);
}

/** Whether waiting may cure it. */
export function isPassing({ fault }: Failure): boolean {
  return fault === 'rate-limit' || fault === 'provider';
}

/** For a host that ended with neither an answer nor an error event. */
export function failUnfinished(title: string, result: ProcessResult, hasStarted: boolean): Failure {
  const words = result.startError ?? lastWords(result.stderr);
  const when = hasStarted ? 'without finishing' : 'before its first request';
  const what = result.startError ? 'did not start' : `${describeExit(result)} ${when}`;
  return fail(hasStarted ? 'host' : 'startup', `${title} ${what}${words ? `: ${words}` : '.'}`);
}

export function describeExit({ exitCode }: ProcessResult): string {
  return exitCode === null ? 'was ended by a signal' : `exited with status ${exitCode}`;
}
