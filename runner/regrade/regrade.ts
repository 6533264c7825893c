import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { asksTheSame, pickQuestion } from '../checks/question.ts';
import { type Check, dropExamples } from '../checks/registry.ts';
import { type Diagnostic, error, InputError, throwIfErrors, warning } from '../common/diagnostic.ts';
import { formatList } from '../common/units.ts';
import { RELEASE } from '../common/version.ts';
import { appointJudge, checkJudgeStop, identifyJudge, recallJudge } from '../grading/judge/open.ts';
import { findMistakes } from '../harness/mistakes.ts';
import { recallHarness } from '../harness/stored.ts';
import { nameKind } from '../project/host.ts';
import { loadScenarios } from '../project/scenarios.ts';
import type { Project } from '../project/types.ts';
import { canonicalJson } from '../schema/fingerprint.ts';
import { hasOwnHarness, isAblation } from '../schema/membership.ts';
import { type Plan, planSchema } from '../schema/plan.ts';
import type { Report } from '../schema/report.ts';
import type { StoredCheck } from '../schema/stored-scenario.ts';
import type { Trial, Verdict } from '../schema/trial.ts';
import { type JudgePreview, previewJudge } from '../spending/judge-estimate.ts';
import { type Meter, meterJudge } from '../spending/meter.ts';
import { readEvidence, readFixtureCopies } from '../store/evidence.ts';
import { findRun } from '../store/find.ts';
import { createIdentity } from '../store/identity.ts';
import { readRun, runsFolder, type StoredRun } from '../store/runs.ts';
import type { Slot } from '../store/slots.ts';
import { createRun, deriveRuns } from '../store/writer.ts';
import { openRunContext, type RunContext } from '../trial/context.ts';
import { addJudge } from '../trial/fingerprints.ts';
import { readInputs } from '../trial/inputs.ts';
import { checkUnchangedPaths, type PreparedScenario, prepareScenarios } from '../trial/prepare.ts';
import { copyEvidence, keepResults, recheckUnfinished, replayTrial, wasChecked } from '../trial/rebuild.ts';

const NO_HARNESS = 'its harness was not stored in full';

export interface RegradeOptions {
  label?: string;
  isolate?: boolean;
  /** For a scripted run: ask a judge on a built-in host, with the user's login. */
  judge?: boolean;
  maxCost?: number;
  signal?: AbortSignal;
}

export interface Regrading {
  original: StoredRun;
  run: StoredRun;
  /** Each trial whose agent finished, with its verdict before and as it now stands. */
  trials: (Slot & { before: Verdict; after: Trial })[];
  /** How many trials that a limit stopped now break other rules than before. */
  restated: number;
  warnings: Diagnostic[];
  /** Says why the judge was not asked about some trials. */
  errors: Diagnostic[];
}

/**
 * Grades a run's trials with today's checks, into a new run. The original is only read. The other arms of its experiment
 * are regraded with it, in their order.
 * Nothing is stored unless all of it is done.
 */
export async function regradeRuns(
  project: Project,
  reference: string,
  { label, ...options }: RegradeOptions,
): Promise<{ named: Regrading; all: Regrading[]; unpriced: Diagnostic[] }> {
  const named = findRun(project, reference);
  const meter = meterJudge(project.eval.budget, options.maxCost);
  const all: Regrading[] = [];
  const runs = await deriveRuns(runsFolder(project), async (folder) => {
    for (const original of listOriginals(named))
      all.push(
        await regradeRun(project, folder, original, meter, { ...options, ...(original === named && { label }) }),
      );
    return all.map(({ run }) => run);
  });
  for (const [index, regrading] of all.entries()) regrading.run = runs[index] as StoredRun;
  return { named: all.find(({ original }) => original === named) as Regrading, all, unpriced: meter.warnOfUnpriced() };
}

/** Says what `regradeRuns` would ask of a judge, and runs nothing. */
export async function previewRegrade(
  project: Project,
  reference: string,
  options: RegradeOptions,
): Promise<JudgePreview> {
  const named = findRun(project, reference);
  const { meta } = requirePlan(named);
  const scenarios = (await loadScenarios(project)).scenarios.filter(({ name }) =>
    Object.hasOwn(named.report.scenarios, name),
  );
  const judge = identifyJudge(project, scenarios, recallJudge(meta, options.judge));
  const isSameJudge =
    judge?.host === meta.judge?.host && judge?.model === meta.judge?.model && judge?.votes === meta.judge?.votes;
  const works = listOriginals(named).flatMap(({ report }) =>
    scenarios.flatMap(({ name, checks }) =>
      (report.scenarios[name]?.trials ?? [])
        .filter(wasChecked)
        .map((trial) => checks.filter((check) => !(isSameJudge && hasRuling(trial, check)))),
    ),
  );
  return previewJudge(project, judge, works, options.maxCost);
}

