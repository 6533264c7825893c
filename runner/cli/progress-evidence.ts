import { clip } from '../common/text.ts';
import { formatNumber } from '../common/units.ts';
import type { Standing } from '../experiment/policies/policy.ts';
import type { Plan } from '../schema/plan.ts';
import { nameSection } from '../wording/ablation.ts';
import type { Line, Style } from './terminal.ts';
import { formatTable, styled } from './terminal.ts';

const BAR_WIDTH = 20;
const MOST_SHOWN = 5;
const STYLES: Record<string, Style> = { regressed: 'red', harmful: 'red' };

/** A bar for each of the questions that are nearest to an answer. Evidence multiplies, so the scale is logarithmic. */
export function formatEvidence({ experiment }: Plan, standings: Standing[]): Line[] {
  const share = ({ evidence, threshold }: Standing): number =>
    Math.max(0, Math.min(1, Math.log(evidence) / Math.log(threshold)));
  const rows = standings
    .toSorted((a, b) => share(b) - share(a))
    .slice(0, MOST_SHOWN)
    .map((standing): Line[] => {
      const { index, verdict, evidence, threshold, isReached } = standing;
      const section = experiment?.sections?.[index];
      const filled = Math.floor(share(standing) * BAR_WIDTH);
      return [
        clip(section ? nameSection(section) : (experiment?.arms[index]?.name ?? ''), 32),
        [styled(STYLES[verdict] ?? 'green', '█'.repeat(filled)), styled('dim', '░'.repeat(BAR_WIDTH - filled))],
        `${verdict.replace('-', ' ')}${isReached ? '' : '?'}`,
        styled('dim', evidence >= threshold ? '' : `${evidence.toFixed(1)} of ${formatNumber(threshold)}`),
      ];
    });
  return formatTable(rows);
}
