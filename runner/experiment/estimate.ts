import { basename } from 'node:path';
import { compareText } from '../common/text.ts';
import type { Plan } from '../schema/plan.ts';
import { isGraded, type Trial } from '../schema/trial.ts';
import { sum } from '../stats/interval.ts';
import { listEarlierFolders, type RunLocation, tryReadRun } from '../store/runs.ts';
import type { Job } from './policies/policy.ts';

export interface Estimate {
  /** Absent when the earlier trials reported no cost. */
  costUsd?: number;
  /** The hosts' time alone, without setup and checks. */
  durationMs: number;
  /** How many earlier trials it rests on. */
  trials: number;
  /** Scenarios with no earlier trial, which count as the mean of the others. */
  guessed: string[];
}

const RUNS_READ = 50;

/** From the means of the graded trials, in the latest runs, that had the same host and model. */
function estimateJobs(
  location: RunLocation,
  meta: Plan['meta'],
  jobs: Job[],
  concurrency: number,
): Estimate | undefined {
  const names = [...new Set(jobs.map(({ scenario }) => scenario))];
  const history = new Map(names.map((name) => [name, [] as Pick<Trial, 'cost' | 'durationMs'>[]]));
  const folders = listEarlierFolders(location).sort((a, b) => compareText(basename(b), basename(a)));
  for (const folder of folders.slice(0, RUNS_READ)) {
    const run = tryReadRun(folder);
    if (!('report' in run) || run.report.derivedFrom?.kind === 'regrade' || !isAlike(run.report.meta, meta)) continue;
    for (const [name, { trials }] of Object.entries(run.report.scenarios)) {
      history.get(name)?.push(...trials.filter(isGraded).map(({ cost, durationMs }) => ({ cost, durationMs })));
    }
  }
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

/** An arm without an estimate leaves the whole without one. */
export function estimateArms(
  { location, settings }: { location: RunLocation; settings: { concurrency: number } },
  plans: Plan[],
  jobs: Job[],
): Estimate | undefined {
  const all = plans.map(({ meta }, arm) =>
    estimateJobs(
      location,
      meta,
      jobs.filter((job) => job.arm === arm),
      settings.concurrency,
    ),
  );
  if (!all.every((estimate) => estimate !== undefined)) return undefined;
  const costs = all.flatMap(({ costUsd }) => costUsd ?? []);
  return {
    costUsd: costs.length === all.length ? sum(costs) : undefined,
    durationMs: sum(all.map(({ durationMs }) => durationMs)),
    trials: Math.max(...all.map(({ trials }) => trials)),
    guessed: [...new Set(all.flatMap(({ guessed }) => guessed))],
  };
}

function isAlike(earlier: Plan['meta'], today: Plan['meta']): boolean {
  return earlier.host === today.host && [earlier.model, earlier.requestedModel].includes(today.model);
}

function mean(values: number[]): number | undefined {
  return values.length > 0 ? sum(values) / values.length : undefined;
}
