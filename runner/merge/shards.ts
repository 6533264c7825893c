import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Diagnostic, error, InputError, throwIfErrors } from '../common/diagnostic.ts';
import { formatList } from '../common/units.ts';
import { type Plan, planSchema } from '../schema/plan.ts';
import type { Report } from '../schema/report.ts';
import type { Attempt } from '../schema/trial.ts';
import { readPlan, readRecords } from '../store/attempts.ts';
import { PLAN_FILE } from '../store/layout.ts';
import { isLocked } from '../store/lock.ts';
import { readRun, type StoredRun } from '../store/runs.ts';
import { listSlots } from '../store/slots.ts';
import { findMismatches } from './match.ts';

export interface Shard extends StoredRun {
  index: number;
  count: number;
  plan: Plan;
  attempts: Attempt[];
}

/** In order of their index. */
export type Shards = [Shard, ...Shard[]];

/** Sorts runs into the shards of each arm, the base first. Throws all that is wrong. */
export function gatherShards(runs: StoredRun[]): Shards[] {
  const all = [...runs, ...findPartners(runs)].map(readShard).sort((a, b) => a.index - b.index);
  const [specs = []] = all.map(({ plan }) => plan.experiment?.arms ?? []).sort((a, b) => b.length - a.length);
  const last = Math.max(0, specs.length - 1);
  const arms = Array.from({ length: last + 1 }, (_, arm) =>
    all.filter(({ plan }) => (plan.experiment?.arm ?? last) === arm),
  );
  const whose = (arm: number): string => (last === 0 ? '' : arm === 0 ? "the base's " : `arm ${specs[arm]?.name}'s `);
  throwIfErrors(arms.toReversed().flatMap(findMismatches));
  throwIfErrors(
    [...arms.entries()].reverse().flatMap(([arm, shards]) => checkCover(shards, all[0]?.count ?? 0, whose(arm))),
  );
  throwIfErrors([...arms.slice(1).flatMap((shards) => checkPairs(shards, arms[0] ?? [])), ...all.flatMap(checkTrials)]);
  return arms as Shards[];
}

/** The arms of an experiment are stored side by side, so naming one of them is enough. */
function findPartners(runs: StoredRun[]): StoredRun[] {
  const given = new Set(runs.map(({ report }) => report.runId));
  const folders = runs.flatMap(({ folder, report }) => {
    const { arms = [], arm } = (report.shard && report.experiment) || {};
    return arms.flatMap(({ runId }, index) => (index === arm || given.has(runId) ? [] : join(dirname(folder), runId)));
  });
  return [...new Set(folders)].filter((folder) => existsSync(folder)).map(readRun);
}

function readShard(run: StoredRun): Shard {
  const { folder, report } = run;
  if (!report.shard || report.shard.index > report.shard.count) {
    const next = 'Give the runs that eval --shard i/n stored, one for each i.';
    throw new InputError(error('not-a-shard', `Run ${report.runId} is not a shard`, { at: { file: folder }, next }));
  }
  if (isLocked(folder)) {
    const next = 'Wait for it to end, or stop it.';
    throw new InputError(error('run-in-progress', `Run ${report.runId} is still running`, { next }));
  }
  const hasRecords = existsSync(join(folder, PLAN_FILE)) && readPlan(folder).runId === report.runId;
  const { plan, attempts } = hasRecords ? readRecords(folder) : { plan: extractPlan(run), attempts: [] };
  return { ...run, ...report.shard, plan, attempts: [...attempts, ...recoverAttempts(report, plan, attempts)] };
}

function extractPlan({ folder, report }: StoredRun): Plan {
  const parsed = planSchema.safeParse(report);
  if (parsed.success) return parsed.data;
  const message = `The report of run ${report.runId} lacks /${parsed.error.issues[0]?.path.join('/')}`;
  throw new InputError(error('not-a-shard', message, { at: { file: folder }, next: "Give the shard's whole folder." }));
}

/** The trials that only the report still has, as when it was copied alone. */
function recoverAttempts(report: Report, { formatVersion }: Plan, attempts: Attempt[]): Attempt[] {
  const keyOf = ({ scenario, trial }: Attempt): string => `${scenario}/${trial.i}/${trial.attempt ?? 1}`;
  const recorded = new Set(attempts.map(keyOf));
  return Object.entries(report.scenarios)
    .flatMap(([scenario, { trials }]) => trials.map((trial) => ({ formatVersion, scenario, trial })))
    .filter((attempt) => !recorded.has(keyOf(attempt)));
}

function checkCover(shards: Shard[], count: number, whose: string): Diagnostic[] {
  const byIndex = Map.groupBy(shards, ({ index }) => index);
  const repeated = [...byIndex].flatMap(([index, copies]) => {
    const ids = formatList(copies.map(({ report }) => report.runId));
    const message = `More than one run is given as ${whose}shard ${index}/${count}: ${ids}`;
    return copies.length > 1 ? [error('repeated-shard', message, { next: 'Give each shard once.' })] : [];
  });
  const absent = count - byIndex.size;
  if (absent <= 0) return repeated;
  const missing = Array.from({ length: Math.min(count, byIndex.size + 20) }, (_, position) => position + 1)
    .filter((index) => !byIndex.has(index))
    .map((index) => `${index}/${count}`);
  const message = `Missing: ${whose}${absent === 1 ? 'shard' : 'shards'} ${formatList(missing, 20, absent)}`;
  const next = `Give every shard. If one never ran, run the same eval command with --shard ${missing[0]}.`;
  return [...repeated, error('missing-shard', message, { next })];
}

function checkPairs(candidates: Shard[], bases: Shard[]): Diagnostic[] {
  return candidates.flatMap(({ plan, index, count }, position) => {
    const base = bases[position]?.plan.runId;
    const beside = plan.experiment?.arms[0]?.runId;
    const message = `Shard ${index}/${count} (${plan.runId}) ran beside ${beside}, not beside ${base}`;
    const next = 'Give the runs that each eval stored together.';
    return beside === base ? [] : [error('shard-mismatch', message, { next })];
  });
}

/** A trial outside its shard's share would be counted twice. */
function checkTrials({ plan, attempts, folder, index, count }: Shard): Diagnostic[] {
  const share = new Set(listSlots(plan).map(({ scenario, i }) => `${scenario}/${i}`));
  const stray = attempts.find(({ scenario, trial }) => !share.has(`${scenario}/${trial.i}`));
  if (!stray) return [];
  const message = `Shard ${index}/${count} holds trial ${stray.trial.i} of ${stray.scenario}, which belongs to another shard`;
  return [error('shard-mismatch', message, { at: { file: folder }, next: 'Run that shard again.' })];
}
