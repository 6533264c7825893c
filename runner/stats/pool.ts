import { compareText } from '../common/text.ts';
import type { Count } from './interval.ts';
import { sum } from './interval.ts';
import type { Pair } from './suite.ts';
import { testSuite } from './suite.ts';
import type { RunSummary, ScenarioSummary } from './summary.ts';

/** The checks that several scenarios have under one name. */
export interface PooledCheck extends Count {
  name: string;
  scenarios: string[];
  /** False when none of them decides a verdict. */
  scored: boolean;
}

export interface PooledComparison extends Pair {
  name: string;
  scenarios: string[];
  verdict: 'improved' | 'regressed' | 'inconclusive' | 'not-comparable';
}

export function poolChecks({ scenarios }: Pick<RunSummary, 'scenarios'>): PooledCheck[] {
  const named = scenarios.flatMap(({ name: scenario, checks, rules = [] }) =>
    rules.flatMap((rule) => {
      const own = checks.filter(({ name, named }) => named && name === rule.name);
      return own.length > 0 ? { ...rule, scenario, scored: own.some(({ scored }) => scored !== false) } : [];
    }),
  );
  return groupByName(named).map(({ items, ...group }) => ({
    ...group,
    ...addCounts(items),
    scored: items.some(({ scored }) => scored),
  }));
}

/** Scenarios differ in how hard they are, so the verdict is that of the suite's tests, which take each one apart. */
export function comparePooled<Item extends Pair & { name: string; scenario: string }>(
  pairs: Item[],
  comparable: boolean,
  weigh: (items: Item[]) => PooledComparison['verdict'] = (items) => testSuite(items).verdict,
): PooledComparison[] {
  return groupByName(pairs.filter(({ base, candidate }) => base.graded + candidate.graded > 0)).map(
    ({ items, ...group }) => ({
      ...group,
      base: addCounts(items.map(({ base }) => base)),
      candidate: addCounts(items.map(({ candidate }) => candidate)),
      // Two checks in one scenario share their trials, and are no two pieces of evidence.
      verdict: !comparable
        ? 'not-comparable'
        : (items.length === group.scenarios.length && weigh(items)) || 'inconclusive',
    }),
  );
}

/** An arm with the counts that its experiment is about: those of its one rule, if it has one. */
export function countArm<Run extends RunSummary>(run: Run): Run {
  const rule = run.experiment?.rule;
  if (rule === undefined) return run;
  const scenarios = run.scenarios.map((scenario) => ({
    ...scenario,
    ...addCounts(scenario.rules?.filter(({ name }) => name === rule) ?? []),
  }));
  return { ...run, ...addCounts(scenarios), scenarios };
}

/** The scenarios that have the rule, as if it were all that they asked for. Of two checks with its name, the one that did worse stands for it. */
export function narrowToRule<Scenario extends Pick<ScenarioSummary, 'passed' | 'graded' | 'checks'>>(
  matched: [Scenario, Scenario][],
  rule: string,
): [Scenario, Scenario][] {
  return matched.flatMap((pair) => {
    const [before, after] = pair.map((scenario): Scenario | undefined => {
      const checks = scenario.checks
        .filter(({ name, named }) => named && name === rule)
        .map((check) => ({ ...check, scored: undefined }));
      const [worst] = checks.toSorted((a, b) => b.graded - b.passed - (a.graded - a.passed));
      return worst && { ...scenario, passed: worst.passed, graded: worst.graded, checks, score: undefined };
    });
    return before && after ? [[before, after]] : [];
  });
}

function groupByName<Item extends { name: string; scenario: string }>(
  all: Item[],
): { name: string; scenarios: string[]; items: Item[] }[] {
  return [...Map.groupBy(all, ({ name }) => name)]
    .map(([name, items]) => ({ name, items, scenarios: [...new Set(items.map(({ scenario }) => scenario))] }))
    .filter(({ scenarios }) => scenarios.length > 1)
    .sort((a, b) => compareText(a.name, b.name));
}

export function addCounts(counts: Count[]): Count {
  return { passed: sum(counts.map(({ passed }) => passed)), graded: sum(counts.map(({ graded }) => graded)) };
}
