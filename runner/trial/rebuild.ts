import { basename } from 'node:path';
import { pickQuestion } from '../checks/question.ts';
import type { Check } from '../checks/registry.ts';
import { dropExamples, listNeeds } from '../checks/registry.ts';
import { findPathFault, isWithin } from '../common/safe-path.ts';
import { findGap } from '../grading/gaps.ts';
import { joinFiles } from '../grading/grade.ts';
import { addPrivateChanges, findPrivateFiles, openUnmask } from '../sandbox/private.ts';
import type { CheckResult } from '../schema/check-result.ts';
import { isScored } from '../schema/check-result.ts';
import type { FileContent } from '../schema/files.ts';
import { canonicalJson } from '../schema/fingerprint.ts';
import { decideVerdict } from '../schema/score.ts';
import type { StoredCopy } from '../schema/stored-file.ts';
import type { StoredCheck } from '../schema/stored-scenario.ts';
import { hasJudged, listParts } from '../schema/stored-scenario.ts';
import { type Trial, wasStopped } from '../schema/trial.ts';
import { fitsRedacted, REDACTED } from '../secrets/hide.ts';
import { Bundle } from '../store/bundle.ts';
import { listEvidence, readEvidence, readTranscript } from '../store/evidence.ts';
import { attemptFolder } from '../store/layout.ts';
import type { StoredRun } from '../store/runs.ts';
import { lacksBranch } from './branches/freeze.ts';
import { captureChanges } from './capture.ts';
import { addStoredSteps } from './change-steps.ts';
import type { RunContext } from './context.ts';
import { addJudge, fingerprintChecks } from './fingerprints.ts';
import { type PreparedScenario, type Sandbox, varyScenario, withSandbox } from './prepare.ts';
import type { Obstacle, Restored } from './restore.ts';
import { hasSameBaseline, readPatch, restoreWork } from './restore.ts';
import { withServices } from './services.ts';
import { SetupFailure } from './setup.ts';
import { listBroken } from './unfinished.ts';
import { gradeSandbox } from './work.ts';

/** `keptChecks` are those, by index, whose stored result stands because what they read was not stored. */
export type Replay =
  { trial: Trial; evidence: Map<string, Buffer>; keptChecks: number[]; obstacle?: undefined } | { obstacle: Obstacle };

export const INCOMPLETE = 'rebuilt-in-part';

/** Whether the agent finished, so that there is work to check. */
export function wasChecked({ verdict, fault, cutShort }: Trial): boolean {
  if (cutShort) return false;
  return ['pass', 'fail', 'not-applicable'].includes(verdict) || fault === 'check' || fault === 'rebuild';
}

/** The harness that a run stored, if every file is there whole. */
export function readStoredHarness({ folder, report }: StoredRun): FileContent[] | undefined {
  const files = report.harness?.files.map((stored) => {
    const content = stored.state === 'whole' && !findPathFault(stored.path) ? readEvidence(folder, stored) : undefined;
    return content && { path: stored.path, content, executable: stored.executable ?? false, yields: stored.yields };
  });
  return files?.every((file) => file !== undefined) ? files : undefined;
}

/**
 * Grades a stored trial with the given checks: fixture, harness, setup, compare the baseline's hash, apply the patch,
 * compare the outcome's hash. Regrade, resume and audit share it.
 */
export async function replayTrial(
  context: RunContext,
  whole: PreparedScenario,
  run: StoredRun,
  trial: Trial,
): Promise<Replay> {
  const prepared = varyScenario(whole, run.report.experiment?.sections, trial.round);
  if (lacksBranch(prepared, trial)) return { obstacle: { reason: 'its work is on a branch, which was not stored' } };
  const patch = readPatch(run.folder, trial);
  if ('reason' in patch) return { obstacle: patch };
  patch.content = openUnmask(prepared).bytes(patch.content);
  const { task } = prepared.scenario;
  return withSandbox(context, prepared, async (sandbox): Promise<Replay> => {
    if (!hasSameBaseline(sandbox, trial)) {
      const causes = task.setup?.length ? 'the fixture or what setup makes' : 'the fixture';
      return { obstacle: { reason: `${causes} has changed since the trial` } };
    }
    return withServices(context, task, sandbox, async ({ port, isOwn, findOutage }) => {
      const restored = await restoreWork(context, sandbox, { trial, patch }, isOwn);
      if ('reason' in restored)
        return (patch.isRedacted && keepResults(context, prepared, run, trial)) || { obstacle: restored };
      const frozen = addStoredSteps(addPrivateChanges(restored.frozen, trial), trial);
      const work = { run, trial, ...restored, frozen, port, scrubbed: patch.scrubbed };
      const replay = await gradeAgain(context, prepared, sandbox, work);
      const hasFailed = !replay.obstacle && replay.trial.verdict === 'fail';
      const reason = hasFailed && (await findOutage({ changes: trial.changes ?? [] }));
      return reason ? { obstacle: { reason } } : replay;
    });
  }).catch((thrown) => {
    if (thrown instanceof SetupFailure) return { obstacle: { reason: `the setup command failed: ${thrown.message}` } };
    throw thrown;
  });
}

