import { LIMITS } from '../common/limits.ts';
import { formatCost, plural } from '../common/units.ts';
import { isTemporary } from '../hosts/session/faults.ts';
import type { Fault, Trial } from '../schema/trial.ts';
import type { TrialResult } from '../trial/trial.ts';
import type { Job, JobResult, Policy } from './policy.ts';

/** Every later trial would meet these too. */
const FATAL: readonly (Fault | undefined)[] = [
  'startup',
  'auth',
  'model-unavailable',
  'usage-limit',
  'harness-not-loaded',
];

/** The wait before each retry, unless the provider names one. The last one repeats. */
const BACKOFF_MS = [3000, 15_000, 30_000, 60_000];
const LEAST_ATTEMPTS = 3;

export interface Schedule {
  policy: Policy;
  /** What a resumed run has already graded. */
  settled: JobResult[];
  concurrency: number;
  sessions: number;
  maxCostUsd?: number;
  /** While this is pending only one trial runs, so that a rejected key is met once. */
  proven: Promise<unknown>;
  signal: AbortSignal;
  /** Whether no other trial may run beside this one. */
  runsAlone(job: Job): boolean;
  /** Runs and stores one attempt. Undefined means that it was interrupted. */
  attempt(job: Job): Promise<Omit<TrialResult, 'evidence'> | undefined>;
  skip(job: Job, reason: string): Promise<Trial | undefined>;
  onEnd(job: Job, trial?: Trial, retryInMs?: number): void;
}

/**
 * Runs each round that the policy asks for, in order and some at once. A fault or a failure to store stops new trials,
 * while those in flight finish, since they are paid for. Returns the trial that stopped the run, if one did.
 */
export async function runSchedule(schedule: Schedule): Promise<Trial | undefined> {
  const { policy, maxCostUsd = Number.POSITIVE_INFINITY } = schedule;
  const stop = new AbortController();
  const signal = AbortSignal.any([schedule.signal, stop.signal]);
  const missingPrograms = new Map<string, string>();
  let [sessions, cost] = [0, 0];
  let outage: Trial | undefined;
  /** In an outage one trial keeps trying, and the others wait for it. */
  let probe: { job: Job; ended: PromiseWithResolvers<void> } | undefined;

  const findCap = (): string | undefined => {
    if (sessions >= schedule.sessions) return `the cap of ${plural(schedule.sessions, 'session')} was reached`;
    return cost >= maxCostUsd ? `the cost cap of ${formatCost(maxCostUsd)} was reached` : undefined;
  };
  const findReasonToSkip = ({ scenario }: Job): string | undefined =>
    missingPrograms.has(scenario) ? `a check needs "${missingPrograms.get(scenario)}", which was not found` : findCap();

  const runJob = async (job: Job): Promise<Trial | undefined> => {
    let firstFailure: number | undefined;
    for (let attempts = 1; ; attempts++) {
      while (probe && probe.job !== job) await probe.ended.promise;
      if (signal.aborted) return undefined;
      const reason = findReasonToSkip(job);
      if (reason) {
        const skipped = await schedule.skip(job, reason);
        schedule.onEnd(job, skipped);
        return skipped;
      }
      sessions++;
      const { trial, retryAfterMs, outOfSpace } = (await schedule.attempt(job)) ?? {};
      cost += (trial?.cost ?? 0) + (trial?.judge?.cost ?? 0);
      // Its host never started.
      if (trial?.fault === 'setup') sessions--;
      const missing = trial?.checks?.find(({ evidence }) => evidence.missingProgram)?.evidence.missingProgram;
      if (missing) missingPrograms.set(job.scenario, missing);

      const mayPass = isTemporary(trial?.fault);
      firstFailure ??= Date.now();
      const wait = mayPass ? findWait(attempts, Date.now() - firstFailure, retryAfterMs) : undefined;
      const willRetry = wait !== undefined && !findReasonToSkip(job) && !signal.aborted;
      schedule.onEnd(job, trial, willRetry ? wait : undefined);
      if (outOfSpace || FATAL.includes(trial?.fault) || (mayPass && wait === undefined)) {
        outage ??= trial;
        stop.abort();
      }
      if (!willRetry) return trial;
      probe ??= { job, ended: Promise.withResolvers() };
      await pause(wait, signal);
    }
  };

  const results = [...schedule.settled];
  const running = new Set<Promise<void>>();
  const failures: unknown[] = [];
  let isProven = false;
  const proof = schedule.proven.then(() => {
    isProven = true;
  });
  const start = async (job: Job): Promise<void> => {
    try {
      results.push({ job, trial: await runJob(job) });
    } catch (thrown) {
      failures.push(thrown);
      stop.abort();
    }
    isProven = true;
    if (probe?.job !== job) return;
    probe.ended.resolve();
    probe = undefined;
  };
  for (let round = policy.next(results); round.length > 0 && !signal.aborted; round = policy.next(results)) {
    for (const job of round) {
      const isAlone = schedule.runsAlone(job);
      while (running.size >= (isAlone || !isProven ? 1 : schedule.concurrency))
        await Promise.race([...running, ...(isProven ? [] : [proof])]);
      const done: Promise<void> = start(job).finally(() => running.delete(done));
      running.add(done);
      if (isAlone) await done;
    }
    await Promise.all(running);
    // A policy that has no end of its own ends at the cap.
    if (findCap()) break;
  }
  if (failures.length > 0) throw failures[0];
  return outage;
}

/** Undefined when it is time to give up. A provider that asks for a longer wait than that is down. */
function findWait(attempts: number, elapsedMs: number, asked: number | undefined): number | undefined {
  if ((attempts >= LEAST_ATTEMPTS && elapsedMs >= LIMITS.outageMs) || (asked ?? 0) > LIMITS.outageMs) return undefined;
  const backoff = Math.round((BACKOFF_MS[Math.min(attempts, BACKOFF_MS.length) - 1] ?? 0) * (0.75 + Math.random() / 2));
  // Once the provider's own estimate has proved wrong, it is only the least to wait.
  return attempts === 1 ? (asked ?? backoff) : Math.max(asked ?? 0, backoff);
}

/** On the global timer, which a test can fake, unlike that of `node:timers/promises`. */
function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal.removeEventListener('abort', end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal.addEventListener('abort', end);
  });
}
