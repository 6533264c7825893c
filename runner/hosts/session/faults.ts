import type { ProcessResult } from '../../process/run.ts';
import type { Fault } from '../../schema/trial.ts';
import type { SessionEnd } from '../host.ts';
import { keepStart, lastWords } from './words.ts';

export type Failure = Extract<SessionEnd, { status: 'fault' }>;

export type CutShort = Extract<SessionEnd, { status: 'cut-short' }>;

/** Only words that no provider uses for a limit that passes, as Gemini and Azure use "quota" and "billing". */
const SPENT =
  /usage limit|spend(ing)? (limit|cap)|hit your .{0,30}limit|(daily|weekly|monthly|hour) limit|credit balance|insufficient[ _](funds|balance|credits|quota)|out of (extra usage|credits)/i;
const TEMPORARY = /not your usage limit|per[ _-]?(minute|second)/i;

/** The status that an error's type stands for. A spent account comes with 400 and 429 too, and its type decides. */
const TYPES = new Map([
  ['authentication_failed', 401],
  ['billing_error', 402],
  ['insufficient_quota', 402],
  ['model_not_found', 404],
  ['rate_limit', 429],
  ['server_error', 500],
]);

const OVERFLOW =
  /(prompt|input) (is|as) too long|context[ _](length|window|limit)|exceeds the maximum number of tokens|request (is )?too large/i;
const FILTERED = /content[ _](filter|management policy|policy)/i;

const OUTAGES: Fault[] = ['auth', 'model-unavailable', 'usage-limit', 'rate-limit', 'provider'];

const CAUSES = {
  refusal: 'The model refused',
  'output-limit': 'The model reached its output limit',
  context: "The conversation overflowed the model's context",
  loop: 'The host stopped the model for repeating itself',
};

/** What the words say, for a failure that has no HTTP status. The first match decides. */
const WORDS: [RegExp, Fault][] = [
  [/not logged in|unauthori[sz]ed|authenticat|api.?key|credentials|token (has )?(expired|refresh)/i, 'auth'],
  [/model ?(not ?found|unavailable)|issue with the selected model/i, 'model-unavailable'],
  [/rate.?limit|too many requests|throttl|quota/i, 'rate-limit'],
  [
    /overloaded|connect|socket|ECONN|ENOTFOUND|ETIMEDOUT|timed out|fetch failed|certificate|malformed response/i,
    'provider',
  ],
];

export function fail(fault: Fault, message: string, retryAfterMs?: number): Failure {
  return { status: 'fault', fault, message: keepStart(message, 4000), ...(retryAfterMs && { retryAfterMs }) };
}

export function cutShort(cause: CutShort['cause'], words?: string): CutShort {
  return { status: 'cut-short', cause, message: `${CAUSES[cause]}${words ? `: ${keepStart(words, 4000)}` : '.'}` };
}

/** For a request that the provider rejected for what it held, which is the session's doing. */
export function findCutShort(words: string, status: number | undefined): CutShort | undefined {
  if (status !== undefined && status !== 400 && status !== 413) return undefined;
  if (status === 413 || OVERFLOW.test(words)) return cutShort('context', words);
  return FILTERED.test(words) ? cutShort('refusal', words) : undefined;
}

/** Tells what went wrong with a request to the model: by its status and its error's types, and last by its words. */
export function classify(words: string, given: number | undefined, otherwise: Fault, types: string[] = []): Fault {
  const implied = types.flatMap((type) => TYPES.get(type) ?? []);
  const status = given ?? implied[0];
  if (status === 401) return 'auth';
  if (status === 404) return 'model-unavailable';
  if (status !== undefined && (status >= 500 || status === 408)) return 'provider';
  if (status === 402 || implied.includes(402) || (SPENT.test(words) && !TEMPORARY.test(words))) return 'usage-limit';
  if (status === 403) return 'auth';
  if (status === 429) return 'rate-limit';
  if (status === 400 && /(invalid|unknown|unsupported) model|model identifier is invalid/i.test(words)) {
    return 'model-unavailable';
  }
  if (status !== undefined && status >= 400) return 'host';
  return WORDS.find(([pattern]) => pattern.test(words))?.[1] ?? otherwise;
}

/** What a failed request means for the session. */
export function readRequestFailure(
  words: string,
  status: number | undefined,
  types: string[] = [],
): Failure | CutShort {
  return findCutShort(words, status) ?? fail(classify(words, status, 'host', types), words);
}

/** Whether the provider or the account is at fault, rather than the session. */
export function isOutage(end: Failure | CutShort): end is Failure {
  return end.status === 'fault' && OUTAGES.includes(end.fault);
}

/** Whether waiting may cure it. */
export function isTemporary(fault: Fault | undefined): boolean {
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
