import type { StoredCheck } from '../../schema/stored-scenario.ts';
import { isGraded } from '../../schema/trial.ts';
import { type Break, isBroken, LEAST_TRIALS, listParts, type ScenarioPair } from '../../stats/breaks.ts';
import { rateOf } from '../../stats/interval.ts';
import { narrowToRule } from '../../stats/pool.ts';
import { ALPHA, fisher } from '../../stats/suite.ts';
import { countChecks } from '../../stats/summarize.ts';
import type { ScenarioSummary } from '../../stats/summary.ts';
import { type Job, type JobResult, nameJob, nameRole, type Policy } from './policy.ts';

interface Design {
  scenarios: { name: string; checks: StoredCheck[] }[];
  arms: number;
  /** The planned trials of each scenario in each arm. */
  trials: number;
  /** The one rule that the comparison is about. */
  rule?: string;
}

type Counted = Pick<ScenarioSummary, 'name' | 'passed' | 'graded' | 'checks'>;

/** Enough to prove a break in a suite of thousands. */
export const MOST_FRESH_TRIALS = 8;

/** A break that fresh trials have softened is followed up while the rate is still this far down. */
const STILL_DOWN = 0.5;

/**
 * After a fixed comparison's own trials, runs fresh pairs of each scenario that looks broken, until the break is proved
 * or has faded. Only a break that would have failed the gate starts this, so it adds no false alarm.
 */
export function settleBreaks(planned: Policy, { scenarios, arms, trials, rule }: Design): Policy {
  const listSuspects = (results: JobResult[], arm: number): string[] => {
    const own = results.filter(({ job }) => job.i < trials);
    const [first, now] = [own, results].map((some) => listParts(pairScenarios(scenarios, some, arm, rule))) as [
      Break[],
      Break[],
    ];
    const level = ALPHA / (arms - 1) / now.length;
    const suspects = now.filter((part, index) => {
      const start = first[index] as Break;
      const isSuspect = isBroken(start) && trials * start.scenarios.length >= LEAST_TRIALS;
      return isSuspect && rateOf(part.base) - rateOf(part.candidate) >= STILL_DOWN;
    });
    // One proven break fails the gate, whatever becomes of the others.
    return suspects.some((part) => fisher(part) <= level) ? [] : suspects.flatMap((part) => part.scenarios);
  };

  return {
    next(results, running, sessionsLeft = Number.POSITIVE_INFINITY) {
      const jobs = planned.next(results, running, sessionsLeft);
      if (jobs.length > 0 || running.length > 0) return jobs;
      const latest = [...new Map(results.map((result) => [nameJob(result.job), result])).values()];
      const wishes = Array.from({ length: arms - 1 }, (_, at) =>
        [...new Set(listSuspects(latest, at + 1))].map((scenario) => ({ scenario, arm: at + 1 })),
      );
      const rounds = [...Map.groupBy(wishes.flat(), ({ scenario }) => scenario)].map(([scenario, sharers]) => {
        const i = Math.max(trials, ...latest.flatMap(({ job }) => (job.scenario === scenario ? job.i + 1 : [])));
        const order = [0, ...sharers.map(({ arm }) => arm)];
        return (i % 2 === 0 ? order : order.reverse()).map(
          (arm): Job => ({ scenario, i, arm, role: nameRole(arm, arms) }),
        );
      });
      const fresh: Job[] = [];
      for (const round of rounds.sort((a, b) => (a[0]?.i ?? 0) - (b[0]?.i ?? 0))) {
        const isLeft = (round[0]?.i ?? 0) < trials + MOST_FRESH_TRIALS;
        if (isLeft && fresh.length + round.length <= sessionsLeft) fresh.push(...round);
      }
      return fresh;
    },
  };
}

function pairScenarios(
  scenarios: Design['scenarios'],
  results: JobResult[],
  candidate: number,
  rule?: string,
): ScenarioPair[] {
  const groups = Map.groupBy(results, ({ job }) => `${job.arm}/${job.scenario}`);
  const whole = scenarios.map(({ name, checks }) => {
    const count = (arm: number): Counted => {
      const trials = (groups.get(`${arm}/${name}`) ?? []).flatMap(({ trial }) => trial ?? []);
      const passed = trials.filter(({ verdict }) => verdict === 'pass').length;
      return { name, passed, graded: trials.filter(isGraded).length, checks: countChecks({ checks, trials }) };
    };
    return [count(0), count(candidate)] as [Counted, Counted];
  });
  return (rule === undefined ? whole : narrowToRule(whole, rule)).map(([base, after]) => ({
    name: after.name,
    base,
    candidate: after,
    checks: after.checks.map((check, index) => ({ ...check, base: base.checks[index] ?? check, candidate: check })),
  }));
}
