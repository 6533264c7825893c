import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { ignoreFailure } from '../common/failures.ts';
import { holds } from '../disk/disk.ts';
import { type Content, Draft, sweepDrafts, withDraft } from '../disk/draft.ts';
import { LOCK_FILE, type Lock } from '../disk/lock.ts';
import type { Move } from '../disk/moves.ts';
import type { StopCause } from '../schema/experiment.ts';
import type { Dropped, Plan } from '../schema/plan.ts';
import { type Attempt, FORMAT_VERSION, type Trial } from '../schema/trial.ts';
import type { Records } from './attempts.ts';
import { readRecords } from './attempts.ts';
import { deriveReport } from './derive.ts';
import { formatJson } from './format-json.ts';
import { formatInstant } from './identity.ts';
import { ATTEMPT_FILE, attemptFolder, PLAN_FILE, REPORT_FILE, SESSION_FILE } from './layout.ts';
import { lockRun } from './lock.ts';
import type { StoredRun } from './runs.ts';
import type { Slot } from './slots.ts';

/** Evidence by its path from the run's folder. */
type Files = Map<string, Buffer>;

/** Starts `<parent>/<runId>/` with the plan, and the files of the harness and the fixtures. */
export async function createRun(parent: string, plan: Plan, files: Files): Promise<RunWriter> {
  return (await createRuns(parent, [{ plan, files }]))[0] as RunWriter;
}

/** The runs of an experiment appear together, and already locked. */
export function createRuns(parent: string, runs: { plan: Plan; files: Files }[]): Promise<RunWriter[]> {
  return withDraft(parent, async (draft) => {
    const started: { plan: Plan; staged: string; lock: Lock }[] = [];
    try {
      for (const { plan, files } of runs) {
        const staged = await draft.stageFolder(layOutRun(plan, files));
        started.push({ plan, staged, lock: lockRun(draft.locate(staged)) });
      }
      draft.commit(started.map(({ plan, staged }) => ({ path: requireFree(parent, plan.runId), staged })));
      return started.map(
        ({ plan, lock }) => new RunWriter(join(parent, plan.runId), lock, { plan, attempts: [], ungraded: [] }),
      );
    } catch (thrown) {
      for (const { lock } of started) lock.release();
      throw thrown;
    }
  });
}

/** Writes runs out of sight, in the folder that `write` is given. They appear in `parent` when all are whole. */
export function deriveRuns(parent: string, write: (folder: string) => Promise<StoredRun[]>): Promise<StoredRun[]> {
  return withDraft(parent, async (draft) => {
    const runs = await write(draft.locate(draft.reserve()));
    draft.commit(
      runs.map(({ folder, report }) => ({ path: requireFree(parent, report.runId), staged: draft.adopt(folder) })),
    );
    return runs.map(({ report }) => ({ folder: join(parent, report.runId), report }));
  });
}

/** Takes over a stored run, and settles what a dead process left half-written. */
export function reopenRun(folder: string): RunWriter {
  const lock = lockRun(folder);
  try {
    sweepDrafts(folder);
    return new RunWriter(folder, lock, readRecords(folder));
  } catch (thrown) {
    lock.release();
    throw thrown;
  }
}

/** Stores what the regression gate made of a finished run. */
export function recordGate(run: StoredRun, gate: Plan['gate']): void {
  const writer = reopenRun(run.folder);
  try {
    writer.amend({ gate });
    run.report.gate = gate;
  } finally {
    writer.release();
  }
}

function layOutRun(plan: Plan, files: Files): Map<string, Content> {
  return new Map<string, Content>([
    [PLAN_FILE, formatJson(plan)],
    [REPORT_FILE, formatJson(deriveReport(plan, []))],
    // A checkout that converted line ends would break every patch and hash.
    ['.gitattributes', '* -text\n'],
    ...files,
  ]);
}

/** A commit replaces what is in its way, and neither a run nor an attempt may ever be replaced. */
function requireFree(parent: string, path: string): string {
  if (existsSync(join(parent, path))) throw new Error(`${join(parent, path)} is already stored`);
  return path;
}

