import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Plan } from '../schema/plan.ts';
import { type Attempt, FORMAT_VERSION, type Trial } from '../schema/trial.ts';
import { createFolder, formatJson, isDraft, replaceFile } from './atomic.ts';
import { readRecords } from './attempts.ts';
import { deriveReport } from './derive.ts';
import { formatInstant } from './identity.ts';
import { ATTEMPT_FILE, attemptFolder, PLAN_FILE, REPORT_FILE } from './layout.ts';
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
  return new RunWriter(folder, plan, []);
}

/** Takes over a stored run, and clears away what a dead process left half-written. */
export function reopenRun(folder: string): RunWriter {
  lockRun(folder);
  for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
    if (isDraft(entry.name)) rmSync(join(entry.parentPath, entry.name), { recursive: true, force: true });
  }
  const { plan, attempts } = readRecords(folder);
  return new RunWriter(folder, plan, attempts);
}

/** The one writer of a run. It holds the run's lock until `finish` or `release`. */
export class RunWriter {
  readonly folder: string;
  readonly attempts: Attempt[];
  plan: Plan;
  #quietUntil = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(folder: string, plan: Plan, attempts: Attempt[]) {
    this.folder = folder;
    this.plan = plan;
    this.attempts = attempts;
  }

  nextAttempt(slot: Slot): number {
    let attempt = 1;
    while (existsSync(join(this.folder, attemptFolder(slot, attempt)))) attempt++;
    return attempt;
  }

  /** Stores an attempt with its evidence, all of which lies in `attemptFolder(slot, trial.attempt)`. */
  async addAttempt(scenario: string, trial: Trial, evidence: Files = new Map()): Promise<void> {
    const attempt: Attempt = { formatVersion: FORMAT_VERSION, scenario, trial };
    const folder = attemptFolder({ scenario, i: trial.i }, trial.attempt ?? 1);
    const files = new Map<string, string | Buffer>([[ATTEMPT_FILE, formatJson(attempt)]]);
    for (const [path, content] of evidence) {
      if (path.startsWith(`${folder}/`) && !files.has(relative(folder, path)))
        files.set(relative(folder, path), content);
    }
    await createFolder(join(this.folder, folder), files);
    this.attempts.push(attempt);
    this.#refreshReport();
  }

  updatePlan(changes: Partial<Plan>): void {
    this.plan = { ...this.plan, ...changes };
    replaceFile(join(this.folder, PLAN_FILE), formatJson(this.plan));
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
