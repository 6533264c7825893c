// What a run is to the runs that it belongs with. The browser loads this, so it imports only types.
import type { StoredArm } from './experiment.ts';
import type { Plan } from './plan.ts';

type Member = Pick<Plan, 'experiment' | 'policy'>;

type Derived = Pick<Plan, 'derivedFrom'>;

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

/** No git ref starts with a dot or a slash. */
export function isFolder(harness: string | undefined): harness is string {
  return /^\.{0,2}\//.test(`${harness}/`);
}

/** Whether the arm's harness is that of a git ref. */
export function isAtRef({ harness }: Pick<StoredArm, 'harness'> = {}): boolean {
  return harness !== undefined && harness !== 'none' && !isFolder(harness);
}

/** Whether its trials had the project's own harness, and so belong in the project's history. */
export function hasOwnHarness(run: Member): boolean {
  return !isAblation(run) && !isVariant(findArm(run));
}

/** Whether the runs are two arms of one experiment, or regrades of them. */
export function areSiblings({ experiment: a }: Member, { experiment: b }: Member): boolean {
  return a !== undefined && a.id === b?.id && a.arm !== b.arm;
}

/** Whether the first is the arm that the experiment set the second against. */
export function isBaseOf(base: Member, run: Member): boolean {
  return base.experiment?.arm === 0 && areSiblings(base, run);
}

/** The ids of the shards that a merge among `runs` stands for. */
export function listMerged(runs: readonly Derived[]): Set<string> {
  return new Set(runs.flatMap(({ derivedFrom }) => (derivedFrom?.kind === 'merge' ? derivedFrom.runs : [])));
}

/** The run whose trials a regrade, or a regrade of one, graded. Stored runs can name each other in a circle. */
export function findOrigin<Run extends Derived>(run: Run, byId: ReadonlyMap<string, Run>): Run {
  const chain = new Set([run]);
  for (const { derivedFrom } of chain) {
    const source = derivedFrom?.kind === 'regrade' && byId.get(derivedFrom.runs[0] ?? '');
    if (source) chain.add(source);
  }
  return [...chain].at(-1) ?? run;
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
