import { dropRepeats } from '../common/attempt.ts';
import { type Diagnostic, EnvironmentError } from '../common/diagnostic.ts';
import type { Host } from '../hosts/host.ts';
import { listCommands } from '../project/scenario.ts';
import type { Plan } from '../schema/plan.ts';
import { type Estimate, estimateJobs } from './estimate.ts';
import type { Approver } from './evaluate.ts';
import type { EvalOptions } from './options.ts';
import type { ArmPlan } from './plan.ts';
import { planArms } from './plan.ts';
import type { Arm } from './prepare.ts';
import { closeHosts, connectHosts, listJobs, prepareExperiment } from './prepare.ts';
import { allotSessions, checkSessionCap } from './session-cap.ts';
import { resolveOptions } from './settings.ts';

/** What `eval --dry-run` prints. */
export interface Preview extends Pick<Plan, 'meta' | 'shard'> {
  dryRun: true;
  against?: string;
  /** The host sessions that would start, retries aside. */
  sessions: number;
  harness: { files: string[]; leftOut: string[] };
  scenarios: {
    name: string;
    pack?: string;
    agent?: string;
    trials: number;
    /** Every program that the scenario runs. */
    commands: { kind: 'setup' | 'service' | 'check'; run: string[] }[];
  }[];
  /** Absent when no earlier run has this host and model. */
  estimate?: Estimate;
}

/** Plans a run, and runs none of its commands. A host that is not ready is only a warning, so packs can be reviewed. */
export async function previewRun(
  options: EvalOptions,
  approve: Approver = () => [],
): Promise<{ preview: Preview; diagnostics: Diagnostic[] }> {
  const experiment = await prepareExperiment(await resolveOptions(options));
  const { context, settings, arms, location } = experiment;
  const diagnostics = [...experiment.warnings];
  const hosts: Host[] = [];
  try {
    await connectHosts(experiment, hosts).catch((thrown) => {
      if (!(thrown instanceof EnvironmentError)) throw thrown;
      diagnostics.push(...thrown.diagnostics.map((item): Diagnostic => ({ ...item, severity: 'warning' })));
    });
    const { plan } = planArms(experiment, hosts).at(-1) as ArmPlan;
    const { earlier, inputs, leftOut } = arms.at(-1) as Arm;
    // Without its host, the plan's model may not be the one that the run would have.
    if (hosts.length === arms.length) diagnostics.push(...approve(earlier?.plan ?? plan, location));
    const wanted = listJobs(experiment);
    diagnostics.push(
      ...hosts.flatMap((host) => host.warnings),
      ...checkSessionCap(settings, wanted.length, inputs.length),
    );
    const jobs = wanted.slice(0, allotSessions(settings));
    const scenarios = inputs.map(({ scenario }) => ({
      name: scenario.name,
      pack: scenario.pack,
      agent: scenario.task.agent,
      trials: jobs.filter((job) => job.scenario === scenario.name).length,
      commands: listCommands(scenario).map(({ role, argv }) => ({ kind: role, run: argv })),
    }));
    const preview: Preview = {
      dryRun: true,
      meta: plan.meta,
      shard: plan.shard,
      against: arms[0]?.ref,
      sessions: jobs.length,
      harness: { files: plan.harness.files.map(({ path }) => path), leftOut },
      scenarios: context.createRedactor().record(scenarios),
      estimate: estimateJobs(location, plan.meta, jobs, settings.concurrency),
    };
    return { preview, diagnostics: dropRepeats(diagnostics) };
  } finally {
    await closeHosts(hosts);
    await context.close();
  }
}
