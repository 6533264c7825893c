import { type ProcessOptions, type ProcessResult, runProcess } from '../process/run.ts';
import { formatDuration } from '../schema/describe/units.ts';
import { LIMITS } from '../schema/limits.ts';
import type { Note } from '../schema/trial.ts';
import { type Failure, fail, isPassing } from './faults.ts';
import type { SessionEnd, SessionRequest } from './host.ts';
import { type Fields, isFields, parseJson } from './json.ts';

/** A host may retry this often in a row, which rides out a blip without losing the session's work. */
export const HOST_RETRIES = 3;

/** A longer wait is left to the run, so that it does not use up the trial's time. */
export const LONGEST_WAIT_MS = 30_000;

/** A model that has not begun its first reply by then is down. Before that, the time limit may just be too short. */
const SILENCE_MS = 120_000;

type Launch = Pick<ProcessOptions, 'argv' | 'env' | 'confinement' | 'onStderr' | 'stopSignal'> & {
  onEvent(event: Fields): void;
  onLostEvent(): void;
};

/** Runs a host that prints one JSON event a line, and stops it at the token limit or in an outage. */
export class Watch {
  readonly #request: SessionRequest;
  readonly #stopper = new AbortController();
  #stoppedFor?: SessionEnd;
  #outage?: Failure;
  #tokens = 0;
  #wasAnswered = false;

  constructor(request: SessionRequest) {
    this.#request = request;
  }

  run({ onEvent, onLostEvent, ...launch }: Launch): Promise<ProcessResult> {
    const { sandbox, prompt, timeoutMs, signal } = this.#request;
    const onLine = (line: string, cut: boolean): void => {
      const event = cut ? undefined : parseJson(line);
      if (isFields(event)) onEvent(event);
      else if (line.startsWith('{')) onLostEvent();
    };
    return runProcess({
      ...launch,
      env: { ...launch.env, ...this.#request.env },
      cwd: sandbox,
      input: prompt,
      timeoutMs,
      signal: AbortSignal.any([signal, this.#stopper.signal]),
      maxOutputBytes: LIMITS.outputBytes,
      lines: { maxBytes: LIMITS.lineBytes, onLine },
    });
  }

  /** Takes the running total. */
  count(tokens: number): void {
    if (tokens <= this.#tokens) return;
    this.#tokens = tokens;
    this.hear();
    this.#request.onTokens?.(tokens);
    if (tokens > this.#request.maxTokens) this.stop({ status: 'budget-exceeded' });
  }

  /** The model has begun a reply, which may be long before its tokens are known. */
  hear(): void {
    this.#wasAnswered = true;
  }

  /** A request failed for the `times`th time in a row, and the host means to try again. */
  retry(failure: Failure, times: number): void {
    this.#outage = failure;
    const isHopeless = !isPassing(failure) || times > HOST_RETRIES || (failure.retryAfterMs ?? 0) > LONGEST_WAIT_MS;
    if (isHopeless) this.stop(failure);
  }

  /** The model answers again. */
  recover(): void {
    this.#outage = undefined;
  }

  stop(end: SessionEnd): void {
    this.#stoppedFor ??= end;
    this.#stopper.abort();
  }

  /** Why the session was cut short, if it was. Time that ran out during an outage is not the harness's doing. */
  explain(result: ProcessResult): SessionEnd | undefined {
    if (this.#stoppedFor) return this.#stoppedFor;
    if (result.timedOut) return this.#outage ?? this.#judgeSilence() ?? { status: 'timeout' };
    return result.aborted ? { status: 'interrupted' } : undefined;
  }

  /** For a timeout that is graded though the agent never acted. */
  noteSilence(end: SessionEnd): Note[] {
    if (end.status !== 'timeout' || this.#wasAnswered) return [];
    const message = 'Time ran out before the model began to answer: the limit is too short, or the provider is down.';
    return [{ code: 'model-silent', message }];
  }

  #judgeSilence(): Failure | undefined {
    const { timeoutMs } = this.#request;
    if (this.#wasAnswered || timeoutMs < SILENCE_MS) return undefined;
    return fail('provider', `The model had not begun to answer after ${formatDuration(timeoutMs)}.`);
  }
}
