import { areSiblings, isAblation } from '../schema/membership.ts';
import { isRouted } from '../schema/models.ts';
import { matchScenarios, type RunSummary, type ScenarioSummary } from './summary.ts';

export interface Comparability {
  /** Null when nothing is known to differ but fingerprints are missing or of different versions. */
  comparable: boolean | null;
  differences: Difference[];
}

type Setting = 'host' | 'model' | 'effort' | 'time' | 'turns' | 'tokens';

/** One thing that sets two runs apart, in every scenario or in one. */
export type Difference = { scenario?: string } & (
  | { kind: 'ablation' | 'scenarios' | 'fixture' | 'left-out' | 'raw-commit' | 'task' | 'checks' | 'release' }
  | { kind: Setting; values: (string | number)[]; excludesCacheReads?: boolean[] }
);

/** What two runs may differ in on purpose. */
export type Across = 'host' | 'model';

/**
 * Runs are comparable when host, model and effort agree, and so does every scenario that both of them have. Budgets may
 * differ as long as they stopped no trial.
 */
export function checkComparable(base: RunSummary, candidate: RunSummary): Comparability {
  const shared = matchScenarios(base, candidate).map(([before, after]) => ({
    name: after.name,
    ...checkScenario(before, after),
  }));
  const differences = [
    ...listRunDifferences(base, candidate),
    ...(shared.length === 0 ? [{ kind: 'scenarios' as const }] : []),
    ...shared.flatMap(({ name, differences }) => differences.map((difference) => ({ ...difference, scenario: name }))),
  ];
  return conclude(differences, shared);
}

/** Whether a scenario asked the same of two runs, leaving aside their host, model and token budget. */
export function checkScenario(base: ScenarioSummary, candidate: ScenarioSummary): Comparability {
  const parts = (['fixture', 'task', 'checks'] as const).map((part) => ({
    part,
    comparable: matchFingerprints(base.fingerprints?.[part], candidate.fingerprints?.[part]),
  }));
  const differences = [
    ...parts.flatMap(({ part, comparable }) =>
      comparable === false ? [{ kind: (part === 'fixture' && explainSameCommit(base, candidate)) || part }] : [],
    ),
    ...(isGradedApart(base, candidate) ? [{ kind: 'release' as const }] : []),
    ...(base.reached.time || candidate.reached.time ? compareScenarioTime(base, candidate) : []),
    ...(base.reached.turns || candidate.reached.turns
      ? differ('turns', base.maxTurns ?? 'none', candidate.maxTurns ?? 'none')
      : []),
  ];
  return conclude(differences, parts);
}

/** What sets every scenario of two runs apart. */
export function listRunDifferences(base: RunSummary, candidate: RunSummary): Difference[] {
  const reached = matchScenarios(base, candidate).flatMap((pair) => pair.map((scenario) => scenario.reached));
  return [
    ...([base, candidate].some(isAblation) ? [{ kind: 'ablation' as const }] : []),
    ...differ('host', base.host, candidate.host),
    ...compareModels(base, candidate),
    ...differ('effort', base.effort, candidate.effort),
    ...(reached.some(({ time }) => time) ? compareRunTime(base, candidate) : []),
    ...(reached.some(({ tokens }) => tokens) ? compareTokens(base, candidate) : []),
  ];
}

/**
 * The base as if it had the candidate's host or model, to leave those out of what must agree. The arms of one experiment
 * differ on purpose, and had one fixture, even where each host's own files were taken out of it.
 */
export function alignBase(base: RunSummary, candidate: RunSummary, across: readonly Across[] = []): RunSummary {
  const isArm = areSiblings(base, candidate);
  const { host, effort, model, requestedModel, modelUnconfirmed } = candidate;
  const fixtures = new Map(candidate.scenarios.map(({ name, fingerprints }) => [name, fingerprints?.fixture]));
  const isAcrossModels = isArm || across.includes('model');
  const align = (scenario: ScenarioSummary): ScenarioSummary => {
    const [fixture, own] = [fixtures.get(scenario.name), scenario.fingerprints];
    return { ...scenario, model: undefined, ...(isArm && fixture && own && { fingerprints: { ...own, fixture } }) };
  };
  return {
    ...base,
    // An effort level is a setting of one host.
    ...((isArm || across.includes('host')) && base.host !== host && { host, effort }),
    ...(isAcrossModels && { model, requestedModel, modelUnconfirmed, scenarios: base.scenarios.map(align) }),
  };
}

