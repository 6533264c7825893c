// Puts the product's own regression gate to simulated runs.
import { applyGates } from '../runner/experiment/gates.ts';
import { fixedTrials } from '../runner/experiment/policies/fixed.ts';
import type { JobResult } from '../runner/experiment/policies/policy.ts';
import { settleBreaks } from '../runner/experiment/policies/settle-breaks.ts';
import type { Plan } from '../runner/schema/plan.ts';
import type { Report } from '../runner/schema/report.ts';
import { compareRuns } from '../runner/stats/compare.ts';
import { summarizeRun } from '../runner/stats/summarize.ts';
import { deriveReport } from '../runner/store/derive.ts';
import { dealSlots } from '../runner/store/slots.ts';
import { type Conditions, playMany, shareOf, simulateArms } from './simulate-policies.ts';

const [TRIALS, CAP] = [3, 15];
const SAME = 'v1:0';

/** The share of `--against` runs of three trials that do not exit 0. A suite that needs a higher cap gets no session to spare. */
export function simulateFixedGate(
  scenarios: number[][],
  { cap, ...conditions }: Omit<Conditions, 'cap'> & { cap?: number },
): number {
  const names = [...scenarios.keys()].map(String);
  const design = { scenarios: names.map((name) => ({ name, checks: [] })), arms: 2, trials: TRIALS };
  const played = playMany(
    { ...conditions, cap: cap ?? Math.max(CAP, 2 * TRIALS * names.length) },
    () => settleBreaks(fixedTrials(dealSlots(names, TRIALS, undefined), 2), design),
    ({ scenario, arm }) => scenarios[Number(scenario)]?.[arm] ?? 0,
  );
  return shareOf(played, ({ results }) => isStopped(names, results, 'fixed'));
}

/** The same for `--until-settled`. */
export function simulateSettledGate(scenarios: number[][], conditions: Conditions): number {
  const names = [...scenarios.keys()].map(String);
  return shareOf(simulateArms(scenarios, conditions), ({ results }) => isStopped(names, results, 'until-settled'));
}

function isStopped(names: string[], results: JobResult[], kind: string): boolean {
  const [base, candidate] = [0, 1].map((arm) => storeArm(names, results, kind, arm)) as [Report, Report];
  const comparison = compareRuns(summarizeRun(base), summarizeRun(candidate));
  return applyGates(candidate, { base, comparison }, { failOnRegression: true }).some(({ status }) => status !== 0);
}

function storeArm(names: string[], results: JobResult[], kind: string, arm: number): Report {
  const arms = ['base', 'candidate'].map((name) => ({ name, runId: name }));
  const scenario = {
    task: { prompt: '' },
    checks: [],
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
    experiment: { id: 'candidate', arm, arms },
    policy: { kind },
    meta: { atlante: 'simulation', host: 'simulation', model: 'none', modelVersion: 'none', config },
    harness: { fingerprint: SAME, files: [] },
    scenarios: Object.fromEntries(names.map((name) => [name, scenario])),
  };
  return deriveReport(
    plan,
    results.flatMap(({ job, trial }) =>
      job.arm === arm && trial ? { formatVersion: 1 as const, scenario: job.scenario, trial } : [],
    ),
  );
}
