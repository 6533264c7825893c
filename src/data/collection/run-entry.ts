import { z } from 'zod';
import { clip } from '../../../runner/common/text.ts';
import { listTrials, type Report, reportSchema } from '../../../runner/schema/report.ts';
import { isGraded, type Trial, trialSchema } from '../../../runner/schema/trial.ts';
import { readAblation } from '../../../runner/stats/experiments/ablation.ts';
import { summarizeRun } from '../../../runner/stats/summarize.ts';
import type { RunSummary } from '../../../runner/stats/summary.ts';
import { inspectEvidence, listEvidence } from '../../../runner/store/evidence.ts';
import type { StoredRun } from '../../../runner/store/runs.ts';
import { describeAblation } from '../../../runner/wording/ablation.ts';
import { classifyReasons } from '../../../runner/wording/trial.ts';
import { createExtents, EXTENTS, type Extent } from '../trial/extent.ts';
import { problemSchema } from './problem.ts';

const MOST_REASONS = 10;

const reasonSchema = z.object({
  text: z.string(),
  count: z.int(),
  /** The first trial that has it. */
  trial: trialSchema.pick({ i: true, verdict: true }),
});

/** A report without its evidence. All entries are held in memory, so pages read the rest when they render. */
export const outlineSchema = reportSchema.pick({ runId: true, startedAt: true }).extend({
  summary: z.custom<RunSummary>(),
  /** The answer of an ablation, which takes its whole report to work out. */
  ablation: z.string().optional(),
  scenarios: z.array(
    z.object({
      name: z.string(),
      trials: z.array(z.object({ i: trialSchema.shape.i, extent: z.enum(EXTENTS) })),
      reasons: z.array(reasonSchema),
    }),
  ),
});

/** A file of evidence: its name in the report, and its real path. */
export const evidenceFileSchema = z.object({ file: z.string(), source: z.string() });

export const runEntrySchema = z.object({
  folder: z.string(),
  /** Changes when any file of the run does. */
  stamp: z.string(),
  evidence: z.array(evidenceFileSchema),
  /** The report of a run that is still going, so that every page shows the same moment of it. */
  unfinished: reportSchema.optional(),
  /** One of these two is set. */
  outline: outlineSchema.optional(),
  problem: problemSchema.optional(),
});

export type RunEntry = z.output<typeof runEntrySchema>;
export type Outline = z.output<typeof outlineSchema>;
export type Reason = z.output<typeof reasonSchema>;

export type EvidenceFile = z.output<typeof evidenceFileSchema>;

/** What a collection's entry keeps of a run. */
export function describeRun(
  { folder, report }: StoredRun,
  isPack = false,
): { outline: Outline; evidence: EvidenceFile[] } {
  const trials = listTrials(report);
  const sizes = new Map<string, number>();
  const evidence = [...(report.harness?.files ?? []), ...trials.flatMap(listEvidence)].flatMap((stored) => {
    const found = inspectEvidence(folder, stored);
    if (found) sizes.set(stored.file, found.bytes);
    return found ? [{ file: stored.file, source: found.path }] : [];
  });
  return {
    outline: outlineRun(
      report,
      createExtents(({ file }) => sizes.get(file) ?? 0, isPack),
    ),
    evidence,
  };
}

function outlineRun(report: Report, findExtent: (trial: Trial) => Extent): Outline {
  const scenarios = Object.entries(report.scenarios).map(([name, { trials }]) => ({
    name,
    trials: [...new Map(trials.toReversed().map((trial) => [trial.i, trial])).values()]
      .reverse()
      .map((trial) => ({ i: trial.i, extent: findExtent(trial) })),
    reasons: countReasons(trials).slice(0, MOST_REASONS),
  }));
  const result = readAblation(report);
  const ablation = result && describeAblation(result).headline;
  return { runId: report.runId, startedAt: report.startedAt, summary: summarizeRun(report), ablation, scenarios };
}

/** Why trials did not pass, the commonest reason first, and failures before outages. */
function countReasons(trials: Trial[]): Reason[] {
  const reasons = new Map<string, Reason>();
  for (const trial of trials) {
    for (const [kind, text] of new Map(
      classifyReasons(trial).map(({ kind, text }) => [clip(kind, 240), clip(text, 240)]),
    )) {
      const reason = reasons.get(kind) ?? { text, count: 0, trial: { i: trial.i, verdict: trial.verdict } };
      reasons.set(kind, { ...reason, count: reason.count + 1 });
    }
  }
  return [...reasons.values()].sort(
    (a, b) => Number(isGraded(b.trial)) - Number(isGraded(a.trial)) || b.count - a.count,
  );
}