/** The budgets that differ but stopped no trial, and so leave the runs comparable. */
export function listUnreachedBudgets(base: RunSummary, candidate: RunSummary): Difference[] {
  const shared = matchScenarios(base, candidate);
  const reached = shared.flat().map((scenario) => scenario.reached);
  return [
    ...(reached.some(({ time }) => time) ? [] : compareRunTime(base, candidate)),
    ...(reached.some(({ tokens }) => tokens) ? [] : compareTokens(base, candidate)),
    ...shared
      .filter((pair) => !pair.some(({ reached }) => reached.time))
      .flatMap(([before, after]) =>
        compareScenarioTime(before, after).map((difference) => ({ ...difference, scenario: after.name })),
      ),
  ];
}

/** Null, for "cannot be told", when one is missing or their versions differ. */
export function matchFingerprints(a: string | undefined, b: string | undefined): boolean | null {
  return a === undefined || b === undefined || a.split(':')[0] !== b.split(':')[0] ? null : a === b;
}

/** Whether the instructions changed: by the files that the host was given. Null when that cannot be told. */
export function hasHarnessChanged(base: RunSummary, candidate: RunSummary): boolean | null {
  const same = matchFingerprints(base.harness?.fingerprint, candidate.harness?.fingerprint);
  return same === null ? null : !same;
}

/** Like a budget, the meaning of a check may differ as long as it failed no trial. */
function isGradedApart(base: ScenarioSummary, candidate: ScenarioSummary): boolean {
  return base.checks.some((before, place) => {
    const after = candidate.checks[place];
    return (
      after?.type === before.type &&
      after.outdated !== before.outdated &&
      [before, after].some(({ passed, graded }) => passed < graded)
    );
  });
}

/** Why one commit gave two runs different files, though nobody edited the fixture. */
function explainSameCommit(
  { commit: a }: ScenarioSummary,
  { commit: b }: ScenarioSummary,
): 'left-out' | 'raw-commit' | undefined {
  if (!a || !b || !(a.hash.startsWith(b.hash) || b.hash.startsWith(a.hash))) return undefined;
  return a.raw === b.raw ? 'left-out' : 'raw-commit';
}

function compareScenarioTime(base: ScenarioSummary, candidate: ScenarioSummary): Difference[] {
  return differ('time', base.timeoutMs, candidate.timeoutMs);
}

/** A scenario's own time limit is the one that applied. Atlante records only the project's. */
function compareRunTime(base: RunSummary, candidate: RunSummary): Difference[] {
  const timed = [...base.scenarios, ...candidate.scenarios].every(({ timeoutMs }) => timeoutMs !== undefined);
  return timed ? [] : differ('time', base.budget.timeoutMs, candidate.budget.timeoutMs);
}

function compareTokens(base: RunSummary, candidate: RunSummary): Difference[] {
  const values = [base, candidate].map(({ budget }) => budget.maxTokens);
  const excludesCacheReads = [base, candidate].map(({ budget }) => Boolean(budget.excludesCacheReads));
  const isSame = values[0] === values[1] && excludesCacheReads[0] === excludesCacheReads[1];
  return isSame ? [] : [{ kind: 'tokens', values, excludesCacheReads }];
}

/** Where the host chooses its models, each scenario must have had the same ones. */
function compareModels(base: RunSummary, candidate: RunSummary): Difference[] {
  if (isSameRequest(base, candidate)) return [];
  if (!isRouted(base.requestedModel) || base.requestedModel !== candidate.requestedModel)
    return differ('model', knownModel(base), knownModel(candidate));
  return matchScenarios(base, candidate).flatMap(([before, after]) =>
    differ('model', before.model, after.model).map((difference) => ({ ...difference, scenario: after.name })),
  );
}

/** Until a trial reports which model an alias stands for, having asked for the same one is all that can be known. */
function isSameRequest(base: RunSummary, candidate: RunSummary): boolean {
  return (
    Boolean(base.modelUnconfirmed || candidate.modelUnconfirmed) && base.requestedModel === candidate.requestedModel
  );
}

/** Atlante writes `unknown` when it was not told. A run of ours that does so asked for no model, which is a setting. */
function knownModel({ model, harness }: RunSummary): string | undefined {
  return model === 'unknown' && !harness ? undefined : model;
}

function differ(kind: Setting, base?: string | number, candidate?: string | number): Difference[] {
  return base === undefined || candidate === undefined || base === candidate
    ? []
    : [{ kind, values: [base, candidate] }];
}

function conclude(differences: Difference[], parts: { comparable: boolean | null }[]): Comparability {
  if (differences.length > 0) return { comparable: false, differences };
  return { comparable: parts.some(({ comparable }) => comparable === null) ? null : true, differences };
}
