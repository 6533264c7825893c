import { type Fields, fields, string } from '../../common/json.ts';
import type { ProcessResult } from '../../process/run.ts';
import type { Turn } from '../host.ts';
import type { Failure } from '../session/faults.ts';
import { NO_USAGE, subtractUsage } from '../session/usage.ts';
import { LONGEST_WAIT_MS, type Watch } from '../session/watch.ts';
import { Account } from './account.ts';
import { readProgress, type Source } from './database.ts';
import type { Launch } from './launch.ts';
import { followLog } from './log.ts';

const POLL_MS = 250;

export interface Followed {
  result: ProcessResult;
  /** What the event stream told. */
  account: Account;
  hasStarted: boolean;
  sessionId?: string;
  /** From the log: what lay behind an "unexpected" error. */
  cause?: Failure;
}

/** Runs the host, and tells the watch of tokens and outages as they show in the stream, the log and the database. */
export async function followSession(
  launch: Pick<Launch, 'env' | 'launcher'> & { argv: string[] },
  request: Turn,
  source: Source,
  watch: Watch,
): Promise<Followed> {
  const account = new Account(request);
  const started = performance.now();
  let hasStarted = false;
  let cause: Failure | undefined;
  let sessionId: string | undefined;
  // The database also holds the conversation's earlier turns.
  const earlier = request.hasFollowUps ? readProgress(source) : undefined;
  let parts = earlier?.parts ?? 0;
  let wasBusy = false;
  let outage: { failure: Failure; times: number; at: number } | undefined;

  const recover = (): void => {
    outage = undefined;
    watch.recover();
  };
  const poll = (): void => {
    const progress = readProgress(source);
    if (!progress) return;
    watch.count(subtractUsage(progress.usage, earlier?.usage ?? NO_USAGE));
    if (progress.parts > parts || (source.major === 2 && !progress.retry)) recover();
    if (progress.isBusy || wasBusy || progress.parts > parts) watch.waitFor(progress.isBusy ? 'work' : 'model');
    ({ parts, isBusy: wasBusy } = progress);
    if (progress.retry) watch.retry(progress.retry.failure, progress.retry.times);
    // Version 1 does not say how long it means to wait, and the next try needs time for its first word.
    if (outage && performance.now() - outage.at > 2 * LONGEST_WAIT_MS) watch.stop(outage.failure);
  };
  const onEvent = (event: Fields): void => {
    const origin = { atMs: Math.round(performance.now() - started) };
    const part = fields(event, 'part');
    sessionId ??= string(event.sessionID);
    if (event.type === 'error') account.addError(event.error, origin);
    else hasStarted = true;
    if (hasStarted) watch.markAnswered();
    // Only the database can tell a silent model from a slow tool, so the next look at it decides.
    wasBusy = true;
    watch.waitFor('work');
    if (event.type === 'step_finish') recover();
    account.addPart(part, origin);
    if (account.usage) watch.count(account.usage);
    watch.follow(account.calls + Number(event.type === 'step_start'), account.recorder);
  };
  const onStderr = followLog({
    onRequestError(failure) {
      poll();
      outage = { failure, times: (outage?.times ?? 0) + 1, at: performance.now() };
      watch.retry(failure, outage.times);
    },
    onCause: (failure) => {
      cause ??= failure;
    },
    onFallback: (failure) => watch.stop(failure),
  });

  const timer = setInterval(poll, POLL_MS);
  try {
    const onLostEvent = (isTooLarge: boolean): void => account.recorder.markLost(isTooLarge);
    const result = await watch.run({ ...launch, onEvent, onLostEvent, onStderr });
    return { result, account, hasStarted, sessionId, cause };
  } finally {
    clearInterval(timer);
  }
}
