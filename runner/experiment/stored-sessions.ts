import { lacksJudge } from '../grading/judge/open.ts';
import type { Attempt, Trial } from '../schema/trial.ts';
import { deriveReport } from '../store/derive.ts';
import type { RunContext } from '../trial/context.ts';
import { INCOMPLETE, replayTrial } from '../trial/rebuild.ts';
import type { ArmRun } from './arms/runs.ts';
import { type JobResult, listEarlier, nameJob } from './policies/policy.ts';
import { listStoredSessions } from './resume.ts';

/** What a resumed run starts from. */
export interface Progress {
  earlier: JobResult[];
  /** Set when the judge is still down, so that no session is worth buying. */
  outage?: Trial;
}

/** Grades the sessions that the arms stored and did not live to check, or could not have judged, so that none is paid for twice. */
export async function gradeStoredSessions(context: RunContext, runs: ArmRun[]): Promise<Progress> {
  const waiting = new Map<string, Trial>();
  for (const [arm, run] of runs.entries()) {
    for (const attempt of listStoredSessions(run.writer)) {
      const trial = context.signal.aborted ? undefined : await gradeSession(context, run, attempt);
      if (trial && isWaiting(trial)) waiting.set(nameJob({ arm, scenario: attempt.scenario, i: trial.i }), trial);
    }
  }
  // From the writers, since another process may have added trials before they took the locks.
  const results = listEarlier(runs.map(({ writer }) => writer.attempts));
  return {
    // Those that still wait have had their turn in this command, and so get no new session.
    earlier: results.map((result) => (waiting.has(nameJob(result.job)) ? { ...result, isEarlier: false } : result)),
    outage: context.judge?.isDown ? [...waiting.values()].find(lacksJudge) : undefined,
  };
}

/** Undefined when the session cannot be used. */
async function gradeSession(
  context: RunContext,
  { writer, scenarios }: ArmRun,
  attempt: Attempt,
): Promise<Trial | undefined> {
  const { scenario, trial } = attempt;
  const prepared = scenarios.get(scenario)?.prepared;
  const next = (trial.attempt ?? 1) + 1;
  if (!prepared || writer.nextAttempt({ scenario, i: trial.i }) !== next) return undefined;
  const run = { folder: writer.folder, report: deriveReport(writer.plan, []) };
  // An attempt is never rewritten, so one that only lacked its judge or a program is graded as the next.
  const isStored = !writer.ungraded.includes(attempt);
  const replay = await replayTrial(context, prepared, run, isStored ? { ...trial, attempt: next } : trial);
  // A verdict that rests on part of the work is worse than a new session.
  if (replay.obstacle || replay.trial.warnings?.some(({ code }) => code === INCOMPLETE)) return undefined;
  const { judge } = replay.trial;
  const isUnchanged = isStored && isWaiting(replay.trial) && !judge;
  if (context.signal.aborted && judge) writer.noteDropped({ scenario, judge });
  if (!isUnchanged && !context.signal.aborted) await writer.addAttempt(scenario, replay.trial, replay.evidence);
  return replay.trial;
}

/** A new session would lack the same. */
function isWaiting(trial: Trial): boolean {
  return (
    lacksJudge(trial) ||
    (trial.fault === 'check' && Boolean(trial.checks?.some(({ evidence }) => evidence.missingProgram)))
  );
}
