import { clip } from '../common/text.ts';
import { formatCost, formatList, formatNumber, formatPercent, plural } from '../common/units.ts';
import { findAgainst, findArm, isAblation, isAdaptive } from '../schema/membership.ts';
import { type Count, rateOf, wilson } from '../stats/interval.ts';
import type { RunSummary, Tally } from '../stats/summary.ts';
import type { Trigger } from '../stats/triggers.ts';

/** Stands for a figure that is not known. */
export const NO_FIGURE = '–';

/** "9/10". */
export function formatCount({ passed, graded }: Count): string {
  return `${passed}/${graded}`;
}

/** "90% (60% to 98%)", with Wilson's interval. */
export function formatRate(count: Count): string {
  if (count.graded === 0) return 'not graded';
  return `${formatPercent(rateOf(count))} (${wilson(count).map(formatPercent).join(' to ')})`;
}

/** A score, or a mean of scores. Only a perfect one reads "100%". Empty where trials have one check, and so none. */
export function formatScore(score: number | undefined): string {
  return score === undefined ? '' : formatPercent(score < 1 ? Math.min(score, 0.99) : 1);
}

/** "1 outage, 2 skipped, 3 not run"; empty when every planned trial was graded. */
export function describeUngraded({ outages, skipped, missing, notApplicable = 0 }: Tally): string {
  return [
    outages > 0 && plural(outages, 'outage'),
    notApplicable > 0 && `${notApplicable} not applicable`,
    skipped > 0 && `${formatNumber(skipped)} skipped`,
    missing > 0 && `${formatNumber(missing)} not run`,
  ]
    .filter(Boolean)
    .join(', ');
}

/** What sets a run apart from an ordinary finished one: "interrupted", "shard 1/3", "regrade". */
export function listTraits(run: RunSummary): string[] {
  const { status, shard, derivedFrom, experiment, policy } = run;
  const ref = findAgainst(experiment?.arms);
  const arm = ref !== undefined || isAblation(run) ? undefined : findArm(run);
  // An experiment has a report of its own, which gives its answers.
  const answers = !experiment && policy?.verdicts ? `: ${clip(policy.verdicts.join(', '), 40)}` : '';
  return [
    status !== 'complete' && (status === 'running' ? 'unfinished' : status),
    shard && `shard ${shard.index}/${shard.count}`,
    derivedFrom && (derivedFrom.kind === 'merge' ? `merge of ${plural(derivedFrom.runs.length, 'shard')}` : 'regrade'),
    ref !== undefined && (experiment?.arm === 0 ? `base: ${ref}` : `against ${ref}`),
    arm && `arm: ${clip(arm.name, 40)}`,
    isAdaptive(run) && `${clip(policy?.kind.replaceAll('-', ' ') ?? '', 40)}${answers}`,
  ].filter((trait): trait is string => Boolean(trait));
}

export function labelCheck({ name, scored }: { name: string; scored?: boolean }): string {
  return scored === false ? `${name} (not scored)` : name;
}

/** "6 calls, 12,000 tokens, $0.04". */
export function describeJudging({ calls, tokens, cost }: NonNullable<Tally['judge']>): string {
  return [
    plural(calls, 'call'),
    tokens !== undefined && plural(tokens, 'token'),
    cost !== undefined && formatCost(cost),
  ]
    .filter(Boolean)
    .join(', ');
}

export function nameJudge({ host, model }: { host: string; model?: string }): string {
  return model ? `${model} on ${host}` : host;
}

export function describeInstead({ instead }: Trigger): string {
  return formatList(instead.map(({ skill, trials }) => `${skill} (${trials})`));
}
