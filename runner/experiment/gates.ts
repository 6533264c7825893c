import { isAdaptive } from '../schema/membership.ts';
import type { Report } from '../schema/report.ts';
import { hasResult } from '../schema/trial.ts';
import { type Break, isClearBreak, LEAST_TRIALS } from '../stats/breaks.ts';
import { isTestable } from '../stats/suite.ts';
import { summarizeRun } from '../stats/summarize.ts';
import type { ScenarioSummary } from '../stats/summary.ts';
import { listSlots } from '../store/slots.ts';
import type { NotedComparison } from '../wording/notes.ts';

export interface GateOptions {
  minPassRate?: number;
  failOnRegression?: boolean;
}

/** An exit status: passed, failed, could not be applied, or left open by trials that were not graded. */
export type GateStatus = 0 | 1 | 2 | 3;

/** A scenario that lacks some of its planned trials. */
export interface Shortfall {
  scenario: ScenarioSummary;
  planned: number;
  /** The numbers of the planned trials that were not graded. */
  ungraded: number[];
  /** How many of those failed as a whole, as by a timeout, before the gate's one rule was checked. */
  unchecked: number;
  inBase: boolean;
}

export interface RateGate {
  /** Without the flag, it holds only the scenarios that have a rate of their own. */
  flag: '--min-pass-rate' | 'minPassRate';
  status: GateStatus;
  /** The scenarios whose missing trials could decide it. */
  shortfalls: Shortfall[];
  least?: number;
  /** The scenarios' own rates, by name. */
  own: Map<string, number>;
  below: ScenarioSummary[];
}

export interface RegressionGate {
  flag: '--fail-on-regression';
  status: GateStatus;
  /** The scenarios of which under half of the planned trials were graded. */
  shortfalls: Shortfall[];
  comparison?: NotedComparison;
  /** What went from always passing to never passing, and keeps the gate from passing. */
  breaks: Break[];
  /** No scenario has graded trials in both runs. */
  untested: boolean;
  /** The run was interrupted or stopped, so its missing trials may yet show a regression. */
  isUnfinished?: boolean;
}

export type Gate = RateGate | RegressionGate;

/** The gates that the options ask for, on a run and on its comparison with a base. */
export function applyGates(
  report: Report,
  against: { base: Report; comparison: NotedComparison } | undefined,
  { minPassRate, failOnRegression }: GateOptions,
): Gate[] {
  const rate = gateOnRate(report, minPassRate);
  return [
    ...(minPassRate === undefined && rate.own.size === 0 ? [] : [rate]),
    ...(failOnRegression ? [gateOnRegression(report, against)] : []),
  ];
}

/** Gates alone decide a run's exit status. Without one, every planned trial must pass, but for those of a scenario with its own. */
export function decideStatus(report: Report, gates: Gate[]): number {
  const status = joinStatuses(gates.map((gate) => gate.status));
  if (gates.some(({ flag }) => flag !== 'minPassRate')) return status;
  const slots = Map.groupBy(listSlots(report), ({ scenario }) => scenario);
  const isPassed = ({ name, passed, graded, notApplicable = 0 }: ScenarioSummary): boolean =>
    report.scenarios[name]?.minPassRate !== undefined ||
    // A pair that was lost to an outage was run again.
    (passed === graded &&
      (graded > 0 || notApplicable === 0) &&
      graded + notApplicable >= (isAdaptive(report) ? 1 : (slots.get(name)?.length ?? 0)));
  return summarizeRun(report).scenarios.every(isPassed) ? status : 1;
}

/** A failure is an answer, so it outranks a gate that is still open. */
export function joinStatuses(statuses: number[]): number {
  return [2, 1, 3].find((status) => statuses.includes(status)) ?? 0;
}

export function isEnoughGraded(graded: number, planned: number): boolean {
  return 2 * graded >= planned;
}

