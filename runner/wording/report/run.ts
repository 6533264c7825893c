import { formatCommand, plural } from '../../common/units.ts';
import type { Report } from '../../schema/report.ts';
import type { AblationResult } from '../../stats/experiments/ablation.ts';
import type { RunSummary } from '../../stats/summary.ts';
import { describeAblation } from '../ablation.ts';
import { VERDICT_WORDS } from '../verdicts.ts';
import { type Block, dropEmptyBlocks, toBlock } from './blocks.ts';
import { tabulateSections } from './experiment-tables.ts';
import { describeUnfinished } from './headings.ts';
import { listFailures, listRunAdvice } from './reasons.ts';
import { tabulateChecks, tabulateRun, tabulateTriggers } from './run-tables.ts';

export interface RunOptions {
  /** How the user can name this run in another command. Without it, none is suggested. */
  reference?: string;
  /** Every reason, and always how to resume. `eval` and `merge` say that themselves of a run that was cut short. */
  full?: boolean;
  /** Whether a process is writing the run, if that is known. */
  isAlive?: boolean;
}

/** A run's tables, reasons and advice. */
export function reportRun(
  report: Report,
  summary: RunSummary,
  { reference, full = false, isAlive }: RunOptions = {},
): Block[] {
  const resume = full || summary.status === 'complete' ? reference : undefined;
  return dropEmptyBlocks([
    ...[tabulateRun(summary), tabulateChecks(summary), tabulateTriggers(summary)].map((table) => toBlock(table)),
    ...reportFailures(report, full ? Number.POSITIVE_INFINITY : 8, reference),
    { kind: 'lines', label: 'next', lines: listRunAdvice(report) },
    { kind: 'lines', tone: 'yellow', lines: describeUnfinished(summary, report.stopReason, resume, isAlive) },
  ]);
}

/** Why trials did not pass: a block for each scenario, with at most `most` reasons. */
export function reportFailures(report: Report, most: number, reference?: string, suffix = ''): Block[] {
  const command = reference === undefined ? '' : `: ${formatCommand(['trialbook', 'show', reference])}`;
  return listFailures(report, most).map(({ scenario, reasons, more }) => ({
    kind: 'lines',
    title: scenario + suffix,
    lines: [
      ...reasons.map(({ verdict, text, trials }) => `${VERDICT_WORDS[verdict]} in ${trials}: ${text}`),
      ...(more > 0 ? [`and ${plural(more, 'more reason')}${command}`] : []),
    ],
  }));
}

export function reportAblation(result: AblationResult): Block[] {
  return [{ kind: 'answer', ...describeAblation(result) }, toBlock(tabulateSections(result))];
}
