import { resolveHost } from '../project/host.ts';
import type { Budget, Project } from '../project/types.ts';
import type { Plan } from '../schema/plan.ts';
import type { EvalOptions } from './options.ts';

/** What a run will use, once flags, configuration and the run being resumed are weighed. */
export interface Settings extends Budget, Pick<EvalOptions, 'model' | 'scenario' | 'against' | 'shard' | 'isolate'> {
  host: { name: string; command?: string[] };
  concurrency: number;
}

/** A resumed run keeps what its flags chose. Its caps apply afresh, so that what they skipped can run. */
export function resolveSettings(project: Project, options: EvalOptions, resumed?: Plan): Settings {
  const { budget, concurrency, model } = project.eval;
  const earlier = resumed?.meta;
  return {
    ...budget,
    // A run goes on under the rule that it began with.
    excludesCacheReads: earlier ? earlier.config.excludesCacheReads : budget.excludesCacheReads,
    host: resolveHost(project, options.host ?? earlier?.host),
    model: options.model ?? earlier?.requestedModel ?? model,
    scenario: options.scenario ?? (resumed && Object.keys(resumed.scenarios)),
    trials: options.trials ?? earlier?.config.trials ?? budget.trials,
    maxSessions: options.maxSessions ?? Math.max(budget.maxSessions, earlier?.config.maxSessions ?? 0),
    maxCostUsd: options.maxCost ?? earlier?.config.maxCostUsd ?? budget.maxCostUsd,
    concurrency: options.concurrency ?? earlier?.config.concurrency ?? concurrency,
    against: options.against ?? resumed?.pair?.against,
    shard: options.shard ?? resumed?.shard,
    isolate: options.isolate ?? earlier?.isolated,
  };
}
