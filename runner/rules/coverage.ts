import { describeCheck } from '../checks/describe.ts';
import { compareText } from '../common/text.ts';
import type { RuleSource } from '../schema/rule.ts';
import type { StoredCheck } from '../schema/stored-scenario.ts';
import { sum } from '../stats/interval.ts';
import type { ScenarioSummary } from '../stats/summary.ts';
import { createQuoteFinder, type Passage } from './quotes.ts';
import { type Statement, splitStatements } from './statements.ts';

export type RuleState = 'broken' | 'kept' | 'never-applied' | 'untested';

export interface InstructionFile {
  /** From the project's root. */
  path: string;
  /** Its lines end in LF. */
  text: string;
}

/** The checks of one name. */
export interface Rule {
  name: string;
  /** Of the first of its checks that has one. */
  source?: RuleSource;
  /** Some quote of its checks is not in the instructions. */
  stale: boolean;
  /** Where its quotes are. */
  places: (Passage & { file: string })[];
  /** The trials in which it applied, and those of them that kept it. */
  applied: number;
  kept: number;
  state: RuleState;
  scenarios: string[];
  checks: StoredCheck[];
}

export interface CoveredStatement extends Statement {
  state: RuleState;
  rules: Rule[];
}

export interface Coverage {
  /** The broken first. */
  rules: Rule[];
  files: (InstructionFile & { statements: CoveredStatement[] })[];
}

/** A check, with the scenarios that have it. */
export interface UsedCheck {
  check: StoredCheck;
  scenarios: string[];
}

/** The worst first. */
export const RULE_STATES: RuleState[] = ['broken', 'kept', 'never-applied', 'untested'];

export function isRule({ name, source }: StoredCheck): boolean {
  return name !== undefined || source !== undefined;
}

/** What is known of each rule and each statement. `results` has one result of each scenario. */
export function measureCoverage(
  files: InstructionFile[],
  checks: UsedCheck[],
  results: Pick<ScenarioSummary, 'name' | 'rules'>[],
): Coverage {
  const locate = createLocator(files);
  const byName = new Map(results.map(({ name, rules = [] }) => [name, rules]));
  const groups = Map.groupBy(
    checks.filter(({ check }) => isRule(check)),
    ({ check }) => describeCheck(check),
  );
  const rules = [...groups].map(([name, group]): Rule => {
    const sources = group.flatMap(({ check }) => check.source ?? []);
    const places = [...new Map(sources.map((one) => [JSON.stringify(one), one])).values()].map(locate);
    const scenarios = [...new Set(group.flatMap((used) => used.scenarios))];
    const counts = scenarios.flatMap((scenario) => byName.get(scenario)?.find((rule) => rule.name === name) ?? []);
    const [applied, kept] = [sum(counts.map(({ graded }) => graded)), sum(counts.map(({ passed }) => passed))];
    return {
      name,
      source: sources[0],
      stale: places.includes(undefined),
      places: places.filter((place) => place !== undefined),
      applied,
      kept,
      state: applied === 0 ? 'never-applied' : kept < applied ? 'broken' : 'kept',
      scenarios,
      checks: [...new Map(group.map(({ check }) => [JSON.stringify(check), check])).values()],
    };
  });
  const rank = ({ state, kept, applied }: Rule): number => RULE_STATES.indexOf(state) + (applied && kept / applied) / 2;
  rules.sort((a, b) => rank(a) - rank(b) || compareText(a.name, b.name));
  return { rules, files: files.map((file) => ({ ...file, statements: coverStatements(file, rules) })) };
}

/**
 * Finds a rule's words. A file may reach the host under another name, as a link's target or a plugin's file does, so
 * where none has the name that the rule gives, those with the same ending are searched first, and then all.
 */
export function createLocator(files: InstructionFile[]): (source: RuleSource) => Rule['places'][number] | undefined {
  const finders = new Map<string, ReturnType<typeof createQuoteFinder>>();
  return ({ file, quote }) => {
    const ending = `/${file}`.split('/').slice(-2).join('/');
    const named = files.filter(({ path }) => path === file);
    const rank = ({ path }: InstructionFile): number => Number(`/${path}`.endsWith(ending));
    for (const { path, text } of named.length > 0 ? named : files.toSorted((a, b) => rank(b) - rank(a))) {
      if (!finders.has(path)) finders.set(path, createQuoteFinder(text));
      const passage = finders.get(path)?.(quote);
      if (passage) return { file: path, ...passage };
    }
    return undefined;
  };
}

function coverStatements({ path, text }: InstructionFile, all: Rule[]): CoveredStatement[] {
  const here = all.filter(({ places }) => places.some(({ file }) => file === path));
  return splitStatements(text).map((statement) => {
    const rules = here.filter(({ places }) =>
      places.some(({ file, line, endLine }) => file === path && line <= statement.endLine && endLine >= statement.line),
    );
    return { ...statement, rules, state: rules[0]?.state ?? 'untested' };
  });
}

/** How many statements are in each state. */
export function countStatements(files: Coverage['files']): Record<RuleState, number> {
  const all = files.flatMap(({ statements }) => statements);
  const counts = RULE_STATES.map((state) => [state, all.filter((one) => one.state === state).length]);
  return Object.fromEntries(counts);
}
