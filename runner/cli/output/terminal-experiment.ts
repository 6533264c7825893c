import { formatCommand } from '../../common/units.ts';
import { isAdaptive } from '../../schema/membership.ts';
import { DESCRIPTIVE_NOTICE, SCRIPTED_NOTICE } from '../../schema/verdict-words.ts';
import type { ExperimentText } from '../../wording/arms.ts';
import type { Line } from '../terminal.ts';
import { formatTable, styled } from '../terminal.ts';
import { tabulateScenarios } from './experiment-tables.ts';
import { describeUnfinished } from './headings.ts';
import type { ArmOutcome } from './outcome.ts';
import { drawTable, formatFailures } from './terminal-run.ts';

export function formatAnswer({ headline, details }: ExperimentText): Line[] {
  return [styled('bold', headline), ...details.map((detail) => `  ${detail}`)];
}

/** Of three or more arms: the counts, why each arm's trials failed, and the commands that say more. */
export function formatCandidates(arms: ArmOutcome[], references: string[]): Line[][] {
  const { report, summary } = arms.at(-1) as ArmOutcome;
  const notices = [
    arms.some((arm) => arm.summary.scripted) && SCRIPTED_NOTICE,
    isAdaptive(report) && DESCRIPTIVE_NOTICE,
  ];
  const resume = summary.status === 'complete' ? references.at(-1) : undefined;
  const unfinished = arms.flatMap((arm) => describeUnfinished(arm.summary, report.stopReason, resume));
  return [
    drawTable(tabulateScenarios(arms)),
    [...notices, ...new Set(unfinished)].flatMap((notice) => (notice ? styled('yellow', notice) : [])),
    ...arms.flatMap((arm, index) => formatFailures(arm.report, 3, references[index] ?? '', ` (${arm.name})`)),
    formatTable(
      arms
        .slice(1)
        .map(({ name }, at) => [
          styled('dim', `more on ${name}`),
          formatCommand(['trialbook', 'compare', references[0] ?? '', references[at + 1] ?? '']),
        ]),
    ),
  ];
}
