import { sum } from './interval.ts';
import { isTestable, type Pair } from './suite.ts';

/** A scenario, one of its checks, or a rule across scenarios, that passed every trial of the base and none of the candidate. */
export interface Break extends Pair {
  scenarios: string[];
  /** Absent for a whole scenario. */
  check?: string;
}

/** A scenario's counts in two runs, with those of its checks. */
export interface ScenarioPair extends Pair {
  name: string;
  checks: (Pair & { name: string; named?: boolean; scored?: boolean })[];
}

/** With this many trials a side, a scenario that passes 90% of the time looks broken once in 1,400 comparisons. */
export const LEAST_TRIALS = 3;

/** Each is given once, under the widest name that covers it. */
export function findBreaks(scenarios: readonly ScenarioPair[]): Break[] {
  const parts = listParts(scenarios).filter(isBroken);
  const isCovered = (part: Break, index: number): boolean =>
    parts
      .slice(0, index)
      .some(
        (wider) =>
          (wider.check === undefined || wider.check === part.check) &&
          part.scenarios.every((name) => wider.scenarios.includes(name)),
      );
  return parts.filter((part, index) => !isCovered(part, index));
}

/** What can break: each scenario, each rule that several of them have, and each scored check. */
export function listParts(scenarios: readonly ScenarioPair[]): Break[] {
  const checks = scenarios
    .filter(isTestable)
    .flatMap(({ name: scenario, checks }) =>
      checks.flatMap((check) => (check.scored === false ? [] : { ...check, scenario })),
    );
  const rules = Map.groupBy(
    checks.filter(({ named, base, candidate }) => named && base.graded + candidate.graded > 0),
    ({ name }) => name,
  );
  return [
    ...scenarios.map(({ name, base, candidate }) => ({ scenarios: [name], base, candidate })),
    ...[...rules].flatMap(([check, all]) => {
      // Two checks of one scenario share their trials, so only one of them counts.
      const own = [...new Map(all.map((item) => [item.scenario, item])).values()];
      return own.length > 1 ? { scenarios: own.map(({ scenario }) => scenario), check, ...addPairs(own) } : [];
    }),
    ...checks.map(({ scenario, name, base, candidate }) => ({ scenarios: [scenario], check: name, base, candidate })),
  ];
}

export function isBroken({ base, candidate }: Pair): boolean {
  return base.graded > 0 && base.passed === base.graded && candidate.graded > 0 && candidate.passed === 0;
}

/** Whether it rests on enough trials to fail a gate. */
export function isClearBreak({ base, candidate }: Pair): boolean {
  return Math.min(base.graded, candidate.graded) >= LEAST_TRIALS;
}

function addPairs(pairs: Pair[]): Pair {
  const add = (side: keyof Pair): Pair['base'] => ({
    passed: sum(pairs.map((pair) => pair[side].passed)),
    graded: sum(pairs.map((pair) => pair[side].graded)),
  });
  return { base: add('base'), candidate: add('candidate') };
}
