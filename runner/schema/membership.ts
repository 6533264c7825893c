// What a run is to the experiment that it belongs to. The browser loads this, so it imports only types.
import type { ExperimentRecord, StoredArm } from './experiment.ts';
import type { Plan } from './plan.ts';

type Member = Pick<Plan, 'runId' | 'pair' | 'experiment' | 'derivedFrom' | 'policy'>;

/** The first release recorded only the pair of `--against`, which is an experiment of two arms. */
export function findExperiment({ runId, pair, experiment, derivedFrom }: Member): ExperimentRecord | undefined {
  if (experiment || !pair) return experiment;
  const own = (derivedFrom?.kind === 'regrade' && derivedFrom.runs[0]) || runId;
  const [base, candidate] = pair.role === 'base' ? [own, pair.runId] : [pair.runId, own];
  const arms = [
    { name: 'base', runId: base, harness: pair.against },
    { name: 'candidate', runId: candidate },
  ];
  return { id: candidate, arm: Number(pair.role === 'candidate'), arms };
}

export function findArm(run: Member): StoredArm | undefined {
  const experiment = findExperiment(run);
  return experiment?.arms[experiment.arm];
}

/** Its trials were chosen by the results, so its rates only describe them. */
export function isAdaptive({ policy }: Pick<Member, 'policy'>): boolean {
  return policy !== undefined && policy.kind !== 'fixed';
}

export function isAblation({ policy }: Pick<Member, 'policy'>): boolean {
  return policy?.kind === 'ablation';
}

/** Whether the arm's harness is anything but the working tree's, whole. */
export function isVariant(arm: Pick<StoredArm, 'harness' | 'without'> | undefined): boolean {
  return arm?.harness !== undefined || arm?.without !== undefined;
}

/** Whether its trials had the project's own harness, and so belong in the project's history. */
export function hasOwnHarness(run: Member): boolean {
  return !isAblation(run) && !isVariant(findArm(run));
}

/** Whether the runs are two arms of one experiment, or regrades of them. */
export function areSiblings(one: Member, other: Member): boolean {
  const [a, b] = [findExperiment(one), findExperiment(other)];
  return a !== undefined && a.id === b?.id && a.arm !== b.arm;
}

/** The arm as `--arm` would take it. */
export function spellArm({ name, harness, without = [], host, model }: Partial<Omit<StoredArm, 'runId'>>): string {
  const pairs = [
    ['name', name],
    ['harness', harness],
    ...without.map((part) => ['without', part]),
    ['host', host],
    ['model', model],
  ];
  return pairs.flatMap(([key, value]) => (value === undefined ? [] : `${key}=${value}`)).join(',');
}

/** The command that goes on with a run. */
export function listResumeWords(run: Pick<Member, 'policy'>, reference: string, path?: string): string[] {
  return ['trialbook', isAblation(run) ? 'ablate' : 'eval', ...(path ? [path] : []), '--resume', reference];
}
