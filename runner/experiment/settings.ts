import { resolve } from 'node:path';
import { resolveHost } from '../project/host.ts';
import { loadProject } from '../project/load.ts';
import type { Budget, Project } from '../project/types.ts';
import type { Plan } from '../schema/plan.ts';
import type { RunLocation } from '../store/runs.ts';
import type { EvalOptions } from './options.ts';
import type { Job } from './policy.ts';
import type { Earlier } from './resume.ts';
import { findResumed } from './resume.ts';

/** What one arm tries. */
export interface ArmSettings {
  role?: Job['role'];
  /** A git ref, or `none`. Absent for the working tree. */
  ref?: string;
  host: { name: string; command?: string[] };
  model?: string;
  label?: string;
}

/** What an experiment will use, once options, configuration and the runs being resumed are weighed. */
export interface Settings extends Budget {
  /** One for a plain run. With more, the first is the base. */
  arms: ArmSettings[];
  scenario?: string[];
  shard?: Plan['shard'];
  concurrency: number;
  isolate?: boolean;
  keep?: boolean;
}

/** An experiment as it was asked for. No code below this reads the options. */
export interface ExperimentRequest {
  project: Project;
  location: RunLocation;
  settings: Settings;
  /** The stored runs to finish, by arm. */
  resumed: Earlier[];
  signal?: AbortSignal;
}

export async function resolveOptions(options: EvalOptions): Promise<ExperimentRequest> {
  const project = await loadProject(options.path);
  const location = { root: project.root, content: project.content, runs: options.out && resolve(options.out) };
  const resumed = options.resume === undefined ? [] : findResumed(location, options.resume);
  const settings = resolveSettings(project, options, resumed.at(-1)?.plan);
  return { project, location, settings, resumed, signal: options.signal };
}

/** A resumed run keeps what its flags chose. Its caps apply afresh, so that what they skipped can run. */
function resolveSettings(project: Project, options: EvalOptions, resumed?: Plan): Settings {
  const { budget, concurrency } = project.eval;
  const earlier = resumed?.meta;
  const host = resolveHost(project, options.host ?? earlier?.host);
  const model = options.model ?? earlier?.requestedModel ?? project.eval.model;
  const ref = options.against ?? resumed?.pair?.against;
  const own = { host, model, label: options.label };
  return {
    ...budget,
    arms:
      ref === undefined
        ? [own]
        : [
            { role: 'base', ref, host, model },
            { role: 'candidate', ...own },
          ],
    // A run goes on under the rule that it began with.
    excludesCacheReads: earlier ? earlier.config.excludesCacheReads : budget.excludesCacheReads,
    scenario: options.scenario ?? (resumed && Object.keys(resumed.scenarios)),
    trials: options.trials ?? earlier?.config.trials ?? budget.trials,
    maxSessions: options.maxSessions ?? Math.max(budget.maxSessions, earlier?.config.maxSessions ?? 0),
    maxCostUsd: options.maxCost ?? earlier?.config.maxCostUsd ?? budget.maxCostUsd,
    concurrency: options.concurrency ?? earlier?.config.concurrency ?? concurrency,
    shard: options.shard ?? resumed?.shard,
    isolate: options.isolate ?? earlier?.isolated,
    keep: options.keep,
  };
}
