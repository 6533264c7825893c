// What a run is to the experiment that it belongs to. The browser loads this, so it imports only types.
import type { StoredArm } from './experiment.ts';
import type { Plan } from './plan.ts';

type Member = Pick<Plan, 'experiment' | 'policy'>;

export function findArm({ experiment }: Member): StoredArm | undefined {
  return experiment?.arms[experiment.arm];
}

/** The run that it is first compared with: its base, or for a base, the last arm's. */
export function findPartner({ experiment }: Member): string | undefined {
  return experiment && experiment.arms.length > 1 ? experiment.arms.at(experiment.arm > 0 ? 0 : -1)?.runId : undefined;
}

/** The arms that `--against` stands for. */
export function listArmsAgainst(ref: string): Omit<StoredArm, 'runId'>[] {
  return [{ name: 'base', harness: ref }, { name: 'candidate' }];
}

/** The ref with which `--against` spells exactly these arms, if there is one. */
export function findAgainst(arms: Omit<StoredArm, 'runId'>[] = []): string | undefined {
  const ref = arms[0]?.harness;
  return ref !== undefined && arms.map(spellArm).join() === listArmsAgainst(ref).map(spellArm).join() ? ref : undefined;
}

/** Its trials were chosen by the results, so its rates only describe them. */
export function isAdaptive({ policy }: { policy?: { kind: string } }): boolean {
  return policy !== undefined && policy.kind !== 'fixed';
}

/** Each of its trials had only some parts of the harness. */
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
export function areSiblings({ experiment: a }: Member, { experiment: b }: Member): boolean {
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
