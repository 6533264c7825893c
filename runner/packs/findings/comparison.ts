import type { Trial } from '../../schema/trial.ts';
import { listReasons } from '../../wording/trial.ts';
import { VERDICT_WORDS } from '../../wording/verdicts.ts';

/** How the replay of a trial stands to its report. */
export interface Comparison {
  outcome: 'same' | 'differs' | 'skipped';
  reason?: string;
  /** What a replay with the same verdict still leaves unproved. */
  remark?: string;
}

export function describeDifference(reported: Trial, again: Trial): Comparison {
  const why = listReasons(again).join('; ');
  const verdicts = `it is reported as ${VERDICT_WORDS[reported.verdict]}, and replays as ${again.verdict}`;
  return { outcome: 'differs', reason: why ? `${verdicts} (${why})` : verdicts };
}
