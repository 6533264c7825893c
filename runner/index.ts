// The package's public API, described in docs/api.md. Whatever is exported here is kept for good.

import { resolve } from 'node:path';
import { coverProject, listCoverage, type RuleList } from './authoring/rules.ts';
import type { Ablation } from './experiment/ablation/ablate.ts';
import { ablate } from './experiment/ablation/ablate.ts';
import { checkAblationOptions, checkCompareOptions, checkOptions } from './experiment/check-options.ts';
import type { StoredComparison } from './experiment/comparison.ts';
import { compareStored } from './experiment/comparison.ts';
import { type Evaluation, evaluate } from './experiment/evaluate.ts';
import type { AblationOptions, EvalOptions } from './experiment/options.ts';
import { loadProject } from './project/load.ts';
import type { CompareOptions } from './stats/compare.ts';
import * as find from './store/find.ts';
import * as store from './store/runs.ts';

export type { RuleList } from './authoring/rules.ts';
export { type Check, checkSchema } from './checks/registry.ts';
export { type Diagnostic, EnvironmentError, InputError } from './common/diagnostic.ts';
export type { Ablation } from './experiment/ablation/ablate.ts';
export type { Arms as ExperimentResult, StoredComparison as Comparison } from './experiment/comparison.ts';
export type { Evaluation } from './experiment/evaluate.ts';
export type { AblationOptions, ArmOptions, EvalEvent, EvalOptions } from './experiment/options.ts';
export { NothingToRun } from './experiment/selection/nothing.ts';
export { configSchema } from './project/config-schema.ts';
export { type ScenarioDocument, scenarioSchema } from './project/scenario-schema.ts';
export { type CheckResult, checkResultSchema } from './schema/check-result.ts';
export { type Plan, planSchema } from './schema/plan.ts';
export { type Report, reportSchema } from './schema/report.ts';
export { scoreTrial } from './schema/score.ts';
export { type Transcript, type TranscriptEvent, transcriptEventSchema } from './schema/transcript.ts';
export { attemptSchema, type Trial, trialSchema, type Verdict } from './schema/trial.ts';
export type { CompareOptions } from './stats/compare.ts';
export { type AblationResult, readAblation } from './stats/experiments/ablation.ts';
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

/** Finds the sections of the harness that the scenarios depend on, as `trialbook ablate` does. It throws as `runEval` does. */
export async function runAblation(options: AblationOptions = {}): Promise<Ablation> {
  return ablate(checkAblationOptions(options));
}

/** The change in results and in the harness, as `trialbook compare --json` prints it. */
export async function compareRuns(
  base: store.StoredRun,
  candidate: store.StoredRun,
  options: CompareOptions = {},
): Promise<StoredComparison> {
  return compareStored(base, candidate, checkCompareOptions(options));
}

/** The rules and the untested statements of a project, as `trialbook rules --json` prints them. */
export async function listRules(project?: string): Promise<RuleList> {
  return listCoverage(await coverProject(await loadProject(project)));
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
