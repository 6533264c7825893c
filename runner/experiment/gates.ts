import { isAdaptive } from '../schema/membership.ts';
import type { Report } from '../schema/report.ts';
import { isGraded } from '../schema/trial.ts';
import type { Comparison } from '../stats/compare.ts';
import { rateOf } from '../stats/interval.ts';
import { isTestable } from '../stats/suite.ts';
import { summarizeRun } from '../stats/summarize.ts';
import type { ScenarioSummary } from '../stats/summary.ts';
import { listSlots } from '../store/slots.ts';

export interface GateOptions {
  minPassRate?: number;
  failOnRegression?: boolean;
}

/** An exit status: passed, failed, or could not be applied. */
export type GateStatus = 0 | 1 | 2;

/** A scenario of which under half of the planned trials were graded. */
export interface Shortfall {
  scenario: ScenarioSummary;
  planned: number;
  /** The numbers of the planned trials that were not graded. */
  ungraded: number[];
  inBase: boolean;
}

export interface RateGate {
  flag: '--min-pass-rate';
  status: GateStatus;
  shortfalls: Shortfall[];
  least: number;
  below: ScenarioSummary[];
}

export interface RegressionGate {
  flag: '--fail-on-regression';
  status: GateStatus;
  shortfalls: Shortfall[];
  comparison?: Comparison;
  /** No scenario has graded trials in both runs. */
  untested: boolean;
}

export type Gate = RateGate | RegressionGate;

/** The gates that the options ask for, on a run and on its comparison with a base. */
export function applyGates(
  report: Report,
  against: { base: Report; comparison: Comparison } | undefined,
  { minPassRate, failOnRegression }: GateOptions,
): Gate[] {
  return [
    ...(minPassRate === undefined ? [] : [gateOnRate(report, minPassRate)]),
    ...(failOnRegression ? [gateOnRegression(report, against)] : []),
  ];
}

/** Gates alone decide a run's exit status. Without one, every planned trial must pass. */
export function decideStatus(report: Report, gates: Gate[]): number {
  if (gates.length > 0) return Math.max(...gates.map(({ status }) => status));
  const { passed, graded, scenarios } = summarizeRun(report);
  // A pair that was lost to an outage was run again.
  const isWhole = isAdaptive(report)
    ? scenarios.every((scenario) => scenario.graded > 0)
    : graded >= listSlots(report).length;
  return isWhole && passed === graded ? 0 : 1;
}

export function isEnoughGraded(graded: number, planned: number): boolean {
  return 2 * graded >= planned;
}

/** Each scenario must reach the rate, so that nine good ones cannot hide a broken one. */
function gateOnRate(report: Report, least: number): RateGate {
  // A shard answers only for the scenarios that it was dealt.
  const dealt = new Set(listSlots(report).map(({ scenario }) => scenario));
  const below = summarizeRun(report).scenarios.filter((one) => dealt.has(one.name) && !(rateOf(one) >= least));
  const shortfalls = findShortfalls(report, false);
  return { flag: '--min-pass-rate', status: below.length + shortfalls.length > 0 ? 1 : 0, shortfalls, least, below };
}

function gateOnRegression(report: Report, against?: { base: Report; comparison: Comparison }): RegressionGate {
  const flag = '--fail-on-regression';
  if (!against || against.comparison.comparable === false) {
    return { flag, status: 2, shortfalls: [], comparison: against?.comparison, untested: false };
  }
  const { base, comparison } = against;
  // A regression ends an open-ended run, whatever it has yet to reach.
  const shortfalls =
    comparison.sequential && comparison.verdict === 'regressed'
      ? []
      : [
          ...findShortfalls(report, false),
          ...findShortfalls(base, true).filter(({ scenario }) => Object.hasOwn(report.scenarios, scenario.name)),
        ];
  const untested = !Object.values(comparison.scenarios).some(isTestable);
  const failed = comparison.verdict === 'regressed' || comparison.unevenOutages || untested || shortfalls.length > 0;
  return { flag, status: failed ? 1 : 0, shortfalls, comparison, untested };
}

function findShortfalls(report: Report, inBase: boolean): Shortfall[] {
  const slots = Map.groupBy(listSlots(report), ({ scenario }) => scenario);
  return summarizeRun(report).scenarios.flatMap((scenario) => {
    const planned = slots.get(scenario.name) ?? [];
    if (isEnoughGraded(scenario.graded, planned.length)) return [];
    const graded = new Set(report.scenarios[scenario.name]?.trials.filter(isGraded).map(({ i }) => i));
    const ungraded = planned.map(({ i }) => i).filter((i) => !graded.has(i));
    return { scenario, planned: planned.length, ungraded, inBase };
  });
}
