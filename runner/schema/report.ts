import { z } from 'zod';
import { plannedScenarioSchema, planSchema } from './plan.ts';
import { type Trial, trialSchema } from './trial.ts';

const scenarioReportSchema = z.object({
  /** In order of `i`. Trials that never ran, or belong to another shard, are absent. */
  trials: z.array(trialSchema).default([]),
  /** Atlante's figure: passes over all trials but the skipped, outages included. Show passed out of graded instead. */
  passRate: z.number().min(0).max(1),
  meanDurationMs: z.number().optional(),
  spread: z.object({ durationP95Ms: z.number() }).optional(),
  passed: z.int().optional(),
  graded: z.int().optional(),
  ...plannedScenarioSchema.partial().shape,
});

/** `report.json`, as Trialbook or Atlante wrote it. Atlante's has no `formatVersion` and none of the plan's additions. */
export const reportSchema = planSchema.partial().extend({
  runId: planSchema.shape.runId,
  /** In a pack's report: the same scenarios, with the trials that had no harness. */
  base: z.record(z.string().min(1), scenarioReportSchema).optional(),
  /** An earlier release's totals of `base`. With no trials behind them, they are not shown. */
  without: z.unknown().optional(),
  meta: planSchema.shape.meta,
  /** Another tool's scenario names can be any text. */
  scenarios: z.record(z.string().min(1), scenarioReportSchema),
});

export type Report = z.output<typeof reportSchema>;
export type ScenarioReport = z.output<typeof scenarioReportSchema>;

/** When a run started, in ISO 8601. Atlante records only the id, which its explorer reads as UTC. */
export function startOf(run: Pick<Report, 'runId' | 'startedAt'>): string {
  return run.startedAt ?? run.runId.replace(/T(\d\d)-(\d\d)-(\d\d).*/, 'T$1:$2:$3Z');
}

/** Such a report stores no harness and no files. All that it has of a trial's work is the inline `diff`. */
export function isByAtlante(run: Pick<Report, 'formatVersion' | 'harness'>): boolean {
  return run.formatVersion === undefined && !run.harness;
}

/** Atlante writes a report only at the end, so one without a status is finished. */
export function isFinished(run: Pick<Report, 'status'>): boolean {
  return (run.status ?? 'complete') === 'complete';
}

/** The trials of all scenarios. */
export function listTrials({ scenarios }: Pick<Report, 'scenarios'>): Trial[] {
  return Object.values(scenarios).flatMap(({ trials }) => trials);
}

/** The trials behind a pack's gain, as a report of their own. */
export function findBaseReport({ base, ...report }: Report): Report | undefined {
  return base && { ...report, scenarios: base, harness: report.harness && { ...report.harness, files: [] } };
}