function hasRuling({ checks = [] }: Trial, check: Check): boolean {
  const spell = (item: StoredCheck): string => canonicalJson(pickQuestion(item));
  return checks.some(
    ({ verdict, definition }) => verdict !== 'error' && definition && spell(definition) === spell(check),
  );
}

function listOriginals(named: StoredRun): StoredRun[] {
  const { experiment } = named.report;
  if (!experiment) return [named];
  return experiment.arms.flatMap(({ runId }, arm) => {
    const folder = join(dirname(named.folder), runId);
    return arm === experiment.arm ? named : existsSync(folder) ? readRun(folder) : [];
  });
}

function requirePlan({ report }: StoredRun): Plan {
  const { data } = planSchema.safeParse(report);
  if (data) return data;
  const message = `Run ${report.runId} stores no patches or baselines. Reports written by Atlante have none`;
  throw new InputError(error('not-regradable', message, { next: 'Run its scenarios again with trialbook eval.' }));
}

async function regradeRun(
  project: Project,
  parent: string,
  original: StoredRun,
  meter: Meter,
  { label, isolate, judge, signal }: RegradeOptions,
): Promise<Regrading> {
  const earlier = requirePlan(original);
  const all = (await loadScenarios(project)).scenarios;
  const scenarios = all.filter(({ name }) => Object.hasOwn(earlier.scenarios, name));
  const gone = Object.keys(earlier.scenarios).filter((name) => !all.some((scenario) => scenario.name === name));
  const fault = `The project no longer has ${formatList(gone)}, whose trials cannot be rebuilt`;
  if (scenarios.length === 0)
    throw new InputError(error('scenario-gone', fault, { next: 'Restore the scenario files.' }));

  const context = await openRunContext({
    root: project.root,
    isolate,
    earlier: [earlier.meta],
    signal,
    hidden: [project.content, ...all.map(({ root }) => root)],
  });
  try {
    context.learnSecrets({ names: project.eval.env });
    const harness = await recallHarness(project, original);
    const inputs = await readInputs(context.workspace, project, scenarios, earlier.meta.host, earlier.scenarios);
    const mistakes = findMistakes(scenarios, harness ?? [], nameKind(project, earlier.meta.host));
    throwIfErrors(mistakes.filter(({ severity }) => severity === 'error'));
    const preparedScenarios = await prepareScenarios(
      context,
      inputs,
      harness ?? [],
      isAblation(earlier) ? 'varied' : hasOwnHarness(earlier) ? 'own' : 'other',
    );
    const findObstacle = ({ scenario, fingerprints }: PreparedScenario): string | undefined => {
      if (fingerprints.fixture !== earlier.scenarios[scenario.name]?.fingerprints.fixture)
        return 'the fixture has changed';
      return harness ? undefined : NO_HARNESS;
    };
    for (const prepared of preparedScenarios)
      if (!prepared.harnessMayLack && !findObstacle(prepared))
        throwIfErrors(await checkUnchangedPaths(context, prepared));

    appointJudge(context, project, scenarios, recallJudge(earlier.meta, judge), meter);
    // A judge with a known model is started only for a question that is new.
    if (!context.judge?.identity.model) await context.judge?.connect();
    const plan = planRegrade(
      context,
      { ...earlier, dropped: listDropped(original.report, scenarios) },
      preparedScenarios,
      label,
    );
    const copies = earlier.harness.files.flatMap((stored) => {
      const content = stored.file.startsWith('harness/') && readEvidence(original.folder, stored);
      return content ? [[stored.file, content] as const] : [];
    });
    const writer = await createRun(parent, plan, new Map([...copies, ...readFixtureCopies(original.folder, plan)]));
    const trials: Regrading['trials'] = [];
    let restated = 0;
    for (const prepared of preparedScenarios) {
      const scenario = prepared.scenario.name;
      for (const before of original.report.scenarios[scenario]?.trials ?? []) {
        const { trial, evidence } = await regradeTrial(context, prepared, original, before, findObstacle(prepared));
        context.signal.throwIfAborted();
        context.workspace.requireRoom();
        await writer.addAttempt(scenario, trial, evidence);
        if (wasChecked(before)) trials.push({ scenario, i: before.i, before: before.verdict, after: trial });
        else if (nameChecks(before) !== nameChecks(trial)) restated++;
      }
    }
    const ending = earlier.status === 'running' ? 'interrupted' : earlier.status;
    const warnings = gone.length > 0 ? [warning('scenario-gone', fault)] : [];
    return {
      original,
      run: writer.finish(ending, earlier.stopReason),
      trials,
      restated,
      warnings,
      errors: checkJudgeStop(context),
    };
  } finally {
    await context.close();
  }
}

