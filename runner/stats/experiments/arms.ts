import type { ExperimentRecord, StoredArm } from '../../schema/experiment.ts';
import type { Comparison } from '../compare.ts';
import { sum } from '../interval.ts';
import type { RunSummary } from '../summary.ts';

/** What `eval --json` prints as `experiment`. */
export interface ArmsResult<Compared extends Comparison = Comparison> extends Omit<ExperimentRecord, 'arms'> {
  /** Of all arms, retries among them. */
  sessions: number;
  /** Each but the first has its comparison with the first. */
  arms: (StoredArm & { comparison?: Compared })[];
}

/** `runs` are the arms in order, and `comparisons` those of all but the first. Undefined unless there are several. */
export function joinArms<Compared extends Comparison>(
  runs: RunSummary[],
  comparisons: Compared[],
): ArmsResult<Compared> | undefined {
  const record = runs.at(-1)?.experiment;
  if (!record || runs.length < 2) return undefined;
  const arms = record.arms.map((arm, index) => ({
    ...arm,
    runId: runs[index]?.runId ?? arm.runId,
    comparison: comparisons[index - 1],
  }));
  return { ...record, sessions: sum(runs.map(({ sessions }) => sessions)), arms };
}
