import { dropRepeats } from '../common/collect-errors.ts';
import { type Diagnostic, throwIfErrors, warning } from '../common/diagnostic.ts';
import { ignoreFailure } from '../common/failures.ts';
import { formatCost, plural } from '../common/units.ts';
import { lacksJudge } from '../grading/judge/open.ts';
import type { Host } from '../hosts/host.ts';
import type { Harness } from '../schema/files.ts';
import type { Plan } from '../schema/plan.ts';
import type { Trial } from '../schema/trial.ts';
import type { RunLocation, StoredRun } from '../store/runs.ts';
import { sweepProject } from '../store/sweep.ts';
import type { RunWriter } from '../store/writer.ts';
import { describeFault } from '../wording/trial.ts';
import type { ArmRun, ArmScenarios } from './arms/runs.ts';
import { openWriters, prepareArm } from './arms/runs.ts';
import type { Arms } from './comparison.ts';
import { compareArms } from './comparison.ts';
import { estimateArms } from './estimate.ts';
import { executeJobs, type KeptSandbox } from './execute.ts';
import type { EvalEvent, EvalOptions } from './options.ts';
import { LARGE_RUN } from './options.ts';
import type { ArmPlan } from './plan.ts';
import { planArms } from './plan.ts';
import { closeHosts, connectHosts, prepareExperiment } from './prepare.ts';
import { allotSessions, checkSessionCap } from './session-cap.ts';
import type { ExperimentRequest } from './settings.ts';
import { resolveOptions } from './settings.ts';
import { gradeStoredSessions } from './stored-sessions.ts';

export interface Evaluation {
  /** The run, or that of the last arm. */
  run: StoredRun;
  /** With several arms, that of the first. */
  base?: StoredRun;
  /** One for each arm. */
  runs: StoredRun[];
  /** With several arms: each one's comparison with the first. */
  experiment?: Arms;
  /** The trial whose fault stopped the run. */
  outage?: Trial;
  /** The regression gate decides the exit status. */
  isGated: boolean;
  /** Under `keep`. */
  sandboxes: KeptSandbox[];
}

/** Sees the plan before anything is stored or paid for. It returns warnings, or refuses by throwing. */
export type Approver = (plan: Plan, location: RunLocation) => Diagnostic[];

/** Runs an eval and stores it. Throws `InputError` or `EnvironmentError` when it cannot go ahead. */
export async function evaluate(options: EvalOptions = {}, approve?: Approver): Promise<Evaluation> {
  const request = await resolveOptions(options);
  const { runs, outage, sandboxes } = await runExperiment(request, options.onEvent, approve);
  const experiment = await compareArms(runs);
  return {
    run: runs.at(-1) as StoredRun,
    base: runs.length > 1 ? runs[0] : undefined,
    runs,
    experiment,
    isGated: request.settings.isGated,
    outage,
    sandboxes,
  };
}

/** Stores one run for each arm. */
export async function runExperiment(
  request: ExperimentRequest,
  onEvent: (event: EvalEvent) => void = () => {},
  approve: Approver = () => [],
): Promise<Pick<Evaluation, 'runs' | 'outage' | 'sandboxes'> & { harnesses: Harness[] }> {
  const ended = sweepProject(request.location);
  const message = `Ended ${plural(ended, 'process', 'processes')} that an earlier run left running`;
  if (ended > 0) onEvent({ type: 'warnings', warnings: [warning('leftovers-ended', message)] });
  const experiment = await prepareExperiment(request);
  const { location, settings, context, meter, arms, policy } = experiment;
  const hosts: Host[] = [];
  const runs: ArmRun[] = [];
  try {
    const scenarios: ArmScenarios[] = [];
    for (const arm of arms) scenarios.push(await prepareArm(experiment, arm));
    await connectHosts(experiment, hosts);

    const plans = planArms(experiment, hosts);
    const capped = checkSessionCap(experiment);
    throwIfErrors(capped);
    const approval = approve(arms.at(-1)?.earlier?.plan ?? (plans.at(-1) as ArmPlan).plan, location);
    const warnings = dropRepeats([
      ...experiment.warnings,
      ...hosts.flatMap((host) => host.warnings),
      ...approval,
      ...capped,
    ]);
    onEvent({ type: 'warnings', warnings });
    if (experiment.selection) onEvent({ type: 'selection', selection: experiment.selection });
    context.signal.throwIfAborted();

    const writers = await openWriters(experiment, plans, onEvent);
    for (const [index, arm] of arms.entries()) {
      const writer = writers[index] as RunWriter;
      runs.push({ arm, writer, host: hosts[index] as Host, scenarios: scenarios[index] as ArmScenarios });
    }
    const { earlier, outage: judgeOutage } = await gradeStoredSessions(context, runs);
    const last = runs.at(-1) as ArmRun;
    const jobs = policy.usual ? undefined : policy.start().next(earlier, [], settings.maxSessions);
    onEvent({
      type: 'start',
      plan: last.writer.plan,
      trials: jobs?.length ?? settings.maxSessions,
      ...(jobs &&
        jobs.length >= LARGE_RUN &&
        estimateArms(
          experiment,
          runs.map(({ writer }) => writer.plan),
          jobs.slice(0, allotSessions(settings)),
        )),
      modelSource: last.host.modelSource,
    });
    const { cause, outage, verdicts, sandboxes } = judgeOutage
      ? { cause: 'outage' as const, outage: judgeOutage, verdicts: undefined, sandboxes: [] }
      : await executeJobs(experiment, runs, earlier, onEvent);
    const unpriced = arms.every(({ samples }) => samples) && meter.spent.calls === 0 ? [] : meter.warnOfUnpriced();
    const limited = cause === 'cap' && meter.reached ? [warnOfCap(meter.reached, meter.spent.usd)] : [];
    if (unpriced.length + limited.length > 0) onEvent({ type: 'warnings', warnings: [...unpriced, ...limited] });
    for (const { writer } of runs) writer.noteStop(cause, verdicts);

    const status = outage ? 'stopped' : context.signal.aborted ? 'interrupted' : 'complete';
    const reason = outage && describeOutage(outage);
    return {
      runs: runs.map(({ writer }) => writer.finish(status, reason)),
      harnesses: arms.map(({ harness }) => harness),
      outage,
      sandboxes,
    };
  } catch (thrown) {
    for (const run of runs) abandon(run);
    throw thrown;
  } finally {
    await closeHosts(hosts);
    await context.close();
  }
}

function warnOfCap(reason: string, spentUsd: number): Diagnostic {
  return warning('cap-reached', `No more was started, since ${reason}. It has spent ${formatCost(spentUsd)}`, {
    next: 'Work starts only if it is expected to fit in what is left.',
  });
}

function describeOutage(trial: Trial): string {
  const cause = lacksJudge(trial) && trial.checks?.find(({ evidence }) => evidence.unjudged)?.evidence.cause;
  return cause || describeFault(trial.fault, trial.error ?? '');
}

function abandon({ writer }: ArmRun): void {
  // With a full disk the plan still says "running", and readers take the trials from their own records.
  ignoreFailure(() => writer.finish('stopped', 'its trials could no longer be stored'));
}
