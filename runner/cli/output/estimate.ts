import { formatCost, formatDuration, formatList, plural } from '../../common/units.ts';
import type { Estimate } from '../../experiment/estimate.ts';
import type { JudgeEstimate, JudgePreview } from '../../spending/judge-estimate.ts';
import { nameJudge } from '../../wording/run.ts';
import { print, printJson, styled } from '../terminal.ts';

export function describeEstimate({ estimate, judge }: { estimate?: Estimate; judge?: JudgeEstimate }): string[] {
  const judging = judge ? [describeJudge(judge)] : [];
  if (!estimate)
    return ['No estimate of cost or time: no earlier run has these scenarios on this host and model.', ...judging];
  const { costUsd, durationMs, trials, guessed } = estimate;
  const scope = judge ? ` ${judge.costUsd === undefined ? 'without' : 'with'} the judge` : '';
  const cost = costUsd === undefined ? 'cost unknown' : `about ${formatCost(costUsd)}${scope}`;
  const guess = guessed.length > 0 ? ` For ${formatList(guessed)}, it uses the average of the other scenarios.` : '';
  const source = trials > 0 ? `, about ${formatDuration(durationMs)}, from ${plural(trials, 'earlier trial')}` : '';
  return [`Estimate: ${cost}${source}.${guess}`, ...judging];
}

/** `--dry-run`, of a command that pays only for a judge. */
export function printJudgePreview(preview: JudgePreview, json?: boolean): number {
  const { judge, maxCostUsd } = preview;
  const cap = judge && maxCostUsd !== undefined ? ` · a cap of ${formatCost(maxCostUsd)}` : '';
  const cost = judge?.calls ? describeJudge(judge) : 'No judge would be asked, so it costs nothing.';
  if (json) printJson(preview);
  else print([styled('bold', 'Dry run'), ` · no sessions${cap}`], cost);
  return 0;
}

function describeJudge(judge: JudgeEstimate): string {
  const cost =
    judge.costUsd === undefined ? 'at a price that no earlier run shows' : `about ${formatCost(judge.costUsd)}`;
  return `The judge, ${nameJudge(judge)}: ${plural(judge.calls, 'call')} if its votes agree and none is cached, ${cost}.`;
}
