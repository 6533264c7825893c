import { z } from 'zod';
import { type ExperimentRecord, runIdSchema } from '../../schema/experiment.ts';
import { planSchema } from '../../schema/plan.ts';
import { reportSchema } from '../../schema/report.ts';

// Release 292c6e1 stored `--against` as a `pair`, where `runId` is the other run. That is an experiment of two arms.

const pairedSchema = planSchema.pick({ runId: true, derivedFrom: true }).extend({
  pair: z.object({ role: z.enum(['base', 'candidate']), against: z.string(), runId: runIdSchema }),
  experiment: z.undefined().optional(),
});

/** These read a run of any release. */
export const storedPlanSchema = z.preprocess(upgradePair, planSchema);
export const storedReportSchema = z.preprocess(upgradePair, reportSchema);

function upgradePair(run: unknown): unknown {
  const { data } = pairedSchema.safeParse(run);
  if (!data) return run;
  const { runId, pair, derivedFrom } = data;
  // A regrade belongs to its original's experiment.
  const own = (derivedFrom?.kind === 'regrade' && derivedFrom.runs[0]) || runId;
  const [base, candidate] = pair.role === 'base' ? [own, pair.runId] : [pair.runId, own];
  const arms = [
    { name: 'base', runId: base, harness: pair.against },
    { name: 'candidate', runId: candidate },
  ];
  const experiment: ExperimentRecord = { id: candidate, arm: Number(pair.role === 'candidate'), arms };
  return { ...(run as object), experiment };
}
