import type { Plan, PlannedScenario } from '../schema/plan.ts';
import type { Count } from './interval.ts';
import type { Trigger } from './triggers.ts';

export const DEFAULT_EFFORT = 'default';

/** Undefined where no trial reported the figure. */
export interface Spending {
  tokens?: number;
  cost?: number;
  durationMs?: number;
}

export interface Tally extends Count {
  outages: number;
  /** The trials to which none of the scored checks applied. Absent when there are none. */
  notApplicable?: number;
  skipped: number;
  /** Planned for this run and never recorded. Always 0 in a shard, whose share is not known here. */
  missing: number;
  /** Of every trial, and for the cost of earlier attempts too. The time is the hosts', not the clock's. */
  total: Spending;
  /** The judge's, which is no part of `total`. */
  judge?: Spending & { calls: number };
  /** Of a graded trial. */
  mean: Spending;
}

/** `graded` counts the graded trials in which the check applied and gave an answer, which a timeout's do not. */
export interface CheckSummary extends Count {
  index: number;
  type: string;
  /** Its name, or what it asks for in words. */
  name: string;
  /** Set when its author gave it the name. */
  named?: boolean;
  scored?: boolean;
  /** It was graded by a release in which its type meant something else. */
  outdated?: boolean;
}

/** The checks of one name. A trial counts once, and keeps the rule if all of them that applied passed. */
export interface RuleSummary extends Count {
  name: string;
  /** The numbers of the trials that broke it. */
  broken: number[];
}

export interface ScenarioSummary extends Tally {
  name: string;
  /** The models that answered in its graded trials, as `joinModels` names them. */
  model?: string;
  checks: CheckSummary[];
  /** Set when some check has a name or a source. */
  rules?: RuleSummary[];
  /** The mean and sample variance of a graded trial's score. Set when it has several scored checks. */
  score?: { mean: number; variance: number };
  /** Set where the base rested: the number and means of the graded trials that were run beside one of the other arm. */
  paired?: Pick<Tally, 'graded' | 'mean'>;
  /** The sample variance of a graded trial's figures. */
  variance?: Spending;
  fingerprints?: PlannedScenario['fingerprints'];
  /** The commit that was its fixture. The first release took a commit `raw`: as git stores it, with skills' evals. */
  commit?: { hash: string; raw: boolean };
  timeoutMs?: number;
  /** Whether each budget stopped a trial. */
  reached: { time: boolean; tokens: boolean; turns?: boolean };
  maxTurns?: number;
  defaultAgent?: boolean;
}

/** A trial in its round. */
export interface RoundSummary {
  index: number;
  arms: number[];
  scenario: string;
  /** A character for the trial, then one for each check: `1` passed, `0` failed, `-` has no answer. Empty for an outage. */
  marks: string;
  /** Set when it is neither 0 nor 1. */
  score?: number;
  /** The base had a trial only if a candidate failed. */
  rests?: boolean;
}

/** All that comparisons and histories need of a run: small, plain JSON. */
export interface RunSummary
  extends Tally,
    Pick<Plan, 'runId' | 'status' | 'label' | 'shard' | 'derivedFrom' | 'policy' | 'gate' | 'experiment'> {
  /** The hosts' sessions, retries among them. */
  sessions: number;
  /** The mean of the scenarios' scores, when some scenario has several scored checks. */
  score?: number;
  /** Set for an arm that ran until settled. */
  rounds?: RoundSummary[];
  startedAt: string;
  host: string;
  hostVersion?: string;
  /** The major and minor version of the Trialbook that graded it. */
  release?: string;
  model: string;
  /** Set while no graded trial has reported a model, when `model` may be an alias of the one that would answer. */
  modelUnconfirmed?: boolean;
  requestedModel?: string;
  confinement?: Plan['meta']['confinement'];
  /** `DEFAULT_EFFORT` if the user set none. Undefined if the run's release did not record it. */
  effort?: string;
  scripted: boolean;
  /** Set when it is known to have had every scenario of the project. */
  wholeSuite?: boolean;
  /** Otherwise, the names of all that the project had, if they were recorded. */
  suite?: string[];
  commit?: string;
  dirty?: boolean;
  budget: { trials: number; timeoutMs: number; maxTokens: number; excludesCacheReads?: boolean };
  harness?: { fingerprint: string; sourceFingerprint?: string; stale?: boolean };
  /** In a pack's report: the suite beside the same with no harness. `skillChecks`: how many were left out, as they test a skill's loading. */
  gain?: { with: Count & Spending; without: Count & Spending; skillChecks: 'none' | 'some' | 'all' };
  /** Set when some scenarios test whether a skill fires. */
  triggers?: Trigger[];
  /** Sorted by name. */
  scenarios: ScenarioSummary[];
}

/** The scenarios that both runs have. */
export function matchScenarios(base: RunSummary, candidate: RunSummary): [ScenarioSummary, ScenarioSummary][] {
  const before = new Map(base.scenarios.map((scenario) => [scenario.name, scenario]));
  return candidate.scenarios.flatMap((after) => {
    const match = before.get(after.name);
    return match ? [[match, after]] : [];
  });
}

/** Whether one run derives from the other, or both from a third. */
export function sharesTrials(base: RunSummary, candidate: RunSummary): boolean {
  const sources = ({ runId, derivedFrom }: RunSummary): string[] => [runId, ...(derivedFrom?.runs ?? [])];
  return sources(base).some((id) => sources(candidate).includes(id));
}

/** What one more graded trial may cost, with its judging. */
export function priceTrial({ mean, judge, graded }: Tally): number | undefined {
  const judging = graded > 0 && judge?.cost ? judge.cost / graded : undefined;
  return judging === undefined ? mean.cost : (mean.cost ?? 0) + judging;
}
