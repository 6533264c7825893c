import { setTimeout as sleep } from 'node:timers/promises';
import { formatCost, plural } from '../schema/describe/units.ts';
import type { Fault, Trial } from '../schema/trial.ts';
import type { Job } from './options.ts';
import type { TrialResult } from './trial.ts';

/** Every later trial would meet these too. */
const FATAL: readonly (Fault | undefined)[] = [
  'startup',
  'auth',
  'model-unavailable',
  'usage-limit',
  'harness-not-loaded',
];
const PASSING: readonly (Fault | undefined)[] = ['rate-limit', 'provider'];

/** These end a trial before its host starts. */
const UNSTARTED: readonly (Fault | undefined)[] = ['setup'];

/** The wait before each retry, unless the provider names one. A provider that asks for more than the most is down. */
const BACKOFF_MS = [3000, 15_000];
const MOST_BACKOFF_MS = 300_000;

export interface Schedule {
  jobs: Job[];
  concurrency: number;
  sessions: number;
  maxCostUsd?: number;
  /** While this is pending only one trial runs, so that a rejected key is met once. */
  proven: Promise<unknown>;
  signal: AbortSignal;
  /** Runs and stores one attempt. Undefined means that it was interrupted. */
  attempt(job: Job): Promise<Omit<TrialResult, 'evidence'> | undefined>;
  skip(job: Job, reason: string): Promise<Trial | undefined>;
  onEnd(job: Job, trial?: Trial, retryInMs?: number): void;
}

/**
 * Runs the jobs in order, some at once. A fault or a failure to store stops new trials, while those in flight finish,
 * since they are paid for. Returns the trial that stopped the run, if one did.
 */
export async function runSchedule(schedule: Schedule): Promise<Trial | undefined> {
  const { jobs, maxCostUsd = Number.POSITIVE_INFINITY } = schedule;
  const stop = new AbortController();
  const signal = AbortSignal.any([schedule.signal, stop.signal]);
  let [sessions, cost, notBefore] = [0, 0, 0];
  let outage: Trial | undefined;

  const findCap = (): string | undefined => {
    if (sessions >= schedule.sessions) return `the cap of ${plural(schedule.sessions, 'session')} was reached`;
    return cost >= maxCostUsd ? `the cost cap of ${formatCost(maxCostUsd)} was reached` : undefined;
  };

  const runJob = async (job: Job): Promise<void> => {
    for (let retries = 0; ; retries++) {
      // One trial's rate limit is everyone's.
      while (!signal.aborted && notBefore > Date.now())
        await sleep(notBefore - Date.now(), 0, { signal }).catch(() => {});
      if (signal.aborted) return;
      const cap = findCap();
      if (cap) return schedule.onEnd(job, await schedule.skip(job, cap));
      sessions++;
      const { trial, retryAfterMs, outOfSpace } = (await schedule.attempt(job)) ?? {};
      cost += trial?.cost ?? 0;
      if (UNSTARTED.includes(trial?.fault)) sessions--;
      const wait = PASSING.includes(trial?.fault) ? findWait(retries, retryAfterMs) : undefined;
      const willRetry = wait !== undefined && !findCap() && !signal.aborted;
      schedule.onEnd(job, trial, willRetry ? wait : undefined);
      if (outOfSpace || FATAL.includes(trial?.fault) || (PASSING.includes(trial?.fault) && wait === undefined)) {
        outage ??= trial;
        stop.abort();
      }
      if (!willRetry) return;
      notBefore = Math.max(notBefore, Date.now() + wait);
    }
  };

  const queue = jobs.values();
  const first = Promise.withResolvers<void>();
  const work = async (worker: number): Promise<void> => {
    if (worker > 0) await Promise.race([schedule.proven, first.promise]);
    try {
      for (const job of queue) {
        await runJob(job);
        first.resolve();
      }
    } catch (thrown) {
      stop.abort();
      throw thrown;
    } finally {
      first.resolve();
    }
  };
  const workers = await Promise.allSettled(Array.from({ length: schedule.concurrency }, (_, worker) => work(worker)));
  for (const worker of workers) if (worker.status === 'rejected') throw worker.reason;
  return outage;
}

function findWait(retries: number, asked: number | undefined): number | undefined {
  const backoff = BACKOFF_MS[retries];
  if (backoff === undefined || (asked ?? 0) > MOST_BACKOFF_MS) return undefined;
  return asked ?? Math.round(backoff * (0.75 + Math.random() / 2));
}
