import { capitalize } from '../common/text.ts';
import {
  formatCost,
  formatDuration,
  formatList,
  formatNumber,
  formatPercent,
  formatPoints,
  plural,
  signOf,
  toPoints,
} from '../common/units.ts';
import type { Comparison, ComparisonVerdict, CountComparison, ScenarioComparison, Shift } from '../stats/compare.ts';
import type { DetectableDrop } from '../stats/fixed/detectable.ts';
import { sum } from '../stats/interval.ts';
import type { UnevenOutages } from '../stats/outages.ts';
import { isTestable } from '../stats/suite.ts';
import { describeAnswer, describeHarm, listCaveats } from './answer.ts';
import { describeCause, describeUntested, nameRule } from './cause.ts';
import type { NotedComparison } from './notes.ts';
import { formatCount, formatScore, labelCheck, NO_FIGURE } from './run.ts';

/** A scenario or a check, as the cells of a table. */
export interface RowText {
  name: string;
  base: string;
  candidate: string;
  /** "+60 points". */
  difference: string;
  /** "+17 to +81". */
  interval: string;
  verdict: ComparisonVerdict;
  /** "pass^3 1% → 70%". */
  passK: string;
  /** "about 39 trials a side", or empty. */
  toSettle: string;
}

export interface ScenarioText extends RowText {
  /** "88% → 75%", for the mean score. Empty where trials have one scored check. */
  score: string;
  /** "1,200 → 900 (−25%)", for the mean of a graded trial. */
  tokens: string;
  cost: string;
  time: string;
  checks: RowText[];
}

/** A comparison in words. All of it is plain text that may quote names from a report. */
export interface ComparisonText {
  /** The suite's verdict in a sentence. */
  headline: string;
  /** What differs, or what it would take to settle the verdict. */
  details: string[];
  /** The smallest drop that would be called a regression. Empty when the runs are not comparable, or ran until settled. */
  sensitivity: string;
  notes: string[];
  scenarios: ScenarioText[];
  pooled: (Pick<RowText, 'name' | 'base' | 'candidate' | 'verdict'> & { scenarios: string })[];
}

export const COMPARISON_WORDS: Record<ComparisonVerdict, string> = {
  improved: 'improved',
  regressed: 'regressed',
  'no-worse': 'no worse',
  inconclusive: 'inconclusive',
  'not-comparable': 'not comparable',
};

/** The one wording of a comparison, for the terminal, Markdown and the browser. */
export function describeComparison(comparison: NotedComparison): ComparisonText {
  return {
    headline: describeVerdict(comparison),
    details: listDetails(comparison),
    sensitivity:
      comparison.comparable === false || comparison.sequential || comparison.verdict === 'improved'
        ? ''
        : describeDetectable(comparison.detectableDrop),
    notes: comparison.notes,
    scenarios: Object.entries(comparison.scenarios).map(([name, scenario]) => describeScenario(name, scenario)),
    pooled: comparison.pooled.map(({ name, scenarios, base, candidate, verdict }) => ({
      name,
      scenarios: formatNumber(scenarios.length),
      base: formatCount(base),
      candidate: formatCount(candidate),
      verdict,
    })),
  };
}

export function describeDetectable(drop: DetectableDrop | null): string {
  if (!drop) return 'These trials are too few to detect a drop, even if all of them failed.';
  const { suite, scenario } = drop;
  const lead = 'The smallest drop that could be detected is';
  const lone = scenario && `${formatPoints(scenario.drop)} in ${scenario.name} alone`;
  const counts = scenario && `(${formatCount(scenario.base)} to ${formatCount(scenario.candidate)})`;
  if (scenario?.candidate.graded === suite.graded) return `${lead} ${formatPoints(scenario.drop)} ${counts}.`;
  const spread = `${formatPoints(suite.drop)} across the suite (${plural(suite.passes, 'pass', 'passes')} fewer in ${plural(suite.graded, 'trial')})`;
  return scenario ? `${lead} ${spread}, or ${lone} ${counts}.` : `${lead} ${spread}; none in one scenario alone.`;
}

export function describeOutages(uneven: UnevenOutages): string {
  const other = uneven.side === 'base' ? 'candidate' : 'base';
  const [more, fewer] = [uneven[uneven.side], uneven[other]].map(
    ({ outages, trials }) => `${formatNumber(outages)} of ${plural(trials, 'trial')}`,
  );
  return `The ${uneven.side} had more outages than chance explains: ${more}, against ${fewer} for the ${other}.`;
}

