import type { Check } from '../checks/registry.ts';
import type { Scenario } from '../project/types.ts';
import { hasOwnHarness } from '../schema/membership.ts';
import type { Plan } from '../schema/plan.ts';
import type { Report } from '../schema/report.ts';
import { isGraded, type Trial } from '../schema/trial.ts';
import { readHistory } from '../spending/history.ts';
import { estimateJudge, type JudgeEstimate } from '../spending/judge-estimate.ts';
import { sum } from '../stats/interval.ts';
import type { RunLocation } from '../store/runs.ts';
import type { Job } from './policies/policy.ts';

export interface Estimate {
  /** With the judge, if its price is known. Absent when the earlier trials reported no cost. */
  costUsd?: number;
  /** The hosts' time alone, without setup and checks. */
  durationMs: number;
  /** How many earlier trials it rests on. */
  trials: number;
  /** Scenarios with no earlier trial, which count as the mean of the others. */
  guessed: string[];
}

/** What an estimate reads of an experiment. */
interface Subject {
  location: RunLocation;
  settings: { concurrency: number };
  arms: { inputs: { scenario: Scenario }[] }[];
}

const NO_SESSIONS: Estimate = { costUsd: 0, durationMs: 0, trials: 0, guessed: [] };

/**
 * From the means of each scenario's graded trials on the same host and model: those that had this harness, or else those of
 * its latest run, since an edit can multiply the cost.
 */
function estimateJobs(reports: Report[], plan: Plan, jobs: Job[], concurrency: number): Estimate | undefined {
  const names = [...new Set(jobs.map(({ scenario }) => scenario))];
  const alike = reports
    .filter(({ derivedFrom, meta }) => derivedFrom?.kind !== 'regrade' && isAlike(meta, plan.meta))
    .sort((a, b) => Number(hasOwnHarness(b)) - Number(hasOwnHarness(a)));
  const recall = (name: string): Trial[] => {
    const runs = alike
      .map(({ scenarios, harness }) => ({ harness, trials: scenarios[name]?.trials.filter(isGraded) ?? [] }))
      .filter(({ trials }) => trials.length > 0);
    const same = runs.filter(({ harness }) => harness?.fingerprint === plan.harness.fingerprint);
    return (same.length > 0 ? same : runs.slice(0, 1)).flatMap(({ trials }) => trials);
  };
  const history = new Map(names.map((name) => [name, recall(name)]));
  const all = [...history.values()].flat();
  if (all.length === 0) return undefined;
  const expect = (field: 'cost' | 'durationMs'): number[] => {
    const meanOf = (trials: typeof all): number | undefined => mean(trials.flatMap((trial) => trial[field] ?? []));
    const means = new Map(names.map((name) => [name, meanOf(history.get(name) ?? []) ?? meanOf(all)]));
    return jobs.flatMap(({ scenario }) => means.get(scenario) ?? []);
  };
  const costs = expect('cost');
  return {
    costUsd: costs.length > 0 ? sum(costs) : undefined,
    durationMs: Math.round((mean(expect('durationMs')) ?? 0) * Math.ceil(jobs.length / concurrency)),
    trials: all.length,
    guessed: names.filter((name) => history.get(name)?.length === 0),
  };
}

/** An arm without an estimate leaves the whole without one. `stored` names the scenario of each session that is only graded. */
export function estimateArms(
  { location, settings, arms }: Subject,
  plans: Plan[],
  jobs: Job[],
  stored: string[] = [],
): { estimate?: Estimate; judge?: JudgeEstimate } {
  const reports = readHistory(location);
  const checks = new Map(arms[0]?.inputs.map(({ scenario }) => [scenario.name, scenario.checks]));
  const works = [...jobs.map(({ scenario }) => scenario), ...stored].map((name): Check[] => checks.get(name) ?? []);
  const judge = estimateJudge(plans[0]?.meta.judge, works, reports);
  const all = plans.map((plan, arm) => {
    const own = jobs.filter((job) => job.arm === arm);
    return own.length > 0 ? estimateJobs(reports, plan, own, settings.concurrency) : NO_SESSIONS;
  });
  if (!all.every((estimate) => estimate !== undefined)) return { judge };
  const costs = all.flatMap(({ costUsd }) => costUsd ?? []);
  const estimate = {
    costUsd: costs.length === all.length ? sum(costs) + (judge?.costUsd ?? 0) : undefined,
    durationMs: sum(all.map(({ durationMs }) => durationMs)),
    trials: Math.max(...all.map(({ trials }) => trials)),
    guessed: [...new Set(all.flatMap(({ guessed }) => guessed))],
  };
  return { estimate, judge };
}

function isAlike(earlier: Plan['meta'], today: Plan['meta']): boolean {
  return earlier.host === today.host && [earlier.model, earlier.requestedModel].includes(today.model);
}

function mean(values: number[]): number | undefined {
  return values.length > 0 ? sum(values) / values.length : undefined;
}
