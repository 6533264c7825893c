import { formatNumber } from '../schema/describe/units.ts';
import { matchScenarios, type RunSummary, type ScenarioSummary } from './summary.ts';

export interface Comparability {
  /** Null when nothing is known to differ but fingerprints are missing or of different versions. */
  comparable: boolean | null;
  /** What differs, in words. */
  differences: string[];
}

const PARTS = { fixture: 'the fixture differs', task: 'the task differs', checks: 'the checks differ' } as const;

/** Runs are comparable when host, model and budget agree, and so does every scenario that both of them have. */
export function checkComparable(base: RunSummary, candidate: RunSummary): Comparability {
  const shared = matchScenarios(base, candidate).map(([before, after]) => ({
    name: after.name,
    ...checkScenario(before, after),
  }));
  const differences = [
    ...listRunDifferences(base, candidate),
    ...(shared.length === 0 ? ['the runs have no scenario in common'] : []),
    ...shared.flatMap(({ name, differences }) => differences.map((difference) => `${name}: ${difference}`)),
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
    ...parts.flatMap(({ part, comparable }) => (comparable === false ? [PARTS[part]] : [])),
    ...differ('the time budget', base.timeoutMs, candidate.timeoutMs, ' ms'),
  ];
  return conclude(differences, parts);
}

/** What sets every scenario of two runs apart. */
export function listRunDifferences(base: RunSummary, candidate: RunSummary): string[] {
  // A scenario's own time limit is the one that applied. Atlante records only the project's.
  const timed = [...base.scenarios, ...candidate.scenarios].every(({ timeoutMs }) => timeoutMs !== undefined);
  return [
    ...differ('the host', base.host, candidate.host),
    ...(isSameRequest(base, candidate) ? [] : differ('the model', knownModel(base), knownModel(candidate))),
    ...(timed ? [] : differ('the time budget', base.budget.timeoutMs, candidate.budget.timeoutMs, ' ms')),
    ...differ('the token budget', base.budget.maxTokens, candidate.budget.maxTokens),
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

function differ<Value extends string | number>(what: string, base?: Value, candidate?: Value, unit = ''): string[] {
  if (base === undefined || candidate === undefined || base === candidate) return [];
  const show = (value: Value): string => (typeof value === 'number' ? `${formatNumber(value)}${unit}` : value);
  return [`${what} differs (${show(base)}, then ${show(candidate)})`];
}

function conclude(differences: string[], parts: { comparable: boolean | null }[]): Comparability {
  if (differences.length > 0) return { comparable: false, differences };
  return { comparable: parts.some(({ comparable }) => comparable === null) ? null : true, differences };
}
