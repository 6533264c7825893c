import { dirname } from 'node:path';
import type { Diagnostic } from '../../common/diagnostic.ts';
import { throwIfErrors, warning } from '../../common/diagnostic.ts';
import { waitForLock } from '../../disk/wait-for-lock.ts';
import type { Host } from '../../hosts/host.ts';
import { isVariant } from '../../schema/membership.ts';
import type { Plan } from '../../schema/plan.ts';
import { runsFolder } from '../../store/runs.ts';
import { createRuns, type RunWriter, reopenRun } from '../../store/writer.ts';
import type { PreparedScenario } from '../../trial/prepare.ts';
import { checkUnchangedPaths, prepareScenarios, tryBaseline } from '../../trial/prepare.ts';
import type { Script } from '../../trial/scripts.ts';
import { readScripts } from '../../trial/scripts.ts';
import type { EvalEvent } from '../options.ts';
import type { ArmPlan } from '../plan.ts';
import type { Arm, Experiment } from '../prepare.ts';

/** What an arm's trials of one scenario start from. */
export interface ArmScenario {
  prepared: PreparedScenario;
  scripts: Script[];
}

export type ArmScenarios = Map<string, ArmScenario>;

/** An arm whose run is being written. */
export interface ArmRun {
  arm: Arm;
  host: Host;
  scenarios: ArmScenarios;
  writer: RunWriter;
}

/** Assembles the templates of an arm's sandboxes, and refuses checks that could not fail. */
export async function prepareArm(
  { context, policy }: Experiment,
  { inputs, harness, spec, samples }: Arm,
): Promise<ArmScenarios> {
  const scenarios: ArmScenarios = new Map();
  const faults: Diagnostic[] = [];
  for (const prepared of await prepareScenarios(
    context,
    inputs,
    harness.files,
    policy.sections ? 'varied' : isVariant(spec) ? 'other' : 'own',
  )) {
    const { name } = prepared.scenario;
    // After a setup command, only a sandbox shows whether the patch applies.
    if (prepared.changes && prepared.setup) await tryBaseline(context, prepared);
    if (!prepared.harnessMayLack) faults.push(...(await checkUnchangedPaths(context, prepared)));
    scenarios.set(name, { prepared, scripts: await readScripts(context, prepared, samples?.get(name) ?? []) });
  }
  throwIfErrors(faults);
  return scenarios;
}

/** Starts the arms' runs, or takes over those that they resume. */
export async function openWriters(
  { location, arms, context }: Experiment,
  plans: ArmPlan[],
  onEvent: (event: EvalEvent) => void,
): Promise<RunWriter[]> {
  const folders = arms.flatMap(({ earlier }) => earlier?.folder ?? []);
  if (!folders[0]) return createRuns(runsFolder(location), plans);
  const waiting = warning(
    'waiting',
    'Another command is reading the runs. This run will continue when it has finished',
  );
  const onWait = (): void => onEvent({ type: 'warnings', warnings: [waiting] });
  // A reader counts on a run that has ended staying as it is.
  return waitForLock([dirname(folders[0])], { onWait, signal: context.signal }, () => {
    const writers: RunWriter[] = [];
    try {
      for (const folder of folders) writers.push(reopenRun(folder));
      for (const [arm, writer] of writers.entries())
        writer.updatePlan(resumePlan(writer.plan, (plans[arm] as ArmPlan).plan));
      return writers;
    } catch (thrown) {
      for (const writer of writers) writer.release();
      throw thrown;
    }
  });
}

function resumePlan({ meta, label, experiment, warnings = [] }: Plan, today: Plan): Partial<Plan> {
  const { maxSessions, maxCostUsd } = today.meta.config;
  const version = today.meta.hostVersion;
  const message = `The run began on ${meta.host} ${meta.hostVersion} and was resumed on ${version}`;
  const isNews = version !== meta.hostVersion && !warnings.some((note) => note.message === message);
  return {
    status: 'running',
    stopReason: undefined,
    endedAt: undefined,
    label: today.label ?? label,
    // The next `--resume` keeps the caps that this one was given.
    meta: { ...meta, config: { ...meta.config, maxSessions, maxCostUsd } },
    experiment: experiment && { ...experiment, margin: today.experiment?.margin, stoppedBecause: undefined },
    ...(isNews && { warnings: [...warnings, { code: 'host-version-changed', message }] }),
  };
}
