import { dropRepeats } from '../common/collect-errors.ts';
import { type Diagnostic, EnvironmentError } from '../common/diagnostic.ts';
import type { Host } from '../hosts/host.ts';
import { listCommands } from '../project/scenario.ts';
import type { Section } from '../schema/experiment.ts';
import { findAgainst } from '../schema/membership.ts';
import type { Plan } from '../schema/plan.ts';
import type { JudgeEstimate } from '../spending/judge-estimate.ts';
import { dealSlots } from '../store/slots.ts';
import type { ArmSpec } from './arms/specs.ts';
import { type Estimate, estimateArms } from './estimate.ts';
import type { Approver } from './evaluate.ts';
import type { Selection } from './options.ts';
import { planArms } from './plan.ts';
import { fixedTrials } from './policies/fixed.ts';
import type { Job } from './policies/policy.ts';
import type { Arm, Experiment } from './prepare.ts';
import { closeHosts, connectHosts, listJobs, prepareExperiment } from './prepare.ts';
import { listStoredSessions } from './resume.ts';
import { allotSessions, checkSessionCap } from './session-cap.ts';
import type { ExperimentRequest } from './settings.ts';

/** What `eval --dry-run` prints. */
export interface Preview extends Pick<Plan, 'meta' | 'shard'> {
  dryRun: true;
  against?: string;
  /** With `--arm` or `--against`. */
  arms?: (ArmSpec & { host: string; files: string[] })[];
  /** Of an ablation. */
  sections?: Section[];
  margin?: number;
  /** Under `--affected`. */
  selection?: Selection;
  /** The host sessions that would start, retries aside. Where trials are chosen by the results, the most that could. */
  sessions: number;
  /** Set where they are: about how many it takes to find that nothing has changed, which `estimate` is then for. */
  likelySessions?: number;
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
  /** Absent when no judge would be asked. */
  judge?: JudgeEstimate;
}

/** Plans a run, and runs none of its commands. A host that is not ready is only a warning, so packs can be reviewed. */
export async function previewRun(
  request: ExperimentRequest,
  approve: Approver = () => [],
): Promise<{ preview: Preview; diagnostics: Diagnostic[] }> {
  const experiment = await prepareExperiment(request);
  const { context, settings, arms, policy, location } = experiment;
  const diagnostics = [...experiment.warnings];
  const hosts: Host[] = [];
  try {
    for (const { harness, inputs } of arms)
      context.learnSecrets({
        harness: harness.files,
        scenarios: inputs.map(({ scenario: { task, checks } }) => [task, checks]),
      });
    await connectHosts(experiment, hosts).catch((thrown) => {
      if (!(thrown instanceof EnvironmentError)) throw thrown;
      diagnostics.push(...thrown.diagnostics.map((item): Diagnostic => ({ ...item, severity: 'warning' })));
    });
    const plans = planArms(experiment, hosts).map((arm) => arm.plan);
    const plan = plans.at(-1) as Plan;
    const { earlier, inputs, leftOut } = arms.at(-1) as Arm;
    // Without its host, the plan's model may not be the one that the run would have.
    if (hosts.length === arms.length) diagnostics.push(...approve(earlier?.plan ?? plan, location));
    diagnostics.push(...hosts.flatMap((host) => host.warnings), ...checkSessionCap(experiment));
    const { usual, sections } = policy;
    const jobs = (usual ? listLikelyJobs(experiment, usual.sessions) : listJobs(experiment)).slice(
      0,
      allotSessions(settings),
    );
    const scenarios = inputs.map(({ scenario }) => ({
      name: scenario.name,
      pack: scenario.pack,
      agent: scenario.task.agent,
      trials: jobs.filter((job) => job.scenario === scenario.name).length,
      commands: listCommands(scenario).map(({ role, argv }) => ({ kind: role, run: argv })),
    }));
    const stored = arms
      .flatMap((arm) => (arm.earlier ? listStoredSessions(arm.earlier) : []))
      .map((one) => one.scenario);
    const preview: Preview = {
      dryRun: true,
      meta: plan.meta,
      shard: plan.shard,
      against: findAgainst(plan.experiment?.arms),
      arms: sections
        ? undefined
        : plan.experiment?.arms.map(({ runId: _runId, ...spec }, index) => {
            const { meta, harness } = plans[index] as Plan;
            return {
              ...spec,
              host: meta.host,
              model: meta.requestedModel,
              files: harness.files.map(({ path }) => path),
            };
          }),
      sections: plan.experiment?.sections,
      margin: settings.margin,
      selection: experiment.selection,
      sessions: usual ? settings.maxSessions : jobs.length,
      likelySessions: usual && jobs.length,
      harness: { files: plan.harness.files.map(({ path }) => path), leftOut },
      scenarios: context.createRedactor().record(scenarios),
      ...estimateArms(experiment, plans, jobs, stored),
    };
    return { preview, diagnostics: dropRepeats(diagnostics) };
  } finally {
    await closeHosts(hosts);
    await context.close();
  }
}

/** As if the scenarios took turns. */
function listLikelyJobs({ arms }: Experiment, sessions: number): Job[] {
  const names = (arms[0]?.inputs ?? []).map(({ scenario }) => scenario.name);
  return fixedTrials(dealSlots(names, Math.ceil(sessions / names.length / arms.length), undefined), arms.length)
    .next([], [])
    .slice(0, sessions);
}
