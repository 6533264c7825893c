import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { error, InputError } from '../common/diagnostic.ts';
import { formatCommand, formatList } from '../common/units.ts';
import { sweepDrafts } from '../disk/draft.ts';
import type { StoredArm } from '../schema/experiment.ts';
import { isAblation, isAdaptive, listResumeWords, spellArm } from '../schema/membership.ts';
import type { Plan } from '../schema/plan.ts';
import type { Attempt, Trial } from '../schema/trial.ts';
import { type Records, readRecords } from '../store/attempts.ts';
import { findRun } from '../store/find.ts';
import { PLAN_FILE } from '../store/layout.ts';
import { type RunLocation, runsFolder } from '../store/runs.ts';
import { nameSection } from '../wording/ablation.ts';
import { listEarlier } from './policies/policy.ts';

export interface Earlier extends Records {
  folder: string;
}

/** The runs to finish, by arm. Any run of an experiment stands for them all. */
export function findResumed(location: RunLocation, reference: string, wantsAblation: boolean): Earlier[] {
  // A kill may have come between the arms' appearing.
  sweepDrafts(runsFolder(location));
  const { folder, report } = findRun(location, reference);
  if (report.derivedFrom?.kind === 'regrade') {
    // Its gaps may be trials that were graded and paid for, and its partner is still the original's.
    const [original] = report.derivedFrom.runs;
    const next = `Resume ${original} with the checks that it began with and regrade it again, or start a new run.`;
    throw new InputError(error('not-resumable', `Run ${report.runId} is a regrade, which runs no trials`, { next }));
  }
  const run = readEarlier(folder, `Run ${report.runId} has no ${PLAN_FILE}. Reports written by Atlante have none`);
  if (isAblation(report) !== wantsAblation) {
    const next = `Use ${formatCommand(listResumeWords(report, reference))}`;
    throw new InputError(
      error('not-resumable', `Run ${report.runId} is ${wantsAblation ? 'not an' : 'an'} ablation`, { next }),
    );
  }
  const readArm = ({ runId }: StoredArm): Earlier =>
    runId === report.runId
      ? run
      : readEarlier(
          join(dirname(folder), runId),
          `Run ${report.runId} is paired with ${runId}, which no longer exists`,
        );
  return run.plan.experiment?.arms.map(readArm) ?? [run];
}

/** The latest attempts whose session ended, and that lack only their checks, a check's program or their judge. */
export function listStoredSessions({ attempts, ungraded }: { attempts: Attempt[]; ungraded: Attempt[] }): Attempt[] {
  const latest = new Set(listEarlier([attempts]).map(({ trial }) => trial));
  const isUnchecked = ({ fault, checks }: Trial): boolean =>
    fault === 'check' && Boolean(checks?.some(({ evidence }) => evidence.unjudged || evidence.missingProgram));
  return attempts.filter((one) => latest.has(one.trial) && (ungraded.includes(one) || isUnchecked(one.trial)));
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

function listConditions(plan: Plan): Map<string, unknown> {
  const { meta, harness, scenarios, shard, policy } = plan;
  const { arms, margin, rule, sections } = plan.experiment ?? {};
  return new Map<string, unknown>([
    ['the host', meta.host],
    ['the model', meta.requestedModel],
    ['the effort level', meta.effort],
    ['the set of scenarios', Object.keys(scenarios).sort().join()],
    ['the number of trials', isAdaptive(plan) || meta.config.trials],
    ['the token limit', meta.config.maxTokens],
    ['the judge', JSON.stringify(meta.judge)],
    ['the confinement', meta.confinement ?? (meta.isolated ? 'all' : 'none')],
    ['the shard', shard && `${shard.index}/${shard.count}`],
    ['the list of arms', arms?.map((arm) => spellArm({ ...arm, name: undefined })).join(' ')],
    ['the way of choosing trials', policy?.kind ?? 'fixed'],
    ['--rule', rule],
    // A margin that is widened until it is met proves nothing.
    ['the margin', isAdaptive(plan) && margin],
    ['the set of sections', sections?.map(nameSection).join()],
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
