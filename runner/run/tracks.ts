import { type Diagnostic, throwIfErrors } from '../schema/diagnostic.ts';
import type { Plan } from '../schema/plan.ts';
import { deriveReport } from '../store/derive.ts';
import { runsFolder, type Shelf } from '../store/runs.ts';
import { createRun, type RunWriter, reopenRun } from '../store/writer.ts';
import type { Lab } from './lab.ts';
import type { Preparation } from './prepare.ts';
import { INCOMPLETE, replayTrial } from './rebuild.ts';
import { readScripts, type Script } from './scripts.ts';
import { NO_HARNESS, type Side } from './sides.ts';
import { checkUnchangedPaths, createStages, type Stage } from './stage.ts';

/** What the trials of one side start from, by scenario. */
export interface Staging {
  stages: Map<string, Stage>;
  scripts: Map<string, Script[]>;
}

/** A side that is being written. */
export interface Track extends Side, Staging {
  writer: RunWriter;
}

/** Assembles the sandboxes' templates for one harness, and refuses checks that could not fail. */
export async function stageSide(
  { lab, materials, own, opponent, samples }: Preparation,
  isBase: boolean,
): Promise<Staging> {
  const { files } = isBase ? (opponent?.loaded?.harness ?? NO_HARNESS) : own.loaded.harness;
  const staging: Staging = { stages: new Map(), scripts: new Map() };
  const faults: Diagnostic[] = [];
  for (const stage of await createStages(lab, materials, files, isBase)) {
    const { name } = stage.scenario;
    if (!isBase) faults.push(...(await checkUnchangedPaths(lab, stage)));
    staging.stages.set(name, stage);
    staging.scripts.set(name, await readScripts(lab, stage, samples?.get(name) ?? []));
  }
  throwIfErrors(faults);
  return staging;
}

/** Starts a side's run, or takes over the one that it resumes. */
export async function openTrack(shelf: Shelf, side: Side, staging: Staging): Promise<Track> {
  if (!side.earlier) return { ...side, ...staging, writer: await createRun(runsFolder(shelf), side.plan, side.files) };
  const writer = reopenRun(side.earlier.folder);
  writer.updatePlan(resumePlan(writer.plan, side.plan));
  // Read again under the lock, since another process may have added trials meanwhile.
  return { ...side, ...staging, writer, plan: writer.plan, earlier: { ...side.earlier, attempts: writer.attempts } };
}

function resumePlan({ meta, label, warnings = [] }: Plan, today: Plan): Partial<Plan> {
  const version = today.meta.hostVersion;
  const message = `The run began on ${meta.host} ${meta.hostVersion} and was resumed on ${version}`;
  const isNews = version !== meta.hostVersion && !warnings.some((note) => note.message === message);
  return {
    ...{ status: 'running', stopReason: undefined, endedAt: undefined, label: today.label ?? label },
    ...(isNews && { warnings: [...warnings, { code: 'host-version-changed', message }] }),
  };
}

/** Grades the sessions that a run stored and did not live to check, so that none is paid for twice. */
export async function gradeStoredSessions(lab: Lab, { writer, stages }: Track): Promise<void> {
  const run = { folder: writer.folder, report: deriveReport(writer.plan, []) };
  for (const { scenario, trial } of writer.ungraded) {
    const stage = stages.get(scenario);
    if (!stage || lab.signal.aborted || writer.nextAttempt({ scenario, i: trial.i }) !== (trial.attempt ?? 1) + 1)
      continue;
    const replay = await replayTrial(lab, stage, run, trial);
    // A verdict that rests on part of the work is worse than a new session.
    const isSound = !replay.obstacle && !replay.trial.warnings?.some(({ code }) => code === INCOMPLETE);
    if (isSound && !lab.signal.aborted) await writer.addAttempt(scenario, replay.trial, replay.evidence);
  }
}
