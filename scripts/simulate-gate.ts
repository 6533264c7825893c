// Puts the product's own regression gate to simulated runs.
import { applyGates } from '../runner/experiment/gates.ts';
import { fixedTrials } from '../runner/experiment/policies/fixed.ts';
import type { JobResult } from '../runner/experiment/policies/policy.ts';
import { settleBreaks } from '../runner/experiment/policies/settle-breaks.ts';
import type { Plan } from '../runner/schema/plan.ts';
import type { Report } from '../runner/schema/report.ts';
import type { StoredCheck } from '../runner/schema/stored-scenario.ts';
import { summarizeRun } from '../runner/stats/summarize.ts';
import { deriveReport } from '../runner/store/derive.ts';
import { dealSlots } from '../runner/store/slots.ts';
import { compareRuns, type NotedComparison } from '../runner/wording/notes.ts';
import {
  type Conditions,
  nameChecks,
  type Played,
  playMany,
  readChances,
  shareOf,
  simulateArms,
  type Truth,
} from './simulate-policies.ts';

const [TRIALS, CAP] = [3, 15];
const SAME = 'v1:0';

type FixedConditions = Omit<Conditions, 'cap'> & { cap?: number; trials?: number };

/** The share of `--against` runs that do not exit 0. A suite that needs more than the default cap gets no session to spare. */
export function simulateFixedGate(scenarios: Truth[], conditions: FixedConditions): number {
  return shareOf(playFixed(scenarios, conditions, true), ({ results }) =>
    isStopped(compare(scenarios, results, 'fixed')),
  );
}

/** The same for `--until-settled`. */
export function simulateSettledGate(scenarios: Truth[], conditions: Conditions): number {
  return shareOf(simulateArms(scenarios, conditions), ({ results }) =>
    isStopped(compare(scenarios, results, 'until-settled')),
  );
}

/** The share of comparisons of fixed trials that are called regressed. */
export function simulateFixedVerdict(scenarios: Truth[], conditions: FixedConditions): number {
  return shareOf(
    playFixed(scenarios, conditions, false),
    ({ results }) => compare(scenarios, results, 'fixed').comparison.verdict === 'regressed',
  );
}

/** What the product makes of a simulated experiment, once it is stored. */
function compare(
  scenarios: Truth[],
  results: JobResult[],
  kind: string,
): { base: Report; candidate: Report; comparison: NotedComparison } {
  const [base, candidate] = [0, 1].map((arm) => storeArm(scenarios, results, kind, arm)) as [Report, Report];
  return { base, candidate, comparison: compareRuns(summarizeRun(base), summarizeRun(candidate)) };
}

function playFixed(
  truths: Truth[],
  { cap, trials = TRIALS, ...conditions }: FixedConditions,
  isGated: boolean,
): Played[] {
  const scenarios = defineScenarios(truths);
  const slots = dealSlots(
    scenarios.map(({ name }) => name),
    trials,
    undefined,
  );
  return playMany(
    { ...conditions, cap: cap ?? Math.max(CAP, 2 * slots.length) },
    () => (isGated ? settleBreaks(fixedTrials(slots, 2), { scenarios, arms: 2, trials }) : fixedTrials(slots, 2)),
    readChances(truths),
  );
}

function isStopped({ base, candidate, comparison }: ReturnType<typeof compare>): boolean {
  return applyGates(candidate, { base, comparison }, { failOnRegression: true }).some(({ status }) => status !== 0);
}

function defineScenarios(truths: Truth[]): { name: string; checks: StoredCheck[] }[] {
  return nameChecks(truths).map(({ name, checks }) => ({
    name,
    checks: checks.map((check) => ({ type: '<other>', name: check.name })),
  }));
}

function storeArm(truths: Truth[], results: JobResult[], kind: string, arm: number): Report {
  const arms = ['base', 'candidate'].map((name) => ({ name, runId: name }));
  const scenario = {
    task: { prompt: '' },
    timeoutMs: 1,
    fixture: { files: [], count: 0 },
    fingerprints: { fixture: SAME, task: SAME, checks: SAME },
  };
  const config = { trials: TRIALS, timeoutMs: 1, maxSessions: CAP, maxTokens: 1 };
  const plan: Plan = {
    runId: String(arm),
    formatVersion: 1,
    status: 'complete',
    startedAt: '2026-01-01T00:00:00Z',
    experiment: { id: 'candidate', arm, arms, weighsRules: true },
    policy: { kind },
    meta: { atlante: 'simulation', host: 'simulation', model: 'none', modelVersion: 'none', config },
    harness: { fingerprint: SAME, files: [] },
    scenarios: Object.fromEntries(defineScenarios(truths).map(({ name, checks }) => [name, { ...scenario, checks }])),
  };
  return deriveReport(
    plan,
    results.flatMap(({ job, trial }) =>
      job.arm === arm && trial ? { formatVersion: 1 as const, scenario: job.scenario, trial } : [],
    ),
  );
}
