import { resolve } from 'node:path';
import { error } from '../../common/diagnostic.ts';
import { formatCommand } from '../../common/units.ts';
import { compareArms } from '../../experiment/comparison.ts';
import { planMerge, writeMerge } from '../../merge/merge.ts';
import type { StoredRun } from '../../store/runs.ts';
import { runsFolder } from '../../store/runs.ts';
import { findBaseline } from '../baseline.ts';
import { withRuns } from '../locks.ts';
import { concludeRuns, referTo } from '../output/conclude.ts';
import { checkOutcomeFlags } from '../output/files.ts';
import type { OutcomeFlags } from '../output/outcome.ts';
import { findRunLocation } from '../stored-runs.ts';
import { printDiagnostics } from '../terminal.ts';

interface Flags extends OutcomeFlags {
  label?: string;
}

/** With `--out` and shards given as paths, it needs no project. */
export async function run(references: string[], flags: Flags): Promise<number> {
  checkOutcomeFlags(flags);
  return withRuns(references, (shards) => mergeShards(shards, flags));
}

async function mergeShards(shards: StoredRun[], flags: Flags): Promise<number> {
  const merge = planMerge(shards, flags.label, flags.failOnRegression);
  const needsBaseline = flags.failOnRegression && merge.runs.length === 1;
  const parent = flags.out === undefined ? runsFolder(await findRunLocation()) : resolve(flags.out);
  const baseline = needsBaseline
    ? findBaseline({ ...(await findRunLocation()), runs: parent }, merge.preview)
    : undefined;
  const runs = await writeMerge(merge, parent);
  const status = await concludeRuns({ runs, experiment: await compareArms(runs), baseline, flags });

  // As on one machine, a run that was cut short does not pass on the trials that it happens to have.
  const unfinished = merge.runs
    .toReversed()
    .flatMap(({ shards }) => shards)
    .filter(({ plan }) => plan.status !== 'complete');
  const resume = formatCommand(['trialbook', 'eval', '--resume', referTo(runs.at(-1) as StoredRun, flags)]);
  printDiagnostics(
    unfinished.map(({ index, count, plan }) =>
      error('shard-unfinished', `Shard ${index}/${count} (${plan.runId}) did not finish`, {
        next: `Finish the merged run with ${resume}, or run the shard again.`,
      }),
    ),
  );
  return unfinished.length > 0 ? 3 : status;
}
