import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { error, InputError } from '../common/diagnostic.ts';
import { formatList } from '../common/units.ts';
import { endProcesses } from '../process/leftovers.ts';
import { removeWorkspaces } from '../sandbox/workspace.ts';
import type { Plan } from '../schema/plan.ts';
import type { Attempt } from '../schema/trial.ts';
import { readRecords } from '../store/attempts.ts';
import { findRun } from '../store/find.ts';
import { PLAN_FILE } from '../store/layout.ts';
import { findDeadOwner } from '../store/lock.ts';
import type { RunLocation } from '../store/runs.ts';

export interface Earlier {
  folder: string;
  plan: Plan;
  attempts: Attempt[];
}

/** The runs to finish, by arm. Either run of a pair stands for both. */
export function findResumed(location: RunLocation, reference: string): Earlier[] {
  const { folder, report } = findRun(location, reference);
  if (report.derivedFrom?.kind === 'regrade') {
    // Its gaps may be trials that were graded and paid for, and its partner is still the original's.
    const [original] = report.derivedFrom.runs;
    const next = `Resume ${original} with the checks that it began with and regrade it again, or start a new run.`;
    throw new InputError(error('not-resumable', `Run ${report.runId} is a regrade, which runs no trials`, { next }));
  }
  const run = readEarlier(folder, `Run ${report.runId} has no ${PLAN_FILE}, as with a report of Atlante's`);
  const { pair, runId } = run.plan;
  if (!pair) return [run];
  const other = readEarlier(
    join(dirname(folder), pair.runId),
    `Run ${runId} is paired with ${pair.runId}, which is gone`,
  );
  return pair.role === 'base' ? [run, other] : [other, run];
}

/** Ends what the run's dead process left running, and removes its sandboxes. Returns how many processes it found. */
export async function clearLeftovers(resumed: Earlier[]): Promise<number> {
  const owner = resumed.map(({ folder }) => findDeadOwner(folder)).find(Boolean);
  if (!owner) return 0;
  const found = await endProcesses({ marker: `${owner}.` });
  removeWorkspaces(owner);
  return found;
}

/** Trials that were run under different conditions must not be counted as one run. */
export function requireSamePlan({ plan: earlier }: Earlier, today: Plan): void {
  const [before, after] = [listConditions(earlier), listConditions(today)];
  const changed = [...before.keys()].filter((name) => after.has(name) && before.get(name) !== after.get(name));
  if (changed.length === 0) return;
  const message = `Run ${earlier.runId} cannot be resumed: ${formatList(changed, 6)} changed since it began`;
  throw new InputError(
    error('resume-mismatch', message, { next: 'Undo the change, or start a new run without --resume.' }),
  );
}

function listConditions({ meta, harness, scenarios, shard, pair }: Plan): Map<string, unknown> {
  return new Map<string, unknown>([
    ['the host', meta.host],
    ['the model', meta.requestedModel],
    ['the effort level', meta.effort],
    ['the set of scenarios', Object.keys(scenarios).sort().join()],
    ['the number of trials', meta.config.trials],
    ['the token limit', meta.config.maxTokens],
    ['the judge', JSON.stringify(meta.judge)],
    ['the isolation', meta.isolated],
    ['the shard', shard && `${shard.index}/${shard.count}`],
    ['--against', pair?.against],
    ['the harness', harness.fingerprint],
    ...Object.entries(scenarios).flatMap(([name, { fingerprints, timeoutMs, maxTurns }]) =>
      Object.entries({ ...fingerprints, 'time limit': timeoutMs, 'limit on model calls': maxTurns }).map(
        ([part, value]) => [`the ${part} of ${name}`, value] as const,
      ),
    ),
  ]);
}

function readEarlier(folder: string, fault: string): Earlier {
  if (existsSync(join(folder, PLAN_FILE))) return { folder, ...readRecords(folder) };
  throw new InputError(error('not-resumable', fault, { next: 'Start a new run without --resume.' }));
}
