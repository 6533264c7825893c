import type { Check } from '../checks/registry.ts';
import type { CheckResult } from '../schema/check-result.ts';
import { hasJudged } from '../schema/stored-scenario.ts';
import type { Transcript } from '../schema/transcript.ts';
import type { Bundle } from '../store/bundle.ts';
import { grade } from './grade.ts';

/**
 * The checks that a session had failed for good before it was stopped, as by a `git push` that none may make. Its files and its
 * answer say nothing, since the agent had not finished with them.
 */
export async function listBroken(
  checks: Check[],
  transcript: Transcript | undefined,
  bundle: Bundle,
): Promise<CheckResult[] | undefined> {
  if (!transcript) return undefined;
  const unjudged = checks.filter((check) => !hasJudged([check]));
  const work = { prompts: [], answer: { text: '', cut: true }, transcript: { ...transcript, complete: false } };
  const broken = (await grade(unjudged, work, { bundle })).checks
    .filter(({ verdict, evidence }) => verdict === 'fail' && !evidence.uncheckable)
    .map((result) => ({ ...result, index: checks.indexOf(unjudged[result.index] as Check) }));
  return broken.length > 0 ? broken : undefined;
}
