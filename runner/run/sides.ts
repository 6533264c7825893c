import { hasAgent } from '../harness/agents.ts';
import { fingerprintFiles } from '../harness/fingerprints.ts';
import type { Harness } from '../schema/files.ts';
import type { Plan } from '../schema/plan.ts';
import { FORMAT_VERSION, type Note } from '../schema/trial.ts';
import { createIdentity } from '../store/identity.ts';
import type { Job } from './options.ts';
import { type HostFacts, planHarness, planMeta, planScenario } from './plan.ts';
import type { Preparation } from './prepare.ts';
import { type Earlier, requireSamePlan } from './resume.ts';

/** One of the runs that an `eval` stores: its only one, or the base or the candidate of `--against`. */
export interface Side {
  role: Job['role'];
  harness: Harness;
  plan: Plan;
  /** The harness's files, to store beside the plan. */
  files: Map<string, Buffer>;
  /** The stored run that this side resumes. */
  earlier?: Earlier;
}

export const NO_HARNESS: Harness = { files: [], fingerprint: fingerprintFiles([]), stale: false };

/** Plans the run, or the base and then the candidate. It refuses to resume a run whose plan would now differ. */
export function planSides(preparation: Preparation, host: HostFacts, label?: string): Side[] {
  const { settings, materials, lab, own, opponent, resumed } = preparation;
  const redactor = lab.createRedactor();
  const now = Date.now();
  const candidate = createIdentity(new Date(now));
  const plan = (role: Job['role'], harness: Harness, details: Partial<Plan>, state: Partial<Plan['meta']>): Side => {
    const { entry, files } = planHarness(harness, redactor);
    const scenarios = materials.map((material) => {
      const { name, task } = material.scenario;
      const isKept = opponent?.loaded && hasAgent(opponent.loaded, settings.host.name, task.agent ?? '');
      const defaultAgent = (role === 'base' && task.agent !== undefined && !isKept) || undefined;
      return [name, { ...planScenario(material, settings.timeoutMs), defaultAgent }];
    });
    const whole: Plan = {
      ...{ runId: candidate.runId, formatVersion: FORMAT_VERSION, status: 'running', startedAt: candidate.startedAt },
      shard: settings.shard,
      ...details,
      meta: { ...planMeta(settings, host), ...state },
      harness: entry,
      scenarios: Object.fromEntries(scenarios),
    };
    const earlier = (role === 'base' && resumed?.base) || resumed?.candidate;
    const side = { role, harness, plan: redactor.record(whole), files, earlier };
    if (earlier) requireSamePlan(earlier, side.plan);
    return side;
  };

  const { commit, dirty, loaded } = own;
  const notes: Note[] = loaded.warnings.map(({ code, message }) => ({ code, message }));
  const details = { label, warnings: notes.length > 0 ? notes : undefined };
  const { against } = settings;
  if (!opponent || against === undefined) return [plan(undefined, loaded.harness, details, { commit, dirty })];

  // A moment earlier, so that `latest` is the candidate and `previous` its base.
  let base = createIdentity(new Date(now - 1));
  while (base.runId === candidate.runId) base = createIdentity(new Date(now - 1));
  const other = opponent.loaded?.harness ?? NO_HARNESS;
  return [
    plan(
      'base',
      other,
      { ...base, pair: { role: 'base', against, runId: candidate.runId } },
      { commit: opponent.commit },
    ),
    plan(
      'candidate',
      loaded.harness,
      { ...details, pair: { role: 'candidate', against, runId: base.runId } },
      { commit, dirty },
    ),
  ];
}
