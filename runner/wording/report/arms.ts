import { isAdaptive } from '../../schema/membership.ts';
import type { ArmsResult } from '../../stats/experiments/arms.ts';
import { describeArms } from '../arms.ts';
import type { NotedComparison } from '../notes.ts';
import { DESCRIPTIVE_NOTICE } from '../verdicts.ts';
import { type Block, dropEmptyBlocks, toBlock } from './blocks.ts';
import { type ArmRun, tabulateArms, tabulateScenarios } from './experiment-tables.ts';
import { describeUnfinished } from './headings.ts';
import { reportFailures } from './run.ts';

/** An experiment's answer, and a row for each arm. */
export function reportArms(experiment: ArmsResult<NotedComparison>, arms: ArmRun[]): Block[] {
  return [{ kind: 'answer', ...describeArms(experiment) }, toBlock(tabulateArms(experiment, arms))];
}

/** Of three or more arms: the counts, and why each arm's trials failed. `references` name their runs in a command. */
export function reportCandidates(arms: ArmRun[], references: string[] = []): Block[] {
  const { report, summary } = arms.at(-1) as ArmRun;
  const resume = summary.status === 'complete' ? references.at(-1) : undefined;
  const unfinished = arms.flatMap((arm) => describeUnfinished(arm.summary, report.stopReason, resume));
  return dropEmptyBlocks([
    toBlock(tabulateScenarios(arms)),
    {
      kind: 'lines',
      tone: 'yellow',
      lines: [...(isAdaptive(report) ? [DESCRIPTIVE_NOTICE] : []), ...new Set(unfinished)],
    },
    ...arms.flatMap((arm, index) => reportFailures(arm.report, 3, references[index], ` (${arm.name})`)),
  ]);
}
