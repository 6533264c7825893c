import { readsSession } from '../checks/run-checks.ts';
import { applyPatch, restoreEmptyFolders } from '../sandbox/apply.ts';
import { freezeChanges } from '../sandbox/freeze.ts';
import type { CheckResult } from '../schema/check-result.ts';
import type { FileContent } from '../schema/files.ts';
import { canonicalJson } from '../schema/fingerprint.ts';
import { findPathFault } from '../schema/safe-path.ts';
import type { Trial } from '../schema/trial.ts';
import { Bundle } from '../store/bundle.ts';
import { listEvidence, readEvidence, readTranscript } from '../store/evidence.ts';
import { attemptFolder } from '../store/layout.ts';
import type { StoredRun } from '../store/runs.ts';
import { captureChanges } from './capture.ts';
import { canonicalCheck } from './fingerprints.ts';
import { gradeWork, joinFiles, judgeChecks } from './grade.ts';
import type { Lab } from './lab.ts';
import { type Sandbox, SetupFailure, type Stage, withSandbox } from './stage.ts';

/** Why a trial cannot be graded again. `contradicted` means that the evidence disagrees with itself, not that it is thin. */
export interface Obstacle {
  reason: string;
  contradicted?: boolean;
}

/** `keptChecks` are those, by index, whose stored result stands because what they read was not stored. */
export type Replay =
  { trial: Trial; evidence: Map<string, Buffer>; keptChecks: number[]; obstacle?: undefined } | { obstacle: Obstacle };

/** Whether the agent finished, so that there is work to check. */
export function wasChecked({ verdict, fault, cutShort }: Trial): boolean {
  if (cutShort) return false;
  return verdict === 'pass' || verdict === 'fail' || fault === 'check' || fault === 'rebuild';
}

/** The harness that a run stored, if every file is there whole. */
export function readStoredHarness({ folder, report }: StoredRun): FileContent[] | undefined {
  const files = report.harness?.files.map((stored) => {
    const content = stored.state === 'whole' && !findPathFault(stored.path) ? readEvidence(folder, stored) : undefined;
    return content && { path: stored.path, content, executable: stored.executable ?? false };
  });
  return files?.every((file) => file !== undefined) ? files : undefined;
}

/**
 * Grades a stored trial with the stage's checks: fixture, harness, setup, compare the baseline's hash, apply the patch,
 * compare the outcome's hash. Regrade and audit share it. `folder` is the run's.
 */
export async function replayTrial(lab: Lab, stage: Stage, folder: string, trial: Trial): Promise<Replay> {
  const patch = readEvidence(folder, trial.patch);
  const reason = findGap(stage, trial) ?? (patch ? undefined : 'its patch is missing');
  if (reason || !patch) return { obstacle: { reason: reason ?? '' } };
  return withSandbox(lab, stage, async (sandbox): Promise<Replay> => {
    if (sandbox.baseline.fingerprint !== trial.baseline) {
      const causes = stage.scenario.task.setup?.length ? 'the fixture or what setup makes' : 'the fixture';
      return { obstacle: { reason: `${causes} is not as it was in the trial` } };
    }
    const fault = await applyPatch(lab.workspace, sandbox.folder, patch);
    if (fault !== undefined) return { obstacle: { reason: `its patch does not apply: ${fault}`, contradicted: true } };
    restoreEmptyFolders(sandbox.folder, trial.emptyFolders ?? []);
    return gradeAgain(lab, stage, sandbox, { folder, trial });
  }).catch((thrown) => {
    if (thrown instanceof SetupFailure) return { obstacle: { reason: `the setup command failed: ${thrown.message}` } };
    throw thrown;
  });
}

/** The trial's files of evidence, as they are stored. */
export function copyEvidence(folder: string, trial: Trial): Map<string, Buffer> {
  return new Map(
    listEvidence(trial).flatMap((stored) => {
      const content = readEvidence(folder, stored);
      return content ? [[stored.file, content]] : [];
    }),
  );
}

function findGap({ scenario }: Stage, { patch, baseline, changes, committed }: Trial): string | undefined {
  if (!patch || !baseline) return 'it has no stored patch and baseline';
  if (patch.state !== 'whole') return `its patch was ${patch.state}`;
  const odd = changes?.find(({ kind }) => kind === 'other');
  if (odd) return `a patch cannot hold what the agent left at ${odd.path}`;
  const asksGit = scenario.checks.some((check) => check.type === 'command' && /\bgit\b/.test(check.run.join(' ')));
  return committed && asksGit ? "a check runs git, and the agent's commits are not stored" : undefined;
}

async function gradeAgain(
  lab: Lab,
  stage: Stage,
  sandbox: Sandbox,
  { folder, trial }: { folder: string; trial: Trial },
): Promise<Replay> {
  const frozen = freezeChanges(sandbox.folder, sandbox.baseline);
  if (frozen.fingerprint !== trial.outcome) {
    return { obstacle: { reason: 'its patch does not give the files that were graded', contradicted: true } };
  }
  const answer = trial.answer ? trial.answer.state === 'whole' && readEvidence(folder, trial.answer) : '';
  const transcript = readTranscript(folder, trial);
  // A check that has not changed keeps its result when what it read was not stored whole.
  const kept = new Map<number, CheckResult>();
  for (const [index, check] of stage.scenario.checks.entries()) {
    const isAnswer = check.type === 'answer-contains';
    if (!readsSession(check) || (isAnswer ? answer !== false && answer !== undefined : transcript)) continue;
    const definition = canonicalJson(canonicalCheck(check));
    const same = trial.checks?.find(
      (old) => old.definition && canonicalJson(canonicalCheck(old.definition)) === definition,
    );
    if (same) kept.set(index, { ...same, index, definition: check });
    else if (isAnswer) return { obstacle: { reason: 'its final answer was not stored whole' } };
  }

  const slot = { scenario: stage.scenario.name, i: trial.i };
  const bundle = new Bundle(attemptFolder(slot, trial.attempt ?? 1), lab.createRedactor(sandbox.folder));
  const captured = await captureChanges(lab, sandbox, frozen, bundle);
  const work = { frozen, answer: { text: String(answer || ''), cut: false }, transcript };
  const grading = await gradeWork(lab, stage, sandbox, work, bundle);
  const checks = grading.checks.map((result) => kept.get(result.index) ?? result);
  const graded: Trial = {
    ...{ ...trial, fault: undefined, error: undefined, earlierAttempts: undefined },
    ...{ ...judgeChecks(checks), checks, ...captured, files: joinFiles(captured.files, grading.files) },
  };
  const spoken = copyEvidence(folder, { ...trial, patch: undefined, files: [], checks: [] });
  return {
    trial: bundle.redactor.record(graded),
    evidence: new Map([...spoken, ...bundle.files]),
    keptChecks: [...kept.keys()],
  };
}
