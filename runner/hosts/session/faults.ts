import type { ProcessResult } from '../../process/run.ts';
import type { Fault } from '../../schema/trial.ts';
import type { SessionEnd } from '../host.ts';
import { keepStart, lastWords } from './words.ts';

export type Failure = Extract<SessionEnd, { status: 'fault' }>;

export type CutShort = Extract<SessionEnd, { status: 'cut-short' }>;

/** What an error's code or type stands for, whatever its status and words. Each host passes on those that it has. */
const CODES: [RegExp, Fault | CutShort['cause']][] = [
  [
    /^(billing_error|insufficient_quota|usage_not_included)$|(usage|spend)_limit|(daily|weekly|monthly)_rate_limit/,
    'usage-limit',
  ],
  [/^(authentication_failed|unauthorized|invalid_api_key)$/, 'auth'],
  [/^(model_not_(found|supported)|unsupported_model)$/, 'model-unavailable'],
  [/^context_(length_exceeded|window_exceeded|limit)$|max_prompt_tokens/, 'context'],
  [/^(invalid_prompt|content_filter|\w+_policy(_violation)?)$/, 'refusal'],
  [/(^|_)rate_limit(ed|_exceeded)?$/, 'rate-limit'],
  [/server_(error|overloaded)$|connection_failed$|^response_stream_disconnected$/, 'provider'],
];

/** Only words that no provider uses for a limit that passes, as Gemini and Azure use "quota" and "billing". */
const SPENT =
  /usage limit|spend(ing)? (limit|cap)|hit your .{0,30}limit|(daily|weekly|monthly|hour) (rate )?(limit|quota)|per[ _-]?day\b|reset after \d+h|upgrade to (plus|pro)|credit balance|insufficient[ _](funds|balance|credits|quota)|out of (extra usage|credits)/i;
/** A plan that has no quota at all for the model. */
const NO_QUOTA = /\blimit: 0(?![\d.])/;
const PER_MINUTE = /per[ _-]?(min|second)/i;
const NOT_SPENT = /not your usage limit/i;

/** Some providers send these with a plain 400. */
const BAD_LOGIN =
  /api.?key (is )?(not valid|invalid|expired)|API_KEY_INVALID|(invalid|incorrect) (x-)?api.?key|refresh token|sign in again|invalid_grant/i;
const BAD_MODEL =
  /(invalid|unknown|unsupported) model|model identifier is invalid|model is not (supported|available)|model ?(not ?found|unavailable)|issue with the selected model/i;

const OVERFLOW =
  /(prompt|input) (is|as) too long|context[ _](length|window|limit)|exceeds the maximum number of tokens|token count .{0,30}exceeds|request (is )?too large/i;
const FILTERED = /content[ _](filter|management policy|policy)|(was|been) flagged (as|for)|^invalid prompt/i;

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
export function findCutShort(words: string, status: number | undefined, codes: string[] = []): CutShort | undefined {
  const coded = readCodes(codes);
  if (coded === 'context' || coded === 'refusal') return cutShort(coded, words);
  // "Request too large" is also said of a limit on tokens a minute.
  if (coded === 'rate-limit' || PER_MINUTE.test(words)) return undefined;
  if (status !== undefined && status !== 400 && status !== 413) return undefined;
  if (status === 413 || OVERFLOW.test(words)) return cutShort('context', words);
  return FILTERED.test(words) ? cutShort('refusal', words) : undefined;
}

/** Tells what went wrong with a request to the model: by its error's codes and its status, and last by its words. */
export function classify(words: string, status: number | undefined, otherwise: Fault, codes: string[] = []): Fault {
  const coded = readCodes(codes);
  if (status === 401) return 'auth';
  if (status === 404) return 'model-unavailable';
  if (status !== undefined && (status >= 500 || status === 408)) return 'provider';
  if (coded === 'provider' && status === undefined) return coded;
  const isSpent = NO_QUOTA.test(words) || (SPENT.test(words) && !PER_MINUTE.test(words) && !NOT_SPENT.test(words));
  if (status === 402 || coded === 'usage-limit' || isSpent) return 'usage-limit';
  if (coded === 'auth' || coded === 'model-unavailable' || coded === 'rate-limit') return coded;
  if (status === 403) return 'auth';
  if (status === 429 || PER_MINUTE.test(words)) return 'rate-limit';
  if (BAD_LOGIN.test(words)) return 'auth';
  if (BAD_MODEL.test(words)) return 'model-unavailable';
  if (status !== undefined && status >= 400) return 'host';
  return WORDS.find(([pattern]) => pattern.test(words))?.[1] ?? otherwise;
}

/** What a failed request means for the session. */
export function readRequestFailure(
  words: string,
  status: number | undefined,
  codes: string[] = [],
): Failure | CutShort {
  return findCutShort(words, status, codes) ?? fail(classify(words, status, 'host', codes), words);
}

/** A host may pass on the provider's whole reply as its words, with the codes in it. */
export function listQuotedCodes(words: string): string[] {
  return [...words.matchAll(/"(?:code|type)": ?"(\w+)"/g)].map(([, code = '']) => code);
}

function readCodes(codes: string[]): Fault | CutShort['cause'] | undefined {
  return CODES.find(([pattern]) => codes.some((code) => pattern.test(code)))?.[1];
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
