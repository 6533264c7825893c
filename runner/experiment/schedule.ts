import { LIMITS } from '../common/limits.ts';
import { plural } from '../common/units.ts';
import { lacksJudge } from '../grading/judge/open.ts';
import { isTemporary } from '../hosts/session/faults.ts';
import type { StopCause } from '../schema/experiment.ts';
import type { Fault, Trial } from '../schema/trial.ts';
import { hasResult } from '../schema/trial.ts';
import { Meter } from '../spending/meter.ts';
import { measureTrial, type Purchase } from '../spending/queue.ts';
import type { TrialResult } from '../trial/trial.ts';
import { FaultStreaks, type Provider } from './fault-streaks.ts';
import type { Job, JobResult, Policy, Standing } from './policies/policy.ts';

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
  /** What a resumed run already has. */
  earlier: JobResult[];
  concurrency: number;
  sessions: number;
  /** The scheduler charges it for sessions, and the judge for its own calls. */
  meter?: Meter;
  /** Names the host and model that a job runs on, and says whether it is judged. By default all jobs are alike. */
  describe?(job: Job): Provider & { isJudged: boolean };
  /** While this is pending only one trial runs, so that a rejected key is met once. */
  proven: Promise<unknown>;
  signal: AbortSignal;
  /** Whether no other trial may run beside this one. */
  runsAlone(job: Job): boolean;
  /** Runs and stores one attempt. Undefined means that it was interrupted. */
  attempt(job: Job): Promise<Omit<TrialResult, 'evidence'> | undefined>;
  skip(job: Job, reason: string): Promise<Trial | undefined>;
  onEnd(job: Job, trial?: Trial, retryInMs?: number): void;
  onEvidence?(standings: Standing[]): void;
}

export interface Stop {
  cause: StopCause;
  /** Of a policy that stops when it knows: its answer to each question. */
  verdicts?: string[];
  /** The trial whose fault stopped the run. */
  outage?: Trial;
}

/**
 * Runs what the policy asks for, in order and some at once, and asks again whenever a place is free. A fault or a failure
 * to store stops new trials, while those in flight finish, since they are paid for.
 */