/** For a trial that redaction keeps from being rebuilt: its results stand if no check has changed. */
export function keepResults(
  context: RunContext,
  prepared: PreparedScenario,
  run: StoredRun,
  trial: Trial,
): Extract<Replay, { trial: Trial }> | undefined {
  const { checks } = prepared.scenario;
  const isSameJudge = canonicalJson(context.judge?.identity ?? null) === canonicalJson(run.report.meta.judge ?? null);
  const results = checks.flatMap((check, index) => {
    const stored = (!hasJudged([check]) || isSameJudge) && findStoredResult(run, prepared, trial, check);
    return stored ? keepResult(stored, check, index) : [];
  });
  if (results.length < checks.length) return undefined;
  const kept = { ...trial, fault: undefined, error: undefined, earlierAttempts: undefined, judge: undefined };
  return {
    trial: context.createRedactor().record({ ...kept, ...decideVerdict(results), checks: results }),
    evidence: copyEvidence(run.folder, trial),
    keptChecks: [...checks.keys()],
  };
}

/** A trial whose agent was stopped keeps its verdict, with those of today's checks that it had failed by then. */
export async function recheckUnfinished(
  context: RunContext,
  prepared: PreparedScenario,
  run: StoredRun,
  trial: Trial,
): Promise<Trial> {
  if (!wasStopped(trial) || trial.cutShort === 'read-answers') return trial;
  const bundle = new Bundle('', context.createRedactor(), findPrivateFiles(prepared));
  const transcript = openUnmask(prepared).transcript(readTranscript(run.folder, trial));
  return bundle.record({
    ...trial,
    checks: await listBroken(prepared, { transcript, changes: trial.changes }, bundle),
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

async function gradeAgain(
  context: RunContext,
  prepared: PreparedScenario,
  sandbox: Sandbox,
  {
    run,
    trial,
    frozen,
    lost,
    port,
    scrubbed,
  }: Restored & { run: StoredRun; trial: Trial; port: number; scrubbed: string[] },
): Promise<Replay> {
  const { name, task, checks } = prepared.scenario;
  const answer = trial.answer ? trial.answer.state !== 'cut' && readEvidence(run.folder, trial.answer) : '';
  const unmask = openUnmask(prepared);
  const transcript = unmask.transcript(readTranscript(run.folder, trial));
  const bundle = new Bundle(
    attemptFolder({ scenario: name, i: trial.i }, trial.attempt ?? 1),
    context.createRedactor(sandbox.folder),
    findPrivateFiles(prepared),
  );
  const { facts: captured, diff } = await captureChanges(context, sandbox, frozen, bundle);
  const work = {
    task: run.report.scenarios[name]?.task ?? task,
    frozen,
    diff,
    port,
    answer: { text: answer ? unmask.bytes(answer).toString() : '', cut: answer === false || answer === undefined },
    transcript,
    // A stranger's votes are what an audit is there to test.
    earlier: context.untrusted ? undefined : trial.checks,
  };
  const grading = await gradeSandbox(context, prepared, sandbox, work, bundle, { traceGit: true });

  const rebuilt = {
    trial,
    task,
    hidden: prepared.hidden,
    scrubbed,
    lost,
    lostChanges: lost.some((path) => path.includes(REDACTED) || !frozen.changes.some((change) => change.path === path)),
    hasAnswer: !work.answer.cut,
    isAnswerRedacted: trial.answer?.state === 'redacted',
    hasJudge: context.judge !== undefined,
    transcript,
    hasSources: (path: string) => frozen.tree.entries().some(([item, { ignored }]) => !ignored && isWithin(path, item)),
  };
  const kept: CheckResult[] = [];
  const warnings = (trial.warnings ?? []).filter(({ code }) => code !== INCOMPLETE);
  for (const [index, check] of checks.entries()) {
    const gap = findGap(check, grading.checks[index] as CheckResult, {
      ...rebuilt,
      usedGit: grading.usedGit.has(index),
    });
    if (!gap) continue;
    const stored = findStoredResult(run, prepared, trial, check);
    if (!stored && gap.isCertain && !gap.isError) return { obstacle: { reason: gap.reason } };
    if (!stored && grading.checks[index]?.verdict === 'fail') {
      warnings.push({
        code: INCOMPLETE,
        message: `A check failed, but the rebuilt sandbox may differ from the original: ${gap.reason}.`,
      });
    }
    if (stored && (gap.isCertain || stored.verdict !== grading.checks[index]?.verdict)) {
      kept.push(keepResult(stored, check, index));
    }
  }

  // A kept result's evidence must not be overwritten by a new file of the same name.
  for (const result of kept) {
    const { stored } = result.evidence;
    const content = readEvidence(run.folder, stored);
    const copy =
      stored && content && bundle.addRedacted(`kept-${result.index}.txt`, content, stored.state, stored.bytes);
    result.evidence = { ...result.evidence, stored: copy };
    grading.checks[result.index] = result;
  }
  const graded: Trial = {
    ...trial,
    fault: undefined,
    error: undefined,
    earlierAttempts: undefined,
    ...decideVerdict(grading.checks),
    checks: grading.checks,
    judge: grading.judge,
    ...captured,
    // The rebuilt sandbox lacks what was never stored, and a later regrade must still know of it.
    ignored: trial.ignored ?? captured.ignored,
    warnings: warnings.length > 0 ? warnings : undefined,
    files: joinFiles(captured.files, grading.files),
  };
  if (lost.length > 0) {
    // What was rebuilt from redacted files looks whole, and a later regrade must not take it for that.
    const mark = (copy: StoredCopy): StoredCopy =>
      copy.state === 'whole' && lost.includes(copy.path) ? { ...copy, state: 'redacted' } : copy;
    const { outcome, changes, diff } = trial;
    Object.assign(graded, { outcome, changes, diff, scrubbed: undefined, files: graded.files?.map(mark) });
  }
  for (const key of ['answer', 'transcript', ...(lost.length > 0 ? (['patch'] as const) : [])] as const) {
    const stored = trial[key];
    const content = readEvidence(run.folder, stored);
    if (stored && content)
      graded[key] = { ...stored, ...bundle.addRedacted(basename(stored.file), content, stored.state, stored.bytes) };
  }
  return {
    trial: bundle.record(graded),
    evidence: bundle.files,
    keptChecks: kept.map(({ index }) => index),
  };
}

function keepResult(stored: CheckResult, check: Check, index: number): CheckResult {
  return { ...stored, index, scored: isScored(check) ? undefined : false, definition: dropExamples(check) };
}

/** What this very check found in the trial. A program is the same only while the hidden files are. */
function findStoredResult(
  { report }: StoredRun,
  prepared: PreparedScenario,
  trial: Trial,
  check: Check,
): CheckResult | undefined {
  const { checks: stored = [], fingerprints } = report.scenarios[prepared.scenario.name] ?? {};
  const today = prepared.scenario.checks;
  const isAsStored = (checks: StoredCheck[]): boolean =>
    addJudge(fingerprintChecks(checks, prepared.hidden), checks, report.meta.judge) === fingerprints?.checks;
  // A check that holds a secret is stored without it. Only the fingerprint can tell that today's holds the same one.
  const guessed = stored.map((item, index): StoredCheck => {
    const fitting = [today[index] ?? [], today]
      .flat()
      .find((other) => fitsRedacted(pickQuestion(item), pickQuestion(other)));
    return fitting ? { ...fitting, scored: item.scored, weight: item.weight } : item;
  });
  const real = [today, stored, guessed].find(isAsStored);
  if (listParts(check).some((part) => listNeeds(part).command) && !real) return undefined;
  return trial.checks?.find(({ index, definition, verdict }) => {
    const asked = definition && (real?.[index] ?? definition);
    return verdict !== 'error' && asked && canonicalJson(pickQuestion(asked)) === canonicalJson(pickQuestion(check));
  });
}
