import { formatCost, formatList, formatNumber, formatPoints, plural, signOf } from '../common/units.ts';
import { isClearBreak, listParts } from '../stats/breaks.ts';
import type { Comparison } from '../stats/compare.ts';
import type { Change, SpendingChange } from '../stats/experiments/spending.ts';
import { describeCause, describeFall, nameRule, quoteRule } from './cause.ts';
import { formatCount, NO_FIGURE } from './run.ts';

export const MEAN_CAVEAT = '"No worse" is about the average rate. A single scenario may still have dropped by more.';

/** The words for less and for more of each figure, in the order in which they make the best news. */
const SPENDING_WORDS = {
  cost: ['cheaper', 'more costly'],
  tokens: ['fewer tokens', 'more tokens'],
  durationMs: ['faster', 'slower'],
} as const;

/** "no worse (within 10 points), and 31% cheaper (24% to 38%)". */
export function describeAnswer(comparison: Comparison): string {
  const { verdict, spending } = comparison;
  // The time counts only where the host reports nothing else, since it moves with the load on the machine.
  const key = spending.cost ? 'cost' : spending.tokens ? 'tokens' : 'durationMs';
  const change = spending[key];
  const harm = describeHarm(comparison);
  if (harm) return `${describeFinding(comparison)}, ${harm}`;
  if (!change || !isClear(change) || verdict === 'not-comparable') return describeFinding(comparison);
  const isContrary = verdict === 'inconclusive' || change.change > 0 !== (verdict === 'regressed');
  return `${describeFinding(comparison)}, ${isContrary ? 'but' : 'and'} ${describeChange(key, change)}`;
}

/** "but review fell from 3/3 to 0/3": what broke, beside a verdict that does not say so. Empty if nothing did. */
export function describeHarm({ verdict, breaks, scenarios }: Comparison): string {
  if (verdict === 'regressed' || verdict === 'not-comparable') return '';
  const isGood = verdict !== 'inconclusive';
  const fallen = Object.entries(scenarios).flatMap(([name, scenario]) => {
    if (!isGood || breaks.some((one) => one.scenarios.includes(name))) return [];
    const checks =
      scenario.verdict === 'regressed' ? [] : scenario.checks.filter((check) => check.verdict === 'regressed');
    return listParts([{ name, ...scenario, checks }]).slice(Number(scenario.verdict !== 'regressed'));
  });
  const all = [...breaks.filter((one) => isGood || isClearBreak(one)), ...fallen];
  return all.length > 0
    ? `but ${formatList(
        all.map((one) => describeFall(one)),
        3,
      )}`
    : '';
}

/** What is known so far, and what the verdict does not say. */
export function listCaveats({ verdict, sequential }: Comparison): string[] {
  const caveats = verdict === 'no-worse' ? [MEAN_CAVEAT] : [];
  if (!sequential || sequential.settled) return caveats;
  const { ruledOut, suspects, toSettle, sweeps } = sequential;
  const price = toSettle?.cost ? ` (about ${formatCost(toSettle.cost)})` : '';
  return [
    verdict === 'inconclusive' &&
      ruledOut !== null &&
      `The average rate did not drop by ${formatPoints(ruledOut)} or more.`,
    sweeps === 0 && 'Some scenarios have not been graded in both arms yet.',
    suspects.length > 0 && `${formatList(suspects)} may have dropped: more trials would tell.`,
    verdict === 'no-worse' && 'More trials may show that the candidate is better.',
    toSettle && `At these pass rates, about ${plural(toSettle.sessions, 'more session')} would settle it${price}.`,
    ...caveats,
  ].filter((caveat): caveat is string => Boolean(caveat));
}

/** "−31% (−38% to −24%)". */
export function formatChange(figure: Change | null, format = formatShare): string {
  if (!figure) return NO_FIGURE;
  return `${format(figure.change)}${formatEnds(figure.interval?.map(format))}`;
}

/** Whether its interval keeps to one side of no change. */
export function isClear({ interval }: Change): boolean {
  return interval !== null && (interval[0] > 0.005 || interval[1] < -0.005);
}

function describeFinding(comparison: Comparison): string {
  const { verdict, margin, sequential, unevenOutages, rule } = comparison;
  if (verdict === 'not-comparable') return 'not comparable';
  if (verdict === 'no-worse')
    return `no worse${rule === null ? '' : ` in ${quoteRule(rule)}`} (within ${formatPoints(margin ?? 0)})`;
  if (verdict === 'inconclusive') {
    if (unevenOutages) return `inconclusive, because the ${unevenOutages.side} had too many outages`;
    return `${sequential ? 'not settled' : 'inconclusive'}${nameRule(rule)}`;
  }
  const cause = describeCause(comparison);
  if (cause) return `${verdict}: ${cause}`;
  const moved = Object.entries(comparison.scenarios).filter(([, scenario]) => scenario.verdict === verdict);
  const places = moved.map(
    ([name, { base, candidate }]) => `${name} (${formatCount(base)} to ${formatCount(candidate)})`,
  );
  return `${verdict} ${places.length > 0 ? `in ${formatList(places, 2)}` : 'across the suite'}`;
}

function describeChange(key: keyof SpendingChange, { change, interval }: Change): string {
  const percent = (share: number): string => `${formatNumber(Math.abs(share) * 100)}%`;
  const ends = (interval ?? []).toSorted((a, b) => Math.abs(a) - Math.abs(b)).map(percent);
  return `${percent(change)} ${SPENDING_WORDS[key][Number(change > 0)]}${formatEnds(ends)}`;
}

function formatEnds([low, high]: string[] = []): string {
  return low === high ? '' : ` (${low} to ${high})`;
}

function formatShare(share: number): string {
  const percent = Math.round(share * 100);
  return `${signOf(percent) || '±'}${formatNumber(Math.abs(percent))}%`;
}
