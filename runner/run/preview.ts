import { type Diagnostic, EnvironmentError } from '../schema/diagnostic.ts';
import type { Plan } from '../schema/plan.ts';
import { type Estimate, estimateJobs } from './estimate.ts';
import type { Approver } from './evaluate.ts';
import { allotSessions, checkSessionCap, listJobs } from './jobs.ts';
import type { EvalOptions } from './options.ts';
import { connectHost, prepareRun } from './prepare.ts';
import { planSides, type Side } from './sides.ts';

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
  const preparation = await prepareRun(options);
  const { lab, settings, materials, own, shelf } = preparation;
  const diagnostics = [...preparation.warnings];
  try {
    const host = await connectHost(preparation).catch((thrown) => {
      if (!(thrown instanceof EnvironmentError)) throw thrown;
      diagnostics.push(...thrown.diagnostics.map((item): Diagnostic => ({ ...item, severity: 'warning' })));
      return undefined;
    });
    await host?.close();
    const sides = planSides(preparation, host ?? { model: settings.model });
    const { plan, earlier } = sides.at(-1) as Side;
    // Without its host, the plan's model may not be the one that the run would have.
    if (host) diagnostics.push(...approve(earlier?.plan ?? plan, shelf));
    const wanted = listJobs(sides);
    diagnostics.push(...(host?.warnings ?? []), ...checkSessionCap(settings, wanted.length, materials.length));
    const jobs = wanted.slice(0, allotSessions(settings));
    const scenarios = Object.entries(plan.scenarios).map(([name, { pack, task, checks }]) => ({
      ...{ name, pack, agent: task.agent },
      trials: jobs.filter(({ scenario }) => scenario === name).length,
      commands: [
        ...(task.setup?.length ? [{ kind: 'setup' as const, run: task.setup }] : []),
        ...(task.services ?? []).map((run) => ({ kind: 'service' as const, run })),
        ...checks.flatMap((check) => (check.type === 'command' ? { kind: 'check' as const, run: check.run } : [])),
      ],
    }));
    const preview: Preview = {
      ...{ dryRun: true, meta: plan.meta, shard: plan.shard, against: settings.against, sessions: jobs.length },
      harness: { files: plan.harness.files.map(({ path }) => path), leftOut: own.loaded.leftOut },
      scenarios,
      estimate: estimateJobs(shelf, plan.meta, jobs, settings.concurrency),
    };
    return { preview, diagnostics };
  } finally {
    lab.close();
  }
}