/** Each scenario must reach the rate, however its ungraded trials would have ended. */
function gateOnRate(report: Report, least?: number): RateGate {
  const own = new Map(
    Object.entries(report.scenarios).flatMap(([name, { minPassRate }]) =>
      minPassRate === undefined ? [] : [[name, minPassRate] as const],
    ),
  );
  // A shard answers only for the scenarios that it was dealt.
  const gated = listPlanned(report, false).flatMap((one) => {
    const rate = own.get(one.scenario.name) ?? least;
    return rate === undefined || one.planned === 0 ? [] : { ...one, rate };
  });
  const below = gated.filter(
    ({ scenario, ungraded, planned, rate }) =>
      scenario.graded > 0 && (scenario.passed + ungraded.length) / planned < rate,
  );
  const shortfalls = gated.filter(
    (one) => !below.includes(one) && (one.scenario.graded === 0 || one.scenario.passed / one.planned < one.rate),
  );
  return {
    flag: least === undefined ? 'minPassRate' : '--min-pass-rate',
    own,
    status: below.length > 0 ? 1 : shortfalls.length > 0 ? 3 : 0,
    shortfalls,
    least,
    below: below.map(({ scenario }) => scenario),
  };
}

function gateOnRegression(report: Report, against?: { base: Report; comparison: NotedComparison }): RegressionGate {
  const flag = '--fail-on-regression';
  if (!against || against.comparison.comparable === false) {
    return { flag, status: 2, shortfalls: [], breaks: [], comparison: against?.comparison, untested: false };
  }
  const { base, comparison } = against;
  // A regression ends an open-ended run, whatever it has yet to reach.
  const shortfalls =
    comparison.sequential && comparison.verdict === 'regressed'
      ? []
      : [
          ...findShortfalls(report, false, comparison.rule),
          ...findShortfalls(base, true, comparison.rule).filter(({ scenario }) =>
            Object.hasOwn(report.scenarios, scenario.name),
          ),
        ];
  const untested = !Object.values(comparison.scenarios).some(isTestable);
  // Two trials show little, but a gate that planned more, or that nothing could have failed, must not pass on them.
  const isOwed =
    !comparison.detectableDrop || Math.max(...[base, report].map(({ meta }) => meta.config.trials)) >= LEAST_TRIALS;
  const breaks = comparison.breaks.filter((one) => isClearBreak(one) || isOwed);
  const failed =
    comparison.verdict === 'regressed' ||
    breaks.some(isClearBreak) ||
    comparison.unevenOutages ||
    untested ||
    shortfalls.length > 0;
  const isUnfinished = (report.status ?? 'complete') !== 'complete';
  const status = failed ? 1 : breaks.length > 0 || isUnfinished ? 3 : 0;
  return { flag, status, shortfalls, breaks, comparison, untested, isUnfinished };
}

function findShortfalls(report: Report, inBase: boolean, rule: string | null): Shortfall[] {
  return listPlanned(report, inBase, rule).filter(({ scenario, planned }) => !isEnoughGraded(scenario.graded, planned));
}

function listPlanned(report: Report, inBase: boolean, rule: string | null = null): Shortfall[] {
  const slots = Map.groupBy(listSlots(report), ({ scenario }) => scenario);
  return summarizeRun(report).scenarios.map((scenario) => {
    const { trials = [], checks = [] } = report.scenarios[scenario.name] ?? {};
    const hasRule = checks.some(({ name }) => name === rule);
    const isOfRule = ({ index }: { index: number }): boolean => checks[index]?.name === rule;
    const results = trials.filter(hasResult);
    // An experiment that settled has made up for its lost trials under later numbers.
    const last = report.experiment?.stoppedBecause === 'settled' ? (results.at(-1)?.i ?? -1) : -1;
    const finished = new Set(results.map(({ i }) => i));
    const planned = (slots.get(scenario.name) ?? []).filter(({ i }) => i > last || finished.has(i));
    const graded = new Set(results.flatMap(({ i, checks: found }) => (hasRule && !found?.some(isOfRule) ? [] : i)));
    const unchecked = results.length - graded.size;
    const ungraded = planned.map(({ i }) => i).filter((i) => !graded.has(i));
    // A trial to which no check applied is not owed, unless the gate would then pass a scenario that it never saw.
    const excused = scenario.graded > 0 ? (scenario.notApplicable ?? 0) : 0;
    const seen = { ...scenario, graded: scenario.graded - unchecked };
    return { scenario: seen, planned: planned.length - excused, ungraded, unchecked, inBase };
  });
}
