import { listNeeds } from '../checks/needs.ts';
import { findMissingProgram } from '../checks/programs.ts';
import type { Host } from '../hosts/host.ts';
import { removeFolder } from '../sandbox/remove.ts';
import { locateSandbox } from '../sandbox/workspace.ts';
import { EnvironmentError, error, messageOf } from '../schema/diagnostic.ts';
import type { Trial } from '../schema/trial.ts';
import { allotSessions } from './jobs.ts';
import type { EvalOptions, Job } from './options.ts';
import type { Preparation } from './prepare.ts';
import { runSchedule } from './schedule.ts';
import type { Stage } from './stage.ts';
import type { Track } from './tracks.ts';
import { runTrial } from './trial.ts';

export interface KeptSandbox extends Job {
  path: string;
}

/** The longest that the other trials wait for the first one to reach the model. */
const PROOF_MS = 10_000;

/** Runs the jobs and stores each attempt as it ends. `outage` is the trial that stopped the run. */
export async function executeJobs(
  { lab, settings, samples }: Preparation,
  host: Host,
  { tracks, jobs }: { tracks: Track[]; jobs: Job[] },
  { keep, onEvent }: EvalOptions,
): Promise<{ outage?: Trial; sandboxes: KeptSandbox[] }> {
  const kept = new Map<Job, KeptSandbox>();
  const started = new Set<string>();
  const proof = Promise.withResolvers<void>();
  const timer = setTimeout(proof.resolve, settings.host.command || samples ? 0 : PROOF_MS);
  const trackOf = ({ role }: Job): Track => tracks.find((track) => track.role === role) as Track;

  const outage = await runSchedule({
    jobs,
    concurrency: settings.concurrency,
    sessions: allotSessions(settings),
    maxCostUsd: settings.maxCostUsd,
    proven: proof.promise,
    signal: lab.signal,
    runsAlone(job) {
      const { task, checks } = (trackOf(job).stages.get(job.scenario) as Stage).scenario;
      const isFirst = !started.has(job.scenario);
      started.add(job.scenario);
      // The first trial shows whether the program is really missing, before any other is paid for.
      return task.exclusive || (isFirst && checks.some((check) => findMissingProgram(listNeeds(check).command)));
    },
    onEnd: (job, trial, retryInMs) => onEvent?.({ type: 'trial-end', job, trial, retryInMs }),

    async attempt(job) {
      const { scenario, i } = job;
      const { stages, scripts, harness, writer, plan } = trackOf(job);
      const stage = stages.get(scenario) as Stage;
      const playable = scripts.get(scenario) ?? [];
      const parent = lab.workspace.createFolder();
      onEvent?.({ type: 'trial-start', job });
      const result = await runTrial(lab, host, {
        ...{ stage, harness, i, parent, attempt: writer.nextAttempt(job), script: playable[i % playable.length] },
        agent: plan.scenarios[scenario]?.defaultAgent ? undefined : stage.scenario.task.agent,
        timeoutMs: stage.scenario.budget?.timeoutMs ?? settings.timeoutMs,
        maxTokens: settings.maxTokens,
        excludesCacheReads: settings.excludesCacheReads,
        storeSession: (trial, evidence) => writer.addSession(scenario, trial, evidence),
        onTokens(tokens) {
          proof.resolve();
          onEvent?.({ type: 'trial-tokens', job, tokens });
        },
      });
      const path = locateSandbox(parent);
      if (result?.ungraded) writer.leaveUngraded(scenario, result.trial);
      else if (result) {
        await writer.addAttempt(scenario, result.trial, result.evidence).catch((thrown) => {
          lab.workspace.keep(parent);
          const message = `Trial ${i} of ${scenario} could not be stored: ${messageOf(thrown)}. Its sandbox is kept at ${path}`;
          const next = `Earlier trials are safe. Free some disk space, or check that you can write to the content folder, then add --resume ${writer.plan.runId}.`;
          throw new EnvironmentError(error('eval-report-failed', message, { next }));
        });
      }
      if (keep && result) {
        lab.workspace.keep(parent);
        kept.set(job, { ...job, path });
      } else await removeFolder(parent);
      return result;
    },

    async skip(job, reason) {
      const { writer } = trackOf(job);
      // An earlier attempt says more than a skip would.
      if (writer.nextAttempt(job) > 1) return undefined;
      const trial: Trial = { i: job.i, verdict: 'skipped-budget', durationMs: 0, error: reason, attempt: 1 };
      await writer.addAttempt(job.scenario, trial);
      return trial;
    },
  }).finally(() => clearTimeout(timer));
  return { outage, sandboxes: [...kept.values()] };
}
