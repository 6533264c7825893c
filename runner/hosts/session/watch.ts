import { listShellCommands } from '../../common/shell/commands.ts';
import { seemsToCheck } from '../../common/shell/writes.ts';
import { formatDuration } from '../../common/units.ts';
import type { ProcessResult } from '../../process/run.ts';
import type { ToolEvent, TranscriptEvent } from '../../schema/transcript.ts';
import { countTokens, type Note, type Usage } from '../../schema/trial.ts';
import type { SessionEnd, Turn } from '../host.ts';
import { type Failure, fail, isTemporary } from './faults.ts';
import type { Recorder } from './transcript.ts';

/** A host may retry this often in a row, which rides out a blip without losing the session's work. */
export const HOST_RETRIES = 3;

/** A longer wait is left to the run, so that it does not use up the trial's time. */
export const LONGEST_WAIT_MS = 30_000;

/** A model is down when it is silent for half of the time that its first answer left, within these bounds. */
const SILENCE_MS = { least: 10_000, most: 120_000 };

/** How long a background shell may outlast the answer. If it ends by then, the agent hears of it and may go on. */
const LINGER_MS = 5000;

/** What a session waits for: the model, the agent's own work, or only the shells that it left in the background. */
export type Awaited = 'model' | 'work' | 'leftovers';

export type Limits = Pick<
  Turn,
  'timeoutMs' | 'maxTokens' | 'maxTurns' | 'excludesCacheReads' | 'stopAtSkill' | 'onTokens' | 'signal'
>;

/** Stops a session at a limit, in an outage, or when it lingers. */
export class Watch {
  readonly #request: Limits;
  readonly #stopper = new AbortController();
  #stoppedFor?: SessionEnd;
  #outage?: Failure;
  #tokens = 0;
  readonly #started = performance.now();
  /** In milliseconds from the session's start. The time before it is the host's, and long on a busy machine. */
  #answeredAt?: number;
  #awaited: Awaited = 'model';
  /** When the session last moved, in milliseconds from its start. */
  #movedAt = 0;
  #linger?: NodeJS.Timeout;

  constructor(request: Limits) {
    this.#request = request;
  }

  /** Ends the host's process. */
  get signal(): AbortSignal {
    return AbortSignal.any([this.#request.signal, this.#stopper.signal]);
  }

  get stoppedFor(): SessionEnd | undefined {
    return this.#stoppedFor;
  }

  /** Takes the running total. */
  count(usage: Usage): void {
    const tokens = countTokens(usage, this.#request.excludesCacheReads);
    if (tokens <= this.#tokens) return;
    this.#tokens = tokens;
    this.markAnswered();
    this.#request.onTokens?.(tokens);
    if (tokens > this.#request.maxTokens) this.stop({ status: 'budget-exceeded' });
  }

  /** Takes the running count of the main agent's model calls, and whether a skill has loaded. */
  follow(modelCalls: number, { hasLoadedSkill }: Recorder): void {
    const { stopAtSkill, maxTurns = Number.POSITIVE_INFINITY } = this.#request;
    if (stopAtSkill && hasLoadedSkill) this.stop({ status: 'completed', atSkill: true });
    if (modelCalls > maxTurns) this.stop({ status: 'budget-exceeded', limit: 'turns' });
  }

  /** The model has begun a reply, which may be long before its tokens are known. */
  markAnswered(): void {
    this.#answeredAt ??= performance.now() - this.#started;
  }

  /** A piece of a reply has arrived, for a host that may already be running a tool that the reply asked for. */
  markStreaming(): void {
    this.markAnswered();
    this.recover();
    this.waitFor(this.#awaited);
  }

  /** The session has moved, and now waits for `awaited`. What a host does once it is told to stop does not count. */
  waitFor(awaited: Awaited, leftovers: ToolEvent[] = []): void {
    const now = performance.now() - this.#started;
    if (now >= this.#request.timeoutMs || this.#stopper.signal.aborted) return;
    this.#awaited = awaited;
    this.#movedAt = now;
    clearTimeout(this.#linger);
    if (awaited === 'leftovers' && !leftovers.some(mayBeAwaited))
      this.#linger = setTimeout(() => this.#stopper.abort(), LINGER_MS).unref();
  }

  /** Whether the agent had finished, and the host was stopped only for its background shells. */
  get lingered(): boolean {
    return this.#awaited === 'leftovers';
  }

  /** A request failed for the `times`th time in a row, and the host means to try again. */
  retry(failure: Failure, times: number): void {
    this.#outage = failure;
    const isHopeless =
      !isTemporary(failure.fault) || times > HOST_RETRIES || (failure.retryAfterMs ?? 0) > LONGEST_WAIT_MS;
    if (isHopeless) this.stop(failure);
  }

  /** A request failed, and the host is left to its own retries. */
  noteOutage(failure: Failure): void {
    this.#outage = failure;
  }

  /** The model answers again. */
  recover(): void {
    this.#outage = undefined;
  }

  stop(end: SessionEnd): void {
    this.#stoppedFor ??= end;
    this.#stopper.abort();
  }

  /** Why the session was stopped unfinished, if it was. Time that ran out during an outage is not the harness's doing. */
  explain(result: ProcessResult): SessionEnd | undefined {
    if (this.#stoppedFor) return this.#stoppedFor;
    if (this.lingered && !this.#request.signal.aborted) return undefined;
    if (result.timedOut) return this.#outage ?? this.#explainSilence() ?? { status: 'timeout' };
    return result.aborted ? { status: 'interrupted' } : undefined;
  }

  /** For a timeout that is graded though the agent never acted. */
  noteSilence(end: SessionEnd, events: TranscriptEvent[] = []): Note[] {
    const hasActed = this.#answeredAt !== undefined || events.some(({ type }) => type === 'tool');
    if (end.status !== 'timeout' || hasActed) return [];
    const message = 'Time ran out before the model began to answer: the limit is too short, or the provider is down.';
    return [{ code: 'model-silent', message }];
  }

  #explainSilence(): Failure | undefined {
    const { timeoutMs } = this.#request;
    const silence = timeoutMs - this.#movedAt;
    const left = timeoutMs - (this.#answeredAt ?? 0);
    const tooLong = Math.min(Math.max(left / 2, SILENCE_MS.least), SILENCE_MS.most);
    if (this.#awaited !== 'model' || silence < tooLong) return undefined;
    return fail('provider', `The model had sent nothing for ${formatDuration(Math.round(silence))} when time ran out.`);
  }
}

/**
 * Hosts tell a model to end its reply while a slow command runs, and say nothing that tells such a command from a server.
 * One that outlasted its call, or that tests or builds, gets the rest of the time.
 */
function mayBeAwaited({ status, target = '' }: ToolEvent): boolean {
  if (status === 'unfinished') return true;
  if (/watch|serve|(?<!\/)\b(dev|start)\b/.test(target)) return false;
  return listShellCommands(target).some(
    (command) => seemsToCheck(command) || command.words.some((word) => /^(build|install|ci|make)$/.test(word)),
  );
}
