import { findDefinition } from '../../checks/registry.ts';
import { isByAtlante } from '../../schema/report.ts';
import { hasJudged } from '../../schema/stored-scenario.ts';
import type { Trial, Verdict } from '../../schema/trial.ts';
import { readEvidence } from '../../store/evidence.ts';
import type { StoredRun } from '../../store/runs.ts';
import type { RunContext } from '../../trial/context.ts';
import type { PreparedScenario } from '../../trial/prepare.ts';
import { replayTrial } from '../../trial/rebuild.ts';
import { listReasons } from '../../wording/trial.ts';
import { type Comparison, describeDifference } from './comparison.ts';
import { compareDiff } from './replayed-diff.ts';

/** `verdict` is the reported one. */
export type Replayed = Comparison & { scenario: string; i: number; verdict: Verdict; isBase?: boolean };

/** Replays one reported trial, and holds the result against the report. */
export async function auditTrial(
  context: RunContext,
  prepared: PreparedScenario,
  run: StoredRun,
  trial: Trial,
): Promise<Comparison> {
  const { outcome, reason, remark } = isByAtlante(run.report)
    ? await compareDiff(context, prepared, run.report.meta.host, trial)
    : await compare(context, prepared, run, trial);
  return {
    outcome,
    remark,
    reason:
      reason &&
      context
        .createRedactor()
        .text(reason)
        .replace(/\s+/g, ' ')
        .replace(/\.? ?$/, ''),
  };
}

async function compare(
  context: RunContext,
  prepared: PreparedScenario,
  run: StoredRun,
  trial: Trial,
): Promise<Comparison> {
  const replay = await replayTrial(context, prepared, run, trial);
  if (replay.obstacle) {
    return { outcome: replay.obstacle.contradicted ? 'differs' : 'skipped', reason: replay.obstacle.reason };
  }
  const { trial: again, keptChecks, evidence } = replay;
  // A program that this machine lacks says nothing about the report.
  if (again.verdict === 'infra-error') return { outcome: 'skipped', reason: listReasons(again).join('; ') };
  // Only what was said is taken on trust.
  const kept = prepared.scenario.checks.filter((_, index) => keptChecks.includes(index));
  if (kept.some((check) => check.type !== 'judge' && !findDefinition(check)?.reads)) {
    return { outcome: 'skipped', reason: 'a check reads files that its patch does not hold' };
  }
  if (keptChecks.length === again.checks?.length) {
    const lack = hasJudged(kept)
      ? 'need a judge, and eval.judge names none'
      : 'read only a transcript or answer that is not attached';
    return { outcome: 'skipped', reason: `its checks ${lack}` };
  }
  if (again.verdict !== trial.verdict) return describeDifference(trial, again);
  const shown = trial.files?.find((copy) => {
    const made = again.files?.find(({ path }) => path === copy.path);
    const isChanged = again.changes?.some(({ path }) => path === copy.path);
    const [reported, actual] = [readEvidence(run.folder, copy), made && evidence.get(made.file)];
    return isChanged && copy.state === 'whole' && made?.state === 'whole' && reported && !actual?.equals(reported);
  });
  if (shown)
    return { outcome: 'differs', reason: `the ${shown.path} that it shows is not the one that its patch makes` };
  const remark = `The checks of ${prepared.scenario.name} that ${hasJudged(kept) ? 'need a judge' : 'read the transcript or the answer'} were not repeated.`;
  return { outcome: 'same', remark: keptChecks.length > 0 ? remark : undefined };
}
