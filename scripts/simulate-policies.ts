// Plays the product's own policies against hosts whose chances are known, and reads the verdicts that they end with.

import { createRandom } from '../runner/common/random.ts';
import { randomHalves } from '../runner/experiment/policies/halves.ts';
import type { Job, JobResult, Policy } from '../runner/experiment/policies/policy.ts';
import { sweepUntilSettled } from '../runner/experiment/policies/sweeps.ts';
import type { CheckResult } from '../runner/schema/check-result.ts';
import type { Trial } from '../runner/schema/trial.ts';
import type { MarkedScenario } from '../runner/stats/marks.ts';

export interface Conditions {
  /** In sessions. */
  cap: number;
  runs: number;
  seed: number;
  /** A failure then takes a tenth of the time of a pass. */
  failsSooner?: boolean;
  /** The chance that a trial's checks all go by one draw, and so fail together. */
  related?: number;
  /** The chance that each check but the first applies. */
  applies?: number;
}

export interface Played {
  sessions: number;
  /** Of each candidate, or each section. */
  verdicts: string[];
  /** The sessions that had started when each verdict came. */
  knownAfter: number[];
  results: JobResult[];
}

/** The chance that a scenario passes, given which sections it has. */
export type Chance = (has: (section: number) => boolean) => number;

/** The true pass rate of each arm, the base first: of a scenario's only check, or of each of several. */
export type Truth = number[] | number[][];

const AT_ONCE = 4;

export function simulateArms(scenarios: Truth[], conditions: Conditions, margin = 0.1): Played[] {
  const design = { scenarios: nameChecks(scenarios), arms: listRates(scenarios[0] ?? [])[0]?.length ?? 2, margin };
  return playMany(conditions, (seed) => sweepUntilSettled({ ...design, seed }), readChances(scenarios));
}

/** The n-th check of every scenario is one rule. */
export function nameChecks(scenarios: Truth[]): MarkedScenario[] {
  return scenarios.map((truth, at) => ({
    name: String(at),
    checks: listRates(truth).map((_, index) => ({ index, name: `rule ${index}`, named: true })),
  }));
}

export function readChances(scenarios: Truth[]): (job: Job) => number[] {
  return ({ scenario, arm }) => listRates(scenarios[Number(scenario)] ?? []).map((rates) => rates[arm] ?? 0);
}

function listRates(truth: Truth): number[][] {
  return (Array.isArray(truth[0]) ? truth : [truth]) as number[][];
}

export function simulateAblation(sections: number, scenarios: Chance[], conditions: Conditions): Played[] {
  const design = { scenarios: [...scenarios.keys()].map((name) => ({ name: String(name), checks: [] })), sections };
  return playMany(
    conditions,
    (seed) => randomHalves({ ...design, seed }),
    ({ scenario, round }) => [scenarios[Number(scenario)]?.((section) => !round?.without?.includes(section)) ?? 0],
  );
}

export function playMany(
  conditions: Conditions,
  create: (seed: number) => Policy,
  chance: (job: Job) => number[],
): Played[] {
  const random = createRandom(conditions.seed);
  return Array.from({ length: conditions.runs }, () =>
    play(create(Math.floor(random() * 2 ** 31)), chance, conditions, random),
  );
}

/** As the scheduler does: a free place asks the policy, a round starts only if the cap has room for all of it. */
function play(
  policy: Policy,
  chance: (job: Job) => number[],
  { cap, failsSooner, related = 0, applies = 1 }: Conditions,
  random: () => number,
): Played {
  const results: JobResult[] = [];
  const running: (JobResult & { endsAt: number })[] = [];
  const knownAfter: Played['knownAfter'] = [];
  const verdicts: string[] = [];
  let queue: Job[] = [];
  let [clock, sessions] = [0, 0];
  while (true) {
    while (running.length < AT_ONCE) {
      if (queue.length === 0)
        queue = policy.next(
          results,
          running.map(({ job }) => job),
          cap - sessions,
        );
      if (sessions + queue.length > cap) queue = [];
      const job = queue.shift();
      if (!job) break;
      const shared = related > 0 && random() < related ? random() : undefined;
      const checks = chance(job).flatMap((rate, index): CheckResult[] =>
        index > 0 && applies < 1 && random() >= applies
          ? []
          : [{ index, type: 'command', verdict: (shared ?? random()) < rate ? 'pass' : 'fail', evidence: {} }],
      );
      const passes = checks.every(({ verdict }) => verdict === 'pass');
      const trial: Trial = { i: job.i, verdict: passes ? 'pass' : 'fail', durationMs: 0, round: job.round, checks };
      running.push({ job, trial, endsAt: clock + (0.5 + random()) * (failsSooner && !passes ? 0.1 : 1) });
      sessions++;
    }
    const ended = running.sort((a, b) => a.endsAt - b.endsAt).shift();
    if (!ended) break;
    clock = ended.endsAt;
    results.push(ended);
    const standings = policy.measure?.(results) ?? [];
    for (const [index, { isReached, verdict }] of standings.entries()) {
      const now = isReached ? verdict : 'none';
      if (now !== verdicts[index]) [verdicts[index], knownAfter[index]] = [now, sessions];
    }
  }
  return { sessions, knownAfter, verdicts, results };
}

/** With the cap at which four runs in five find what `isFound` asks of the first `verdicts`: the mean sessions of a run. */
export function findSessionsForPower(played: Played[], isFound: (run: Played) => boolean, verdicts = 1): number {
  const found = played.filter(isFound).map(({ knownAfter }) => Math.max(...knownAfter.slice(0, verdicts)));
  const cap = found.sort((a, b) => a - b)[Math.ceil(0.8 * played.length) - 1] ?? Number.NaN;
  return played.reduce((total, { sessions }) => total + Math.min(cap, sessions), 0) / played.length;
}

export function shareOf(played: Played[], holds: (run: Played) => boolean): number {
  return played.filter(holds).length / played.length;
}

export function findMedianSessions(played: Played[]): number {
  return played.map(({ sessions }) => sessions).sort((a, b) => a - b)[played.length >> 1] ?? 0;
}
