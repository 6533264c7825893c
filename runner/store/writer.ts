import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { StopCause } from '../schema/experiment.ts';
import type { Plan } from '../schema/plan.ts';
import { type Attempt, FORMAT_VERSION, type Trial } from '../schema/trial.ts';
import { createFolder, formatJson, isDraft, replaceFile } from './atomic.ts';
import type { Records } from './attempts.ts';
import { readRecords } from './attempts.ts';
import { deriveReport } from './derive.ts';
import { formatInstant } from './identity.ts';
import { ATTEMPT_FILE, attemptFolder, PLAN_FILE, REPORT_FILE, SESSION_FILE } from './layout.ts';
import { lockRun, unlockRun } from './lock.ts';
import type { StoredRun } from './runs.ts';
import type { Slot } from './slots.ts';

/** Evidence by its path from the run's folder. */
type Files = Map<string, Buffer>;

/** Starts `<parent>/<runId>/` with the plan and the harness's files. */
export async function createRun(parent: string, plan: Plan, harness: Files): Promise<RunWriter> {
  const folder = join(parent, plan.runId);
  const files = new Map<string, string | Buffer>([
    [PLAN_FILE, formatJson(plan)],
    [REPORT_FILE, formatJson(deriveReport(plan, []))],
    // A checkout that converted line ends would break every patch and hash.
    ['.gitattributes', '* -text\n'],
    ...harness,
  ]);
  await createFolder(folder, files);
  lockRun(folder);
  return new RunWriter(folder, { plan, attempts: [], ungraded: [] });
}

/** Takes over a stored run, and clears away what a dead process left half-written. */
export function reopenRun(folder: string): RunWriter {
  lockRun(folder);
  for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
    if (isDraft(entry.name)) rmSync(join(entry.parentPath, entry.name), { recursive: true, force: true });
  }
  return new RunWriter(folder, readRecords(folder));
}

/** The one writer of a run. It holds the run's lock until `finish` or `release`. */
export class RunWriter {
  readonly folder: string;
  readonly attempts: Attempt[];
  /** The sessions that an earlier process stored and did not grade. */
  readonly ungraded: Attempt[];
  plan: Plan;
  #quietUntil = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(folder: string, { plan, attempts, ungraded }: Records) {
    this.folder = folder;
    this.plan = plan;
    this.attempts = attempts;
    this.ungraded = ungraded;
  }

  nextAttempt(slot: Slot): number {
    let attempt = 1;
    while (existsSync(join(this.folder, attemptFolder(slot, attempt)))) attempt++;
    return attempt;
  }

  /** Stores a session whose checks are about to run. `addAttempt` completes it. */
  async addSession(scenario: string, trial: Trial, evidence: Files): Promise<void> {
    const { folder, files, attempt } = this.#layOut(scenario, trial, evidence);
    await createFolder(folder, files.set(SESSION_FILE, formatJson(attempt)));
  }

  /** Counts a stored session that is left for `--resume` to grade. */
  leaveUngraded(scenario: string, trial: Trial): void {
    this.attempts.push({ formatVersion: FORMAT_VERSION, scenario, trial });
  }

  /** Stores an attempt with its evidence, all of which lies in `attemptFolder(slot, trial.attempt)`. */
  async addAttempt(scenario: string, trial: Trial, evidence: Files = new Map()): Promise<void> {
    const { folder, files, attempt } = this.#layOut(scenario, trial, evidence);
    files.set(ATTEMPT_FILE, formatJson(attempt));
    if (existsSync(join(folder, SESSION_FILE))) {
      for (const [name, content] of files) {
        const file = join(folder, name);
        if (!existsSync(file) || !readFileSync(file).equals(Buffer.from(content))) replaceFile(file, content);
      }
      rmSync(join(folder, SESSION_FILE));
    } else await createFolder(folder, files);
    const pending = this.ungraded.find(
      (one) => one.scenario === scenario && one.trial.i === trial.i && one.trial.attempt === trial.attempt,
    );
    if (pending) pending.trial = trial;
    else this.attempts.push(attempt);
    this.#refreshReport();
  }

  updatePlan(changes: Partial<Plan>): void {
    this.plan = { ...this.plan, ...changes };
    replaceFile(join(this.folder, PLAN_FILE), formatJson(this.plan));
  }

  /** Why the run's experiment ended, which `finish` then stores. */
  noteStop(stoppedBecause: StopCause): void {
    const { experiment } = this.plan;
    if (experiment) this.plan = { ...this.plan, experiment: { ...experiment, stoppedBecause } };
  }

  /** The report goes first: until the plan says that the run has ended, readers trust the attempts alone. */
  finish(status: Exclude<Plan['status'], 'running'>, stopReason?: string): StoredRun {
    const ending = { status, stopReason, endedAt: formatInstant() };
    try {
      const report = deriveReport({ ...this.plan, ...ending }, this.attempts);
      replaceFile(join(this.folder, REPORT_FILE), formatJson(report));
      this.updatePlan(ending);
      return { folder: this.folder, report };
    } finally {
      this.release();
    }
  }

  release(): void {
    clearTimeout(this.#timer);
    unlockRun(this.folder);
  }

  #layOut(
    scenario: string,
    trial: Trial,
    evidence: Files,
  ): { folder: string; files: Map<string, string | Buffer>; attempt: Attempt } {
    const place = attemptFolder({ scenario, i: trial.i }, trial.attempt ?? 1);
    const own = [...evidence].filter(([path]) => path.startsWith(`${place}/`));
    const files = new Map<string, string | Buffer>(own.map(([path, content]) => [relative(place, path), content]));
    for (const name of [ATTEMPT_FILE, SESSION_FILE]) files.delete(name);
    return { folder: join(this.folder, place), files, attempt: { formatVersion: FORMAT_VERSION, scenario, trial } };
  }

  /** Rewriting the whole report after each of many quick trials would be quadratic, so it gets a share of the time. */
  #refreshReport(): void {
    clearTimeout(this.#timer);
    const started = performance.now();
    if (started < this.#quietUntil) {
      this.#timer = setTimeout(() => this.#refreshReport(), this.#quietUntil - started + 1);
      return;
    }
    try {
      replaceFile(join(this.folder, REPORT_FILE), formatJson(deriveReport(this.plan, this.attempts)), false);
    } catch {
      // The attempts are the record. If the disk is full, the next attempt or `finish` reports it.
    }
    this.#quietUntil = performance.now() + 50 * (performance.now() - started);
  }
}
