import { clip } from '../common/text.ts';
import { formatPercent, plural } from '../common/units.ts';
import { type Break, listParts } from '../stats/breaks.ts';
import type { Comparison } from '../stats/compare.ts';
import { rateOf } from '../stats/interval.ts';
import { fisher, isTestable, type Pair } from '../stats/suite.ts';
import { formatCount } from './run.ts';

/** A rule is named without a verdict of its own if chance would move it so far less often than this. */
const NOTABLE = 0.01;

/**
 * "'runs the tests' fell from 12/13 to 2/13": the rule, check or score behind a verdict of `regressed` or `improved`. Empty
 * when whole scenarios say it best.
 */
export function describeCause({ verdict, scenarios, pooled, score }: Comparison): string {
  const rows = Object.entries(scenarios).map(([name, scenario]) => ({ name, ...scenario }));
  const surprise = ({ base, candidate }: Pair): number =>
    fisher(verdict === 'regressed' ? { base, candidate } : { base: candidate, candidate: base });
  const findRow = ({ scenarios: names, check }: Break): { verdict: string; named?: boolean } | undefined =>
    names.length > 1
      ? { verdict: pooled.find(({ name }) => name === check)?.verdict ?? '', named: true }
      : scenarios[names[0] ?? '']?.checks.find(({ name }) => name === check);
  const parts = listParts(rows).filter((part) => part.check !== undefined && isTestable(part));
  const moved = parts
    .filter((part) => findRow(part)?.verdict === verdict || surprise(part) < NOTABLE / parts.length)
    .sort((a, b) => surprise(a) - surprise(b));
  const hasScenario = rows.some((row) => row.verdict === verdict);
  const rules = moved.filter((part) => findRow(part)?.named);
  const [cause] = rules.length > 0 || hasScenario ? rules : moved;
  if (cause) {
    const others = new Set(rules.map(({ check }) => check).filter((check) => check !== cause.check)).size;
    const isWhole = !parts.some((part) => part.check === cause.check && part.scenarios.length > cause.scenarios.length);
    return `${describeFall(cause, isWhole && findRow(cause)?.named)}${others > 0 ? ` (and ${plural(others, 'other rule')})` : ''}`;
  }
  if (hasScenario || !score || score.base > score.candidate !== (verdict === 'regressed')) return '';
  const [before, after] = [score.base, score.candidate].map((share) => formatPercent(share));
  return `the mean score ${verdict === 'regressed' ? 'fell' : 'rose'} from ${before} to ${after}`;
}

/** "'runs the tests' in review fell from 3/3 to 0/3". `isEverywhere` leaves out the place of a rule. */
export function describeFall({ scenarios, check, base, candidate }: Break, isEverywhere = false): string {
  const where = scenarios.length === 1 ? scenarios.join() : plural(scenarios.length, 'scenario');
  const what = check === undefined ? where : `${quoteRule(check)}${isEverywhere ? '' : ` in ${where}`}`;
  return `${what} ${rateOf(candidate) > rateOf(base) ? 'rose' : 'fell'} from ${formatCount(base)} to ${formatCount(candidate)}`;
}

export function quoteRule(name: string): string {
  return `'${clip(name, 80)}'`;
}

/** " on 'runs the tests'", for a comparison about one rule. */
export function nameRule(rule: string | null): string {
  return rule === null ? '' : ` on ${quoteRule(rule)}`;
}

export function describeUntested({ rule }: Pick<Comparison, 'rule'>): string {
  return rule === null
    ? 'no scenario has graded trials in both runs'
    : `${quoteRule(rule)} did not apply in both runs of any scenario`;
}
