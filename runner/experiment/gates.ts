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
  /** Without the flag, it holds only the scenarios that have a rate of their own. */
  flag: '--min-pass-rate' | 'minPassRate';
  status: GateStatus;
  shortfalls: Shortfall[];
  least?: number;
  /** The scenarios' own rates, by name. */
  own: Map<string, number>;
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
  const rate = gateOnRate(report, minPassRate);
  return [
    ...(minPassRate === undefined && rate.own.size === 0 ? [] : [rate]),
    ...(failOnRegression ? [gateOnRegression(report, against)] : []),
  ];
}

/** Gates alone decide a run's exit status. Without one, every planned trial must pass, but for those of a scenario with its own. */
export function decideStatus(report: Report, gates: Gate[]): number {
  const status = Math.max(0, ...gates.map((gate) => gate.status));
  if (gates.some(({ flag }) => flag !== 'minPassRate')) return status;
  const slots = Map.groupBy(listSlots(report), ({ scenario }) => scenario);
  const isPassed = ({ name, passed, graded }: ScenarioSummary): boolean =>
    report.scenarios[name]?.minPassRate !== undefined ||
    // A pair that was lost to an outage was run again.
    (passed === graded && graded >= (isAdaptive(report) ? 1 : (slots.get(name)?.length ?? 0)));
  return summarizeRun(report).scenarios.every(isPassed) ? status : 1;
}

export function isEnoughGraded(graded: number, planned: number): boolean {
  return 2 * graded >= planned;
}

/** Each scenario must reach the rate, so that nine good ones cannot hide a broken one. */
function gateOnRate(report: Report, least?: number): RateGate {
  const own = new Map(
    Object.entries(report.scenarios).flatMap(([name, { minPassRate }]) =>
      minPassRate === undefined ? [] : [[name, minPassRate] as const],
    ),
  );
  const isGated = (name: string): boolean => least !== undefined || own.has(name);
  // A shard answers only for the scenarios that it was dealt.
  const dealt = new Set(listSlots(report).map(({ scenario }) => scenario));
  const below = summarizeRun(report).scenarios.filter(
    (one) => dealt.has(one.name) && isGated(one.name) && !(rateOf(one) >= (own.get(one.name) ?? least ?? 0)),
  );
  const shortfalls = findShortfalls(report, false).filter(({ scenario }) => isGated(scenario.name));
  return {
    flag: least === undefined ? 'minPassRate' : '--min-pass-rate',
    own,
    status: below.length + shortfalls.length > 0 ? 1 : 0,
    shortfalls,
    least,
    below,
  };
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
