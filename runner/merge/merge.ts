import { isWithin } from '../common/safe-path.ts';
import { formatList, plural } from '../common/units.ts';
import type { Plan } from '../schema/plan.ts';
import type { Report } from '../schema/report.ts';
import type { StoredFile } from '../schema/stored-file.ts';
import type { Note } from '../schema/trial.ts';
import { deriveReport } from '../store/derive.ts';
import { listEvidence, readEvidence, readFixtureCopies } from '../store/evidence.ts';
import { createIdentities } from '../store/identity.ts';
import { ATTEMPT_FILE, attemptFolder } from '../store/layout.ts';
import type { StoredRun } from '../store/runs.ts';
import { createRun, deriveRuns } from '../store/writer.ts';
import { gatherShards, type Shard, type Shards } from './shards.ts';

/** A run to be written, and the shards that it is made of. */
interface MergedRun {
  plan: Plan;
  shards: Shards;
}

export interface Merge {
  /** One for each arm. */
  runs: MergedRun[];
  /** The report that the last will have. */
  preview: Report;
}

/** Checks that the runs are all the shards of one run, or of one experiment, and plans their merge. It writes nothing. */
export function planMerge(given: StoredRun[], label?: string, isGated = false): Merge {
  const arms = gatherShards(given);
  // A merge starts now, so that `latest` means it and not one of its shards.
  const identities = createIdentities(arms.length);
  const runs = arms.map((shards, arm) =>
    planMergedRun(shards, identities, arm, arm === arms.length - 1 ? label : undefined),
  );
  for (const { plan, shards } of runs.slice(Number(runs.length > 1))) {
    // Shards that passed one by one have not been weighed as a whole.
    plan.gate = isGated || shards.some((shard) => shard.plan.gate) ? 'open' : undefined;
  }
  const { plan, shards } = runs.at(-1) as MergedRun;
  return {
    runs,
    preview: deriveReport(
      plan,
      shards.flatMap(({ attempts }) => attempts),
    ),
  };
}

/** Stores a merge under `parent`, whole or not at all. The shards are left as they are. */
export function writeMerge(merge: Merge, parent: string): Promise<StoredRun[]> {
  return deriveRuns(parent, async (folder) => {
    const runs: StoredRun[] = [];
    for (const run of merge.runs) runs.push(await writeMergedRun(run, folder));
    return runs;
  });
}

function planMergedRun(
  shards: Shards,
  identities: Pick<Plan, 'runId' | 'startedAt'>[],
  arm: number,
  label?: string,
): MergedRun {
  const idOf = (index: number): string => identities.at(index)?.runId ?? '';
  const plans = shards.map(({ plan }) => plan);
  const { shard: _shard, endedAt: _endedAt, stopReason: _stopReason, ...first } = shards[0].plan;
  const notes = [...plans.flatMap(({ warnings = [] }) => warnings), ...listVariations(plans)];
  const warnings = [...new Map(notes.map((note) => [`${note.code}\n${note.message}`, note])).values()];
  const dropped = plans.flatMap((other) => other.dropped ?? []);
  const plan: Plan = {
    ...first,
    ...identities[arm],
    status: 'running',
    label: label ?? (plans.every((other) => other.label === first.label) ? first.label : undefined),
    derivedFrom: { kind: 'merge', runs: plans.map(({ runId }) => runId) },
    experiment: first.experiment && {
      ...first.experiment,
      id: idOf(-1),
      arms: first.experiment.arms.map((spec, index) => ({ ...spec, runId: idOf(index) })),
      stoppedBecause: (plans.find(({ experiment }) => experiment?.stoppedBecause !== 'complete') ?? first).experiment
        ?.stoppedBecause,
    },
    warnings: warnings.length > 0 ? warnings : undefined,
    dropped: dropped.length > 0 ? dropped : undefined,
    meta: {
      ...first.meta,
      ...(first.meta.isolated && { isolated: plans.every(({ meta }) => meta.isolated) }),
      // The weakest is the one that holds for every trial.
      confinement: (['none', 'sessions', 'all'] as const).find((kind) =>
        plans.some(({ meta }) => meta.confinement === kind),
      ),
      ...(plans.some(({ meta }) => meta.dirty) && { dirty: true }),
    },
  };
  return { plan, shards };
}

/** What may differ between machines without making their trials unlike. */
function listVariations(plans: Plan[]): Note[] {
  const values = {
    'host versions': plans.map(({ meta }) => meta.hostVersion ?? 'unknown'),
    commits: plans.map(({ meta }) => meta.commit?.slice(0, 12) ?? 'none'),
  };
  return Object.entries(values).flatMap(([what, all]) => {
    const distinct = [...new Set(all)];
    const message = `The shards ran different ${what} (${formatList(distinct)}), and the first is recorded`;
    return distinct.length > 1 ? [{ code: 'shards-vary', message }] : [];
  });
}

async function writeMergedRun({ plan, shards }: MergedRun, parent: string): Promise<StoredRun> {
  let lost = 0;
  // A shard comes from elsewhere, so it may not name a file outside the folder that is being filled.
  const collect = ({ folder }: Shard, files: StoredFile[], place: string): Map<string, Buffer> => {
    const found = files.flatMap((stored) => {
      const belongs = isWithin(place, stored.file) && ![place, `${place}/${ATTEMPT_FILE}`].includes(stored.file);
      const content = belongs ? readEvidence(folder, stored) : undefined;
      return content ? [[stored.file, content] as const] : [];
    });
    lost += files.length - found.length;
    return new Map(found);
  };
  const harness = collect(shards[0], plan.harness.files, 'harness');
  const writer = await createRun(parent, plan, new Map([...harness, ...readFixtureCopies(shards[0].folder, plan)]));
  try {
    for (const shard of shards) {
      for (const { scenario, trial } of shard.attempts) {
        const place = attemptFolder({ scenario, i: trial.i }, trial.attempt ?? 1);
        await writer.addAttempt(scenario, trial, collect(shard, listEvidence(trial), place));
      }
    }
    if (lost > 0) {
      const message = `The shards lacked ${plural(lost, 'file')} of evidence. Merge their whole folders to keep it`;
      writer.updatePlan({ warnings: [...(plan.warnings ?? []), { code: 'missing-evidence', message }] });
    }
    const stopped = shards.find((shard) => shard.plan.status === 'stopped');
    if (stopped) return writer.finish('stopped', stopped.plan.stopReason);
    return writer.finish(shards.every((shard) => shard.plan.status === 'complete') ? 'complete' : 'interrupted');
  } finally {
    writer.release();
  }
}
