import { type Check, findDefinition } from '../checks/registry.ts';
import { grade } from '../grading/grade.ts';
import type { WorkTree } from '../grading/work.ts';
import type { CheckResult } from '../schema/check-result.ts';
import { listParts } from '../schema/stored-scenario.ts';
import type { Transcript } from '../schema/transcript.ts';
import type { Change } from '../schema/trial.ts';
import type { Bundle } from '../store/bundle.ts';
import type { PreparedScenario } from './prepare.ts';

/**
 * The checks that a session had failed for good before it was stopped, as by a `git push` that none may make. Only its calls are
 * graded, since the agent had not finished with its files or its answer.
 */
export async function listBroken(
  { scenario: { checks }, template: { baseline } }: PreparedScenario,
  { transcript, changes = [] }: { transcript?: Transcript; changes?: Change[] },
  bundle: Bundle,
): Promise<CheckResult[] | undefined> {
  const ofCalls = checks.filter((check) =>
    listParts(check).every((part) => findDefinition(part)?.reads === 'transcript'),
  );
  if (!transcript || ofCalls.length === 0) return undefined;
  // Of all this, such checks read only which files changed.
  const tree: WorkTree = {
    ...{ sandbox: '', parent: '', port: 0, task: {}, hidden: [], harness: new Map(), harnessMayLack: false },
    baseline,
    frozen: { tree: new Map(), changes, ignoredChanges: [] },
    diff: { content: Buffer.alloc(0), pairs: [] },
  };
  const start = { ...transcript, complete: false, isStart: transcript.complete };
  const work = { prompts: [], answer: { text: '', cut: true }, transcript: start, tree };
  const broken = (await grade(ofCalls, work, { bundle })).checks
    .filter(({ verdict, evidence }) => verdict === 'fail' && !evidence.uncheckable)
    .map((result) => ({ ...result, index: checks.indexOf(ofCalls[result.index] as Check) }));
  return broken.length > 0 ? broken : undefined;
}
