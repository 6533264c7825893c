import { join } from 'node:path';
import { findMissingProgram } from '../checks/programs.ts';
import { listNeeds } from '../checks/registry.ts';
import { EnvironmentError, error, messageOf } from '../common/diagnostic.ts';
import { removeFolder } from '../sandbox/remove.ts';
import { locateSandbox } from '../sandbox/workspace.ts';
import { hasJudged, listParts } from '../schema/stored-scenario.ts';
import type { Attempt, Trial } from '../schema/trial.ts';
import { LiveSteps } from '../store/live.ts';
import { varyScenario } from '../trial/prepare.ts';
import { runTrial } from '../trial/trial.ts';
import { replaceFiles } from './arms/harness.ts';
import type { ArmRun, ArmScenario } from './arms/runs.ts';
import type { EvalEvent } from './options.ts';
import type { Job, JobResult } from './policies/policy.ts';
import type { Experiment } from './prepare.ts';
import type { Stop } from './schedule.ts';
import { runSchedule } from './schedule.ts';
import { allotSessions } from './session-cap.ts';

export interface KeptSandbox extends Job {
  path: string;
}

/** The longest that the other trials wait for the first one to reach the model. */
const PROOF_MS = 10_000;

/** Runs the jobs and stores each attempt as it ends. */
export async function executeJobs(
  experiment: Experiment,
  runs: ArmRun[],
  earlier: JobResult[],
  onEvent: (event: EvalEvent) => void,
): Promise<Stop & { sandboxes: KeptSandbox[] }> {
  const { context, settings, policy, meter } = experiment;
  const kept = new Map<Job, KeptSandbox>();
  const started = new Set<string>();
  const proof = Promise.withResolvers<void>();
  const timer = setTimeout(proof.resolve, runs.every(({ arm }) => arm.host.command || arm.samples) ? 0 : PROOF_MS);
  const locate = ({ arm, scenario }: Job): ArmRun & ArmScenario => {
    const run = runs[arm] as ArmRun;
    return { ...run, ...(run.scenarios.get(scenario) as ArmScenario) };
  };

  const live = runs.map(({ writer }, arm) => new LiveSteps(writer.folder, join(context.workspace.root, `.s${arm}`)));
  const stop = await runSchedule({
    policy: policy.start(),
    earlier,
    concurrency: settings.concurrency,
    sessions: allotSessions(settings),
    meter,
    describe(job) {
      const { arm, prepared } = locate(job);
      return {
        model: `${arm.host.name} ${arm.model}`,
        isCommand: arm.host.command !== undefined,
        isJudged: hasJudged(prepared.scenario.checks),
      };
    },
    proven: proof.promise,
    signal: context.signal,
    runsAlone(job) {
      const { task, checks } = locate(job).prepared.scenario;
      const isFirst = !started.has(job.scenario);
      started.add(job.scenario);
      // The first trial shows whether the program is really missing, before any other is paid for.
      return (
        task.exclusive ||
        (isFirst && checks.flatMap(listParts).some((check) => findMissingProgram(listNeeds(check).command)))
      );
    },
    onEnd: (job, trial, retryInMs) => onEvent({ type: 'trial-end', job, trial, retryInMs }),

    onEvidence: (standings) => onEvent({ type: 'evidence', standings }),
    async attempt(job) {
      const { scenario, i, round } = job;
      const { arm, host, prepared: whole, scripts, writer } = locate(job);
      const prepared = varyScenario(whole, policy.sections, round);
      const parent = context.workspace.createFolder();
      onEvent({ type: 'trial-start', job });
      live[job.arm]?.add(job);
      const result = await runTrial(context, host, {
        prepared,
        harness: prepared === whole ? arm.harness : replaceFiles(arm.harness, [...prepared.harness]),
        i,
        round,
        parent,
        attempt: writer.nextAttempt(job),
        script: scripts[i % scripts.length],
        agent: writer.plan.scenarios[scenario]?.defaultAgent ? undefined : prepared.scenario.task.agent,
        timeoutMs: prepared.scenario.budget?.timeoutMs ?? settings.timeoutMs,
        maxTokens: settings.maxTokens,
        maxTurns: prepared.scenario.budget?.maxTurns ?? settings.maxTurns,
        excludesCacheReads: settings.excludesCacheReads,
        storeSession: (trial, evidence) => writer.addSession(scenario, trial, evidence),
        onDropped: (spent) => writer.noteDropped({ scenario, ...spent }),
        onStep(step) {
          live[job.arm]?.add(job, step);
          onEvent({ type: 'trial-step', job, ...step });
        },
        onTokens(tokens) {
          proof.resolve();
          onEvent({ type: 'trial-tokens', job, tokens });
        },
      });
      const path = locateSandbox(parent);
      if (result?.ungraded) writer.leaveUngraded(scenario, result.trial);
      else if (result) {
        await writer.addAttempt(scenario, result.trial, result.evidence).catch((thrown) => {
          context.workspace.keep(parent);
          const message = `Trial ${i} of ${scenario} could not be stored: ${messageOf(thrown)}. Its sandbox is kept at ${path}`;
          const next = `Earlier trials are safe. Free some disk space, or check that you can write to the content folder, then add --resume ${writer.plan.runId}.`;
          throw new EnvironmentError(error('eval-report-failed', message, { next }));
        });
      }
      live[job.arm]?.end(job);
      if (settings.keep && result) {
        context.workspace.keep(parent);
        kept.set(job, { ...job, path });
      } else await removeFolder(parent);
      return result;
    },

    async skip(job, reason) {
      const { writer } = runs[job.arm] as ArmRun;
      const attempt = writer.nextAttempt(job);
      const isOutdated = ({ scenario, trial }: Attempt): boolean =>
        scenario === job.scenario &&
        trial.i === job.i &&
        trial.attempt === attempt - 1 &&
        trial.verdict === 'skipped-budget' &&
        trial.error !== reason;
      // An earlier attempt says more than a skip would, unless it was skipped for a reason that no longer holds.
      if (attempt > 1 && !writer.attempts.some(isOutdated)) return undefined;
      const trial: Trial = {
        i: job.i,
        verdict: 'skipped-budget',
        durationMs: 0,
        error: reason,
        attempt,
        round: job.round,
      };
      await writer.addAttempt(job.scenario, trial);
      return trial;
    },
  }).finally(() => {
    clearTimeout(timer);
    for (const steps of live) steps.close();
  });
  return { ...stop, sandboxes: [...kept.values()] };
}