export async function runSchedule(schedule: Schedule): Promise<Stop> {
  const { policy, meter = new Meter(), describe = () => ({ model: '', isCommand: true, isJudged: false }) } = schedule;
  const stop = new AbortController();
  const signal = AbortSignal.any([schedule.signal, stop.signal]);
  const missingPrograms = new Map<string, string>();
  const streaks = new FaultStreaks();
  let sessions = 0;
  let isCapped = false;
  let outage: Trial | undefined;
  /** In an outage one trial keeps trying, and the others wait for it. */
  let probe: { job: Job; ended: PromiseWithResolvers<void> } | undefined;

  const toPurchase = (job: Job): Purchase => ({ kind: JSON.stringify(describe(job)), name: job.scenario });
  const mustWait = (jobs: Job[]): boolean => meter.trials.mustWait(jobs.map(toPurchase));
  const findSessionCap = (wanted: number): string | undefined =>
    sessions + wanted > schedule.sessions
      ? `the cap of ${plural(schedule.sessions, 'session')} was reached`
      : undefined;
  const findCap = (jobs: Job[]): string | undefined =>
    findSessionCap(jobs.length) ?? meter.trials.findCap(jobs.map(toPurchase));
  const learn = ({ job, trial }: JobResult): void => {
    if (trial && showsCost(trial)) meter.trials.learn(toPurchase(job), measureTrial(trial));
  };

  const buy = async (job: Job): ReturnType<Schedule['attempt']> => {
    sessions++;
    const release = meter.trials.hold(toPurchase(job));
    const result = await schedule.attempt(job).catch((thrown) => {
      stop.abort();
      release();
      throw thrown;
    });
    const trial = result?.trial;
    // Its host never started.
    if (trial?.fault === 'setup') sessions--;
    else if (trial && !wasTurnedAway(trial)) meter.charge('sessions', trial.cost);
    learn({ job, trial });
    if (trial) streaks.note(describe(job), job.scenario, trial);
    release();
    return result;
  };

  const runJob = async (job: Job): Promise<Trial | undefined> => {
    let firstFailure: number | undefined;
    for (let attempts = 1; ; attempts++) {
      while ((probe && probe.job !== job) || mustWait([job]))
        await (probe && probe.job !== job ? probe.ended.promise : meter.trials.changed);
      if (signal.aborted) return undefined;
      const cap = findCap([job]);
      isCapped ||= cap !== undefined;
      // Where no trial is planned, none is skipped. A resumed run finishes the round.
      if (policy.measure && cap) return undefined;
      const program = missingPrograms.get(job.scenario);
      const reason = program ? `a check needs "${program}", which was not found` : cap;
      if (reason) {
        const skipped = await schedule.skip(job, reason);
        schedule.onEnd(job, skipped);
        return skipped;
      }
      const { trial, retryAfterMs, outOfSpace } = (await buy(job)) ?? {};
      const missing = trial?.checks?.find(({ evidence }) => evidence.missingProgram)?.evidence.missingProgram;
      if (missing) missingPrograms.set(job.scenario, missing);

      const mayPass = isTemporary(trial?.fault);
      firstFailure ??= Date.now();
      const wait = mayPass ? findWait(attempts, Date.now() - firstFailure, retryAfterMs) : undefined;
      const hasRoom = (): boolean => !findSessionCap(1) && (mustWait([job]) || !findCap([job]));
      const willRetry = wait !== undefined && !missingPrograms.has(job.scenario) && !signal.aborted && hasRoom();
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

  const results = [...schedule.earlier];
  for (const result of results) learn(result);
  const running = new Map<Job, Promise<void>>();
  const failures: unknown[] = [];
  let isProven = false;
  const proof = schedule.proven.then(() => {
    isProven = true;
  });
  const start = async (job: Job): Promise<void> => {
    try {
      const trial = await runJob(job);
      running.delete(job);
      if (trial || !policy.measure || !(signal.aborted || findSessionCap(1) || meter.reached))
        results.push({ job, trial });
      // Only now, since a trial that was still in flight might have got an answer.
      if (running.size === 0 && streaks.outage && !meter.reached && !signal.aborted) {
        outage = streaks.outage;
        stop.abort();
      }
      if (policy.measure) schedule.onEvidence?.(policy.measure(results));
    } catch (thrown) {
      running.delete(job);
      failures.push(thrown);
      stop.abort();
    }
    isProven = true;
    if (probe?.job !== job) return;
    probe.ended.resolve();
    probe = undefined;
  };
  const awaitRoom = async (isAlone: boolean, jobs: Job[] = []): Promise<void> => {
    const countPlaces = (): number => (isAlone || !isProven || streaks.isSuspect ? 1 : schedule.concurrency);
    while (running.size >= countPlaces() || (jobs.length > 0 && mustWait(jobs)))
      await Promise.race([...running.values(), ...(isProven ? [] : [proof])]);
  };
  const askPolicy = (): Job[] => {
    const sessionsLeft = Math.min(schedule.sessions - sessions, meter.trials.countAffordable());
    const jobs = policy.next(results, [...running.keys()], sessionsLeft);
    if (!policy.measure) return jobs;
    if (jobs.length > 0 && mustWait(jobs)) return [];
    // Half of a pair tells nothing.
    isCapped = jobs.length > 0 && findCap(jobs) !== undefined;
    return isCapped ? [] : jobs;
  };

  while (!signal.aborted) {
    await awaitRoom(false);
    if (signal.aborted) break;
    const jobs = askPolicy();
    if (jobs.length === 0 && running.size === 0) break;
    if (jobs.length === 0) await Promise.race(running.values());
    for (const job of jobs) {
      const isAlone = schedule.runsAlone(job);
      await awaitRoom(isAlone, [job]);
      const done = start(job);
      running.set(job, done);
      if (isAlone) await done;
    }
  }
  await Promise.all(running.values());
  if (failures.length > 0) throw failures[0];
  const standings = policy.measure?.(results);
  const verdicts = standings?.map(({ verdict, isReached }) => (isReached ? verdict : 'inconclusive'));
  if (outage || schedule.signal.aborted) return { cause: outage ? 'outage' : 'interrupted', outage, verdicts };
  if (!standings) return { cause: isCapped || meter.reached ? 'cap' : 'complete' };
  // Short of a cap, a policy ends unsettled only when it has given a scenario up, or when nothing applies.
  const otherwise = results.every(({ trial }) => trial && hasResult(trial)) ? 'not-applicable' : 'outage';
  return { cause: isCapped ? 'cap' : standings.every(({ isSettled }) => isSettled) ? 'settled' : otherwise, verdicts };
}

/** Whether the next trial is likely to cost the same. A host that is stopped early may never get to name its price. */
function showsCost(trial: Trial): boolean {
  if (!hasResult(trial)) return trial.fault === 'check' && trial.checks !== undefined && !lacksJudge(trial);
  return Boolean(trial.cost) || (['pass', 'fail'].includes(trial.verdict) && !trial.cutShort);
}

/** A provider charges nothing for a request that it refuses. */
function wasTurnedAway({ fault, tokens, cost }: Trial): boolean {
  return (isTemporary(fault) || FATAL.includes(fault)) && !tokens && !cost;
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