function nameChecks({ checks = [] }: Trial): string {
  return checks.map(({ index, definition }) => definition?.name ?? index).join();
}

/** A trial that cannot be rebuilt loses its verdict, which came from other checks. One that never finished keeps it. */
async function regradeTrial(
  context: RunContext,
  prepared: PreparedScenario,
  original: StoredRun,
  before: Trial,
  obstacle: string | undefined,
): Promise<{ trial: Trial; evidence: Map<string, Buffer> }> {
  let trial: Trial = { ...before, earlierAttempts: undefined };
  if (wasChecked(before)) {
    const replay = obstacle
      ? (obstacle === NO_HARNESS && keepResults(context, prepared, original, before)) || {
          obstacle: { reason: obstacle },
        }
      : await replayTrial(context, prepared, original, before);
    if (!replay.obstacle) return replay;
    const error = context.createRedactor().text(replay.obstacle.reason);
    trial = { ...trial, verdict: 'infra-error', fault: 'rebuild', error, checks: undefined };
  } else trial = await recheckUnfinished(context, prepared, original, trial);
  return { trial, evidence: copyEvidence(original.folder, trial) };
}

/** The agent saw the old task and fixture, so only the checks are today's. */
function planRegrade(
  context: RunContext,
  earlier: Plan,
  preparedScenarios: PreparedScenario[],
  label: string | undefined,
): Plan {
  const judge = context.judge?.identity;
  const scenarios = preparedScenarios.flatMap(({ scenario: { name, checks, sharedChecks }, fingerprints }) => {
    const old = earlier.scenarios[name];
    return old
      ? [
          [
            name,
            {
              ...old,
              checks: checks.map(dropExamples),
              sharedChecks,
              fingerprints: { ...old.fingerprints, checks: addJudge(fingerprints.checks, checks, judge) },
            },
          ],
        ]
      : [];
  });
  return context.createRedactor().record<Plan>({
    ...earlier,
    ...createIdentity(),
    status: 'running',
    stopReason: undefined,
    endedAt: undefined,
    label,
    meta: { ...earlier.meta, atlante: RELEASE, judge, ...context.machine.describeRegraded(earlier.meta) },
    derivedFrom: { kind: 'regrade', runs: [earlier.runId] },
    experiment: earlier.experiment && { ...earlier.experiment, rule: followRule(earlier, preparedScenarios) },
    scenarios: Object.fromEntries(scenarios),
  });
}

/** The sessions that were paid for and gave no trial. A regrade counts only its own calls of the judge. */
function listDropped({ dropped = [], scenarios }: Report, kept: { name: string }[]): Plan['dropped'] {
  const sessions = kept.flatMap(({ name }) => [
    ...dropped.filter(({ scenario, judge }) => scenario === name && !judge),
    ...(scenarios[name]?.trials ?? [])
      .flatMap(({ earlierAttempts = [] }) => earlierAttempts)
      .flatMap(({ verdict, tokens, cost }) => (verdict === 'skipped-budget' ? [] : { scenario: name, tokens, cost })),
  ]);
  return sessions.length > 0 ? sessions : undefined;
}

/** Today's name of the rule that an experiment was about. If it is gone, the comparison is about every check. */
function followRule({ experiment, scenarios }: Plan, today: PreparedScenario[]): string | undefined {
  const checks = today.flatMap(({ scenario }) => scenario.checks);
  if (experiment?.rule === undefined || checks.some(({ name }) => name === experiment.rule)) return experiment?.rule;
  const old = Object.values(scenarios)
    .flatMap((one) => one.checks ?? [])
    .filter(({ name }) => name === experiment.rule);
  return checks.find((check) => old.some((other) => asksTheSame(check, other)))?.name;
}
