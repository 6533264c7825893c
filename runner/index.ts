// The package's public API, described in docs/api.md. Whatever is exported here is kept for good.
import { resolve } from 'node:path';
import { loadProject } from './project/load.ts';
import { checkOptions } from './run/check-options.ts';
import { type Evaluation, evaluate } from './run/evaluate.ts';
import type { EvalOptions } from './run/options.ts';
import * as find from './store/find.ts';
import * as store from './store/runs.ts';

export { compareStored as compareRuns, type StoredComparison as Comparison } from './cli/output/comparison.ts';
export type { Evaluation } from './run/evaluate.ts';
export type { EvalEvent, EvalOptions } from './run/options.ts';
export { type Check, checkSchema } from './schema/check.ts';
export { type CheckResult, checkResultSchema } from './schema/check-result.ts';
export { configSchema } from './schema/config.ts';
export { type Diagnostic, EnvironmentError, InputError } from './schema/diagnostic.ts';
export { type Plan, planSchema } from './schema/plan.ts';
export { type Report, reportSchema } from './schema/report.ts';
export { type ScenarioDocument, scenarioSchema } from './schema/scenario.ts';
export { type Transcript, type TranscriptEvent, transcriptEventSchema } from './schema/transcript.ts';
export { attemptSchema, type Trial, trialSchema, type Verdict } from './schema/trial.ts';
export { type Count, type Interval, newcombe, wilson } from './stats/interval.ts';
export { passAtK, passHatK } from './stats/pass-k.ts';
export { summarizeRun } from './stats/summarize.ts';
export type { RunSummary } from './stats/summary.ts';
export { readEvidence, readTranscript } from './store/evidence.ts';
export type { BrokenRun, StoredRun } from './store/runs.ts';

/** Runs an eval and stores it, as `trialbook eval` does. Throws `InputError` or `EnvironmentError` if it cannot start. */
export async function runEval(options: EvalOptions = {}): Promise<Evaluation> {
  return evaluate(checkOptions(options));
}

/** Reads a run's folder or a report file, with no project. */
export function readRun(path: string): store.StoredRun {
  return store.readRun(resolve(path));
}

/** Finds a project's run by id, unique prefix, label, `latest`, `previous` or path. */
export async function findRun(reference: string, project?: string): Promise<store.StoredRun> {
  return find.findRun(await loadProject(project), reference);
}

/** A project's runs, the latest start first, and those that cannot be read. */
export async function listRuns(project?: string): Promise<{ runs: store.StoredRun[]; broken: store.BrokenRun[] }> {
  return store.listRuns(await loadProject(project));
}
