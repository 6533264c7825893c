import { clip } from '../common/text.ts';
import { formatCost, formatList, formatNumber, formatPercent, plural, signOf } from '../common/units.ts';
import type { Section } from '../schema/experiment.ts';
import type { AblationResult, Effect, SectionResult } from '../stats/experiments/ablation.ts';
import { sum } from '../stats/interval.ts';
import type { SectionVerdict } from '../stats/sequential/section-evidence.ts';
import { formatChange } from './answer.ts';
import type { ExperimentText } from './arms.ts';
import { describeStop } from './arms.ts';
import { nameRule } from './cause.ts';
import { formatCount } from './run.ts';

export const SECTION_WORDS: Record<SectionVerdict, string> = {
  needed: 'needed',
  harmful: 'harmful',
  mixed: 'helps and harms',
  'not-shown': 'not shown',
};

const NOT_SHOWN_CAVEAT =
  '"Not shown" means that these scenarios showed no effect. It does not mean that the section is safe to delete.';

/** An open section is a lead once its evidence is this far up to the threshold, on the scale of logarithms. */
const LEAD_SHARE = 0.4;

export function describeAblation(result: AblationResult): ExperimentText {
  const { sections, sessions, stoppedBecause, untested, neverPassed } = result;
  const pick = (verdict: SectionVerdict): SectionResult[] => sections.filter((section) => section.verdict === verdict);
  const idle = pick('not-shown');
  const verbs = {
    needed: ['is needed', 'are needed'],
    harmful: ['is harmful', 'are harmful'],
    mixed: ['both helps and harms', 'both help and harm'],
  };
  const found = formatList(
    (['needed', 'harmful', 'mixed'] as const)
      .filter((verdict) => pick(verdict).length > 0)
      .map((verdict, at) => {
        const { length } = pick(verdict);
        return `${length} ${at === 0 ? `of ${plural(sections.length, 'section')} ` : ''}${verbs[verdict][Number(length > 1)]}`;
      }),
  );
  const share = formatPercent(countTokensOf(idle) / Math.max(1, countTokensOf(sections)));
  const rest =
    idle.length > 0
      ? `; the other ${idle.length > 1 ? `${idle.length} ` : ''}(${share} of the text) showed no effect`
      : '';
  const answer =
    idle.length < sections.length
      ? `${found}${rest}`
      : `No section showed an effect (${formatNumber(sections.length)} tested)`;
  return {
    headline: `${answer}${nameRule(result.rule ?? null)}${stoppedBecause === 'settled' ? '' : ' so far'}, after ${plural(sessions, 'session')}`,
    details: [
      ...describeStop(stoppedBecause),
      ...(stoppedBecause === 'settled' ? [] : describeLeads(result)),
      untested.length > 0 && `No pair of ${formatList(untested)} was graded${nameRule(result.rule ?? null)}.`,
      neverPassed.length > 0 &&
        `No trial of ${formatList(neverPassed)} passed${nameRule(result.rule ?? null)}, with any of the sections.`,
      idle.length > 0 && NOT_SHOWN_CAVEAT,
    ].filter((detail): detail is string => Boolean(detail)),
  };
}

/** Whether a trimmed harness keeps it. One that helps anywhere is not deleted unread. */
export function isKept({ verdict }: SectionResult): boolean {
  return verdict === 'needed' || verdict === 'mixed';
}

export function countTokensOf(sections: Pick<Section, 'tokens'>[]): number {
  return sum(sections.map(({ tokens }) => tokens));
}

/** "CLAUDE.md#Testing", or the file alone for a skill or a rule. */
export function nameSection({ file, heading, kind }: Section): string {
  return kind === 'text' ? `${file}#${heading}` : file;
}

/** The trial's own effect where a scenario has one, and otherwise those of its checks. */
export function listMainEffects({ effects }: SectionResult): Effect[] {
  return effects.filter(
    ({ scenario, check }) =>
      check === undefined || !effects.some((other) => other.scenario === scenario && other.check === undefined),
  );
}

/** "runs-tests: 12/12 with it, 1/12 without". */
export function describeEffect(effect: Effect): string {
  const place = effect.check === undefined ? effect.scenario : `${effect.scenario}, "${clip(effect.check, 60)}"`;
  return `${place}: ${formatCount(effect.with)} with it, ${formatCount(effect.without)} without`;
}

/** "+120 (+80 to +160)". */
export function formatTokenChange({ tokenChange }: SectionResult): string {
  return formatChange(tokenChange, (tokens) => `${signOf(Math.round(tokens))}${formatNumber(Math.abs(tokens))}`);
}

/** The fewest sessions that could name a section: each pair at best nearly doubles its evidence. */
function countLeastSessions(threshold: number, evidence = 1): number {
  return 2 * Math.ceil(Math.log2((2 * threshold) / evidence));
}

/** What an ablation usually takes to settle, from the simulations of docs/statistics.md. */
export function estimateSessions(sections: number, scenarios: number): number {
  return 45 * scenarios + 3 * countLeastSessions(40 * sections);
}

function describeLeads({ sections, threshold, sessions, meanCost, scenarios }: AblationResult): string[] {
  const strength = ({ evidence }: SectionResult): number => Math.max(evidence.needed, evidence.harmful);
  const leads = sections
    .filter((section) => section.verdict === 'not-shown' && strength(section) >= threshold ** LEAD_SHARE)
    .sort((a, b) => strength(b) - strength(a));
  const more = Math.max(estimateSessions(sections.length, scenarios) - sessions, 2 * countLeastSessions(threshold));
  return [
    ...(leads.length > 0
      ? [`${formatList(leads.map(nameSection))} may matter, but there is not enough evidence yet.`]
      : []),
    `Finishing may take about ${plural(more, 'more session')}${meanCost ? ` (about ${formatCost(more * meanCost)})` : ''}.`,
  ];
}
