import { messageOf } from '../common/diagnostic.ts';
import type { Transcript } from '../schema/transcript.ts';
import type { Finding } from './context.ts';

/** The agent's own work keeps a check from deciding. That fails the check, since an error would leave the pass rate. */
export class UncheckableWork extends Error {}

/** The work has no part of the kind that a check reads. */
export class LackingWork extends Error {
  readonly part: string;

  constructor(part: string) {
    super(`the work has no ${part} to read`);
    this.part = part;
  }
}

/** The finding of a check that could not decide. */
export function gradeUnchecked(thrown: unknown, evidence: Finding['evidence'] = {}): Finding {
  const cause = messageOf(thrown);
  if (thrown instanceof LackingWork) return { verdict: 'error', evidence: { ...evidence, cause, lacks: thrown.part } };
  return thrown instanceof UncheckableWork
    ? { verdict: 'fail', evidence: { ...evidence, cause, uncheckable: true } }
    : { verdict: 'error', evidence: { ...evidence, cause } };
}

/** Why a transcript lacks what a check needs. In a complete one, that is the end of a call that was too long. */
export function explainMissing(transcript: Transcript | undefined): Error {
  if (!transcript) return new Error('this host gives no transcript');
  return transcript.complete || transcript.events.some((event) => 'overflow' in event)
    ? new UncheckableWork('the agent did more than a transcript can record')
    : new Error('part of the transcript is missing');
}
