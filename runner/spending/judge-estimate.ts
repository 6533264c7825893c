import type { Check } from '../checks/registry.ts';
import type { JudgeCheck } from '../checks/types/judge.ts';
import { listSources } from '../checks/types/judge.ts';
import type { Project } from '../project/types.ts';
import type { JudgeIdentity } from '../schema/plan.ts';
import { listTrials, type Report } from '../schema/report.ts';
import { listParts } from '../schema/stored-scenario.ts';
import { sum } from '../stats/interval.ts';
import { readHistory } from './history.ts';

/** What a judge will be asked if its votes agree and none is in the cache. */
export interface JudgeEstimate extends JudgeIdentity {
  calls: number;
  /** Absent when no earlier run has a price for this judge. */
  costUsd?: number;
}

/** What `--dry-run` prints for a command that pays only for a judge. */
export interface JudgePreview {
  dryRun: true;
  /** The host sessions that would start. */
  sessions: 0;
  maxCostUsd?: number;
  /** Absent when no judge would be asked. */
  judge?: JudgeEstimate;
  estimate: { costUsd?: number };
}

/** Criteria on the same evidence share their calls. */
export function groupCriteria(checks: Check[]): JudgeCheck[][] {
  const judged = checks.flatMap(listParts).filter((check) => check.type === 'judge');
  return [...Map.groupBy(judged, (check) => JSON.stringify([listSources(check), check.paths])).values()];
}

/** `works` has the checks of each trial or sample to grade. The price of a call is its mean in `history`. */
export function estimateJudge(
  judge: JudgeIdentity | undefined,
  works: Check[][],
  history: Report[],
): JudgeEstimate | undefined {
  if (!judge) return undefined;
  const calls = (Math.floor(judge.votes / 2) + 1) * sum(works.map((checks) => groupCriteria(checks).length));
  const priced = history
    .filter(({ meta }) => meta.judge?.host === judge.host && (!judge.model || meta.judge.model === judge.model))
    .flatMap(listTrials)
    .flatMap((trial) => (trial.judge?.cost ? trial.judge : []));
  const price = sum(priced.map(({ cost = 0 }) => cost)) / sum(priced.map((spent) => spent.calls));
  return { ...judge, calls, costUsd: calls === 0 ? 0 : priced.length > 0 ? calls * price : undefined };
}

export function previewJudge(
  project: Project,
  identity: JudgeIdentity | undefined,
  works: Check[][],
  maxCost: number | undefined,
): JudgePreview {
  const judge = identity && estimateJudge(identity, works, readHistory(project));
  const maxCostUsd = maxCost ?? project.eval.budget.maxCostUsd;
  return { dryRun: true, sessions: 0, maxCostUsd, judge, estimate: { costUsd: judge ? judge.costUsd : 0 } };
}