/** The one writer of a run. It holds the run's lock until `finish` or `release`. */
export class RunWriter {
  readonly folder: string;
  readonly attempts: Attempt[];
  /** The sessions that an earlier process stored and did not grade. */
  readonly ungraded: Attempt[];
  plan: Plan;
  readonly #lock: Lock;
  readonly #draft: Draft;
  #quietUntil = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(folder: string, lock: Lock, { plan, attempts, ungraded }: Records) {
    this.folder = folder;
    this.plan = plan;
    this.attempts = attempts;
    this.ungraded = ungraded;
    this.#lock = lock;
    this.#draft = new Draft(folder);
  }

  nextAttempt(slot: Slot): number {
    let attempt = 1;
    while (existsSync(join(this.folder, attemptFolder(slot, attempt)))) attempt++;
    return attempt;
  }

  /** Stores a session whose checks are about to run. `addAttempt` completes it. */
  async addSession(scenario: string, trial: Trial, evidence: Files): Promise<void> {
    const { place, files, attempt } = this.#layOut(scenario, trial, evidence);
    await this.#createFolder(place, files.set(SESSION_FILE, formatJson(attempt)));
  }

  /** Counts a stored session that is left for `--resume` to grade. */
  leaveUngraded(scenario: string, trial: Trial): void {
    this.attempts.push({ formatVersion: FORMAT_VERSION, scenario, trial });
  }

  /** Stores an attempt with its evidence, all of which lies in `attemptFolder(slot, trial.attempt)`. */
  async addAttempt(scenario: string, trial: Trial, evidence: Files = new Map()): Promise<void> {
    const { place, files, attempt } = this.#layOut(scenario, trial, evidence);
    files.set(ATTEMPT_FILE, formatJson(attempt));
    if (existsSync(join(this.folder, place, SESSION_FILE))) await this.#completeSession(place, files);
    else await this.#createFolder(place, files);
    const pending = this.ungraded.find(
      (one) => one.scenario === scenario && one.trial.i === trial.i && one.trial.attempt === trial.attempt,
    );
    if (pending) pending.trial = trial;
    else this.attempts.push(attempt);
    this.#refreshReport();
  }

  updatePlan(changes: Partial<Plan>): void {
    this.plan = { ...this.plan, ...changes };
    this.#replace(PLAN_FILE, this.plan);
  }

  /** Changes the plan of a run that has ended, and its report with it. */
  amend(changes: Partial<Plan>): void {
    this.updatePlan(changes);
    this.#replace(REPORT_FILE, deriveReport(this.plan, this.attempts));
  }

  /** `finish` stores it. */
  noteDropped(spent: Dropped): void {
    this.plan = { ...this.plan, dropped: [...(this.plan.dropped ?? []), spent] };
  }

  /** Why the run's experiment ended, which `finish` then stores. */
  noteStop(stoppedBecause: StopCause, verdicts?: string[]): void {
    const { experiment, policy } = this.plan;
    if (policy) this.plan = { ...this.plan, policy: { ...policy, verdicts } };
    if (experiment) this.plan = { ...this.plan, experiment: { ...experiment, stoppedBecause } };
  }

  /** The report goes first: until the plan says that the run has ended, readers trust the attempts alone. */
  finish(status: Exclude<Plan['status'], 'running'>, stopReason?: string): StoredRun {
    const ending = { status, stopReason, endedAt: formatInstant() };
    try {
      const report = deriveReport({ ...this.plan, ...ending }, this.attempts);
      this.#replace(REPORT_FILE, report);
      this.updatePlan(ending);
      return { folder: this.folder, report };
    } finally {
      this.release();
    }
  }

  release(): void {
    clearTimeout(this.#timer);
    this.#draft.close();
    this.#lock.release(join(this.folder, LOCK_FILE));
  }

  async #createFolder(place: string, files: Map<string, Content>): Promise<void> {
    const staged = await this.#draft.stageFolder(files);
    this.#draft.commit([{ path: requireFree(this.folder, place), staged }]);
  }

  async #completeSession(place: string, files: Map<string, Content>): Promise<void> {
    const moves: Move[] = [];
    for (const [name, content] of files) {
      const path = join(place, name);
      if (!holds(join(this.folder, path), content))
        moves.push({ path, staged: await this.#draft.stageMeanwhile(content) });
    }
    this.#draft.commit([...moves, { path: join(place, SESSION_FILE) }]);
  }

  #replace(path: string, value: unknown, flush = true): void {
    this.#draft.commit([{ path, staged: this.#draft.stageFile(formatJson(value), { flush }) }]);
  }

  #layOut(
    scenario: string,
    trial: Trial,
    evidence: Files,
  ): { place: string; files: Map<string, Content>; attempt: Attempt } {
    const place = attemptFolder({ scenario, i: trial.i }, trial.attempt ?? 1);
    const own = [...evidence].filter(([path]) => path.startsWith(`${place}/`));
    const files = new Map<string, Content>(own.map(([path, content]) => [relative(place, path), content]));
    for (const name of [ATTEMPT_FILE, SESSION_FILE]) files.delete(name);
    return { place, files, attempt: { formatVersion: FORMAT_VERSION, scenario, trial } };
  }

  /** Rewriting the whole report after each of many quick trials would be quadratic, so it gets a share of the time. */
  #refreshReport(): void {
    clearTimeout(this.#timer);
    const started = performance.now();
    if (started < this.#quietUntil) {
      this.#timer = setTimeout(() => this.#refreshReport(), this.#quietUntil - started + 1);
      return;
    }
    // The attempts are the record. If the disk is full, the next attempt or `finish` reports it.
    ignoreFailure(() => this.#replace(REPORT_FILE, deriveReport(this.plan, this.attempts), false));
    this.#quietUntil = performance.now() + 50 * (performance.now() - started);
  }
}