function describeVerdict(comparison: Comparison): string {
  const { verdict, scenarios, unevenOutages, rule } = comparison;
  if (verdict === 'no-worse') return `${capitalize(describeAnswer(comparison))}.`;
  if (verdict === 'not-comparable') return 'Not comparable: the runs differ in more than the harness.';
  if (!Object.values(scenarios).some(isTestable)) return `Inconclusive: ${describeUntested(comparison)}.`;
  if (verdict === 'inconclusive' && unevenOutages) {
    return `Inconclusive: the ${unevenOutages.side} lost too many trials to outages for the rates to be trusted.`;
  }
  const harm = describeHarm(comparison);
  const end = harm ? `, ${harm}.` : '.';
  if (verdict === 'inconclusive')
    return `Inconclusive: these trials do not tell the two runs apart${nameRule(rule)}${end}`;
  const names = Object.keys(scenarios).filter((name) => scenarios[name]?.verdict === verdict);
  const where = names.length > 0 ? `in ${formatList(names)}` : 'across the suite';
  const [word, often] = verdict === 'improved' ? ['Improved', 'more'] : ['Regressed', 'less'];
  const cause = describeCause(comparison);
  if (cause) return `${word}: ${cause}, beyond what chance explains${end}`;
  return `${word}: the candidate passes ${often} often ${where}${nameRule(rule)}, beyond what chance explains${end}`;
}

function listDetails(comparison: NotedComparison): string[] {
  const { verdict, differences, scenarios, trialsNeeded, unevenOutages, sequential } = comparison;
  if (unevenOutages) {
    return [
      describeOutages(unevenOutages),
      'A harness can cause outages: read their errors before you run them again.',
    ];
  }
  if (verdict === 'no-worse' || (sequential && !sequential.settled)) return listCaveats(comparison);
  if (verdict !== 'inconclusive') return differences;
  const moved = Object.entries(scenarios).filter(([, scenario]) => scenario.verdict !== 'inconclusive');
  const names = formatList(moved.map(([name]) => name));
  const compared = sum(
    Object.values(scenarios)
      .filter(isTestable)
      .map(({ base, candidate }) => base.graded + candidate.graded),
  );
  const each = Object.keys(scenarios).length > 1 ? ' of each scenario' : '';
  return [
    moved.length > 0 &&
      `The interval of ${names} suggests a change, but the stricter test of the whole suite does not confirm it.`,
    trialsNeeded !== null &&
      `About ${plural(trialsNeeded, 'trial')} a side${each} would settle a difference of this size.`,
    trialsNeeded === null &&
      Object.values(scenarios).some(isTestable) &&
      `The rates are equal in the ${plural(compared, 'trial')} compared: more could ${comparison.margin === null ? 'still show a difference' : `rule out a drop of ${formatPoints(comparison.margin)}`}.`,
  ].filter((detail): detail is string => Boolean(detail));
}

function describeScenario(name: string, scenario: ScenarioComparison): ScenarioText {
  return {
    ...describeRow(name, scenario),
    score: scenario.score ? `${formatScore(scenario.score.base)} → ${formatScore(scenario.score.candidate)}` : '',
    tokens: formatShift(scenario.tokens, formatNumber),
    cost: formatShift(scenario.cost, formatCost),
    time: formatShift(scenario.durationMs, formatDuration),
    checks: scenario.checks.map((check) => describeRow(labelCheck(check), check)),
  };
}

function describeRow(name: string, row: CountComparison): RowText {
  const { difference, interval, passK, trialsNeeded } = row;
  return {
    name,
    base: formatCount(row.base),
    candidate: formatCount(row.candidate),
    difference: difference === null ? NO_FIGURE : `${signOf(difference)}${formatPoints(difference)}`,
    interval: interval?.map((end) => `${signOf(end)}${toPoints(end)}`).join(' to ') ?? NO_FIGURE,
    verdict: row.verdict,
    passK: passK ? `pass^${passK.k} ${formatPercent(passK.base)} → ${formatPercent(passK.candidate)}` : NO_FIGURE,
    toSettle: trialsNeeded === null ? '' : `about ${plural(trialsNeeded, 'trial')} a side`,
  };
}

function formatShift(shift: Shift | null, format: (value: number) => string): string {
  if (!shift) return NO_FIGURE;
  const percent = Math.round((shift.change ?? 0) * 100);
  const change = percent === 0 ? '' : ` (${signOf(percent)}${formatNumber(Math.abs(percent))}%)`;
  return `${format(shift.base)} → ${format(shift.candidate)}${change}`;
}
