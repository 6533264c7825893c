import { formatList } from '../../schema/describe/units.ts';
import { type Diagnostic, warning } from '../../schema/diagnostic.ts';
import type { Report } from '../../schema/report.ts';
import type { Comparison } from '../../stats/compare.ts';
import { describeDetectable } from '../../stats/describe-comparison.ts';
import { formatCount } from '../../stats/describe-run.ts';
import { rateOf } from '../../stats/interval.ts';
import { isTestable } from '../../stats/suite.ts';
import type { RunSummary } from '../../stats/summary.ts';
import { listSlots } from '../../store/slots.ts';
import type { Gate, OutcomeFlags } from './outcome.ts';

/** The gates that the flags ask for. */
export function applyGates(
  report: Report,
  summary: RunSummary,
  comparison: Comparison | undefined,
  { minPassRate, failOnRegression }: OutcomeFlags,
): Gate[] {
  return [
    ...(minPassRate === undefined ? [] : [gateOnRate(report, summary, minPassRate)]),
    ...(failOnRegression ? [gateOnRegression(comparison)] : []),
  ];
}

export function gateOnRegression(comparison: Comparison | undefined): Gate {
  const flag = '--fail-on-regression';
  if (!comparison) return { flag, status: 2, message: 'There is no run to compare with.', warnings: [] };
  const { comparable, differences, verdict, detectableDrop, scenarios } = comparison;
  if (comparable === false) {
    return { flag, status: 2, message: `The runs are not comparable: ${formatList(differences)}.`, warnings: [] };
  }
  const untested = Object.entries(scenarios).flatMap(([name, pair]) => (isTestable(pair) ? [] : [name]));
  if (untested.length === Object.keys(scenarios).length) {
    const message = 'No scenario has graded trials in both runs, and missing evidence does not pass.';
    return { flag, status: 1, message, warnings: [] };
  }
  const remedy = Object.values(scenarios).some(({ base }) => base.passed > 0)
    ? 'Run more trials on both sides with --trials.'
    : 'The base passed no trial, so nothing could fall. Use --min-pass-rate.';
  const warnings = [
    comparable === null &&
      warning('comparability-unknown', 'Whether the runs are comparable cannot be told, and the gate assumes so'),
    untested.length > 0 &&
      warning('gate-incomplete', `The regression gate leaves out ${formatList(untested)}, ungraded in one of the runs`),
    verdict !== 'regressed' && !detectableDrop && warnOfBlindness(remedy),
  ].filter((item): item is Diagnostic => Boolean(item));
  if (verdict === 'regressed') {
    const sensitivity = detectableDrop ? ` ${describeDetectable(detectableDrop)}` : '';
    return { flag, status: 1, message: `The suite regressed.${sensitivity}`, warnings };
  }
  return { flag, status: 0, message: `No regression was found. ${describeDetectable(detectableDrop)}`, warnings };
}

export function warnOfBlindness(next: string): Diagnostic {
  return warning('gate-blind', 'The regression gate could detect no drop: it passes even if every trial fails', {
    next,
  });
}

/** Each scenario must reach the rate, so that nine good ones cannot hide a broken one. */
function gateOnRate(report: Report, summary: RunSummary, least: number): Gate {
  // A shard answers only for the scenarios that it was dealt.
  const dealt = new Set(listSlots(report).map(({ scenario }) => scenario));
  const below = summary.scenarios
    .filter((scenario) => dealt.has(scenario.name) && !(rateOf(scenario) >= least))
    .map((scenario) => `${scenario.name} (${scenario.graded === 0 ? 'no graded trial' : formatCount(scenario)})`);
  const rate = `${Number((least * 100).toPrecision(10))}%`;
  const message =
    below.length === 0 ? `Every scenario reached ${rate}.` : `Short of ${rate}: ${formatList(below, 20)}.`;
  return { flag: '--min-pass-rate', status: below.length === 0 ? 0 : 1, message, warnings: [] };
}
