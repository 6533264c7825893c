import { describeCheck, describeResult } from '../checks/describe.ts';
import type { Check } from '../checks/registry.ts';
import { type Diagnostic, error, type Place, warning } from '../common/diagnostic.ts';
import { grade } from '../grading/grade.ts';
import type { PlacedCheck } from '../project/placed-checks.ts';
import { removeFolder } from '../sandbox/remove.ts';
import type { CheckResult } from '../schema/check-result.ts';
import type { Example } from '../schema/rule.ts';
import { Bundle } from '../store/bundle.ts';
import type { RunContext } from '../trial/context.ts';
import { BadExample, createExampleWork } from './example-work.ts';

/** How a check judged its own examples. */
export interface RuleVerification {
  name: string;
  /** `verdict` is `unknown` where it needs a judge that was not asked. */
  examples: { expected: Example['verdict']; verdict: CheckResult['verdict'] | 'unknown'; reason: string }[];
  findings: Diagnostic[];
}

const WORDS = { pass: 'pass', fail: 'fail', 'not-applicable': 'not apply' };

export async function verifyExamples(context: RunContext, { check, locate }: PlacedCheck): Promise<RuleVerification> {
  const { examples = [] } = check;
  const verified: RuleVerification = { name: describeCheck(check), examples: [], findings: [] };
  for (const [index, example] of examples.entries()) {
    context.signal.throwIfAborted();
    const result = await gradeExample(context, check, example);
    verified.examples.push({ expected: example.verdict, ...result });
    const subject = `Example ${index + 1} of "${verified.name}"`;
    verified.findings.push(...checkExample(subject, example, result, locate(['examples', index])));
  }
  const lacking = (['pass', 'fail'] as const).find((verdict) => !examples.some((one) => one.verdict === verdict));
  if (lacking) {
    const message = `"${verified.name}" has no example that should ${lacking}, so nothing shows that it can`;
    verified.findings.push(warning('no-example', message, { at: locate(['examples']), next: 'Add one.' }));
  }
  return verified;
}

type Result = Omit<RuleVerification['examples'][number], 'expected'>;

async function gradeExample(context: RunContext, check: Check, example: Example): Promise<Result> {
  const run = async (given: Example): Promise<CheckResult> => {
    const parent = context.workspace.createFolder();
    try {
      const work = await createExampleWork(context.workspace, parent, given);
      const bundle = new Bundle('example', context.createRedactor(work.tree?.sandbox));
      const { checks } = await grade([check], work, { bundle, judge: context.judge, place: context });
      return bundle.redactor.record(checks[0] as CheckResult);
    } finally {
      await removeFolder(parent);
    }
  };
  try {
    // Steps alone say which files were edited. Only a check that reads files takes no diff to mean no files.
    const first = await run(example);
    if (first.evidence.lacks && example.steps?.some((step) => typeof step !== 'string' && (step.write ?? step.edit)))
      throw new BadExample('the check reads files, so the example needs a "diff" for those that its steps change');
    const result = first.evidence.lacks ? await run({ ...example, diff: '' }) : first;
    const wasNotAsked = ['absent', 'refused'].includes(result.evidence.unjudged ?? '');
    return { verdict: wasNotAsked ? 'unknown' : result.verdict, reason: describeResult(result) };
  } catch (thrown) {
    if (thrown instanceof BadExample) return { verdict: 'error', reason: thrown.message };
    throw thrown;
  }
}

function checkExample(subject: string, example: Example, { verdict, reason }: Result, at: Place): Diagnostic[] {
  if (verdict === example.verdict || verdict === 'unknown') return [];
  if (verdict === 'error')
    return [
      error('bad-example', `${subject} cannot be graded: ${reason}`, { at, next: 'Fix the example or the check.' }),
    ];
  const got = { pass: 'passes: ', fail: 'fails: ', 'not-applicable': '' }[verdict];
  const message = `${subject} should ${WORDS[example.verdict]}, but ${got}${reason}`;
  return [error('example-misjudged', message, { at, next: 'Fix the check, or the example if it is wrong.' })];
}
