import { z } from 'zod';
import { findPatternTypo, type Typo } from '../common/pattern.ts';
import { findPathTypo, reportTypo } from '../document/typos.ts';
import type { CheckResult, ConditionResult } from '../schema/check-result.ts';
import { isScored } from '../schema/check-result.ts';
import type { FileContent } from '../schema/files.ts';
import { listParts, type StoredCheck } from '../schema/stored-scenario.ts';
import type { CheckContext, Finding } from './context.ts';
import type { CheckDefinition, Needs, SessionPart } from './definition.ts';
import { listGlobs } from './globs.ts';
import { listSessionPartsInScript } from './programs.ts';
import { findFlagTypo } from './search.ts';
import { answerContains } from './types/answer-contains.ts';
import { command } from './types/command.ts';
import { diffAllowlist } from './types/diff-allowlist.ts';
import { diffContains } from './types/diff-contains.ts';
import { diffSize } from './types/diff-size.ts';
import { fileContains } from './types/file-contains.ts';
import { fileAbsent, fileExists } from './types/file-exists.ts';
import { fileUnchanged } from './types/file-unchanged.ts';
import { jsonValue } from './types/json-value.ts';
import { judge } from './types/judge.ts';
import { skillUsed } from './types/skill-used.ts';
import { tests } from './types/tests.ts';
import { toolUsed } from './types/tool-used.ts';
import { gradeUnchecked } from './unchecked.ts';

const CHECKS = [
  command,
  tests,
  fileExists,
  fileAbsent,
  fileContains,
  fileUnchanged,
  diffAllowlist,
  diffContains,
  diffSize,
  jsonValue,
  answerContains,
  toolUsed,
  skillUsed,
  judge,
] as const;

type CheckSchema = (typeof CHECKS)[number]['schema'];

export type Check = z.output<CheckSchema> & { when?: Check };

type WrittenCheck = z.input<CheckSchema> & { when?: WrittenCheck };

declare module '../schema/stored-scenario.ts' {
  interface KnownChecks {
    any: Check;
  }
}

const BY_TYPE = new Map<string, CheckDefinition>(
  CHECKS.map((definition) => [definition.schema.shape.type.value, definition]),
);

const when = z
  .lazy(() => checkSchema)
  .optional()
  .describe('Another check. Unless that passes, this one is not applicable and decides nothing');

/** A check as people write it. */
export const checkSchema: z.ZodType<Check, WrittenCheck> = z
  .discriminatedUnion(
    'type',
    CHECKS.map(({ schema }): unknown => (schema as z.ZodObject).extend({ when })) as [CheckSchema, ...CheckSchema[]],
  )
  .superRefine((check, context) => {
    reportTypo(context, ['when'], findConditionTypo(check as Check));
    if ('path' in check && check.path) reportTypo(context, ['path'], findPathTypo(check.path));
    for (const [keys, glob] of listGlobs(check)) reportTypo(context, keys, findPathTypo(glob));
    if ('pattern' in check) reportTypo(context, ['flags'], findFlagTypo(check));
    if ('pattern' in check) reportTypo(context, ['pattern'], findPatternTypo(check.pattern, check.regex));
    for (const [keys, typo] of findDefinition(check)?.findTypos?.(check) ?? []) reportTypo(context, keys, typo);
  })
  .meta({ id: 'check' });

function findConditionTypo({ when }: { when?: Check }): Typo | undefined {
  const key = (['scored', 'weight', 'source', 'examples'] as const).find((name) => when?.[name] !== undefined);
  return (
    key && { message: `"${key}" has no meaning in a condition`, next: 'Move it to the check that has the "when".' }
  );
}

/** Undefined for a type that a later release stored. */
export function findDefinition({ type }: { type: string }): CheckDefinition | undefined {
  return BY_TYPE.get(type);
}

/** The part of a stored check that this release understands. Undefined when it understands none. */
export function readCheck(stored: StoredCheck): Check | undefined {
  const schema = findDefinition(stored)?.schema;
  const known = Object.entries(stored).filter(([key]) => schema && Object.hasOwn(schema.shape, key));
  return schema?.safeParse(Object.fromEntries(known)).data as Check | undefined;
}

/** Of the check alone. Its conditions have needs of their own. */
export function listNeeds(check: Check): Needs {
  return findDefinition(check)?.needs?.(check) ?? {};
}

/** What a check reads of the session, besides the files. A program's script may be one of the hidden files. */
export function listSessionParts(check: Check, hidden: readonly FileContent[] = []): SessionPart[] {
  const { said = [], command } = listNeeds(check);
  return [findDefinition(check)?.reads ?? [], said, listSessionPartsInScript(command ?? [], hidden)].flat();
}

/** Whatever goes wrong in a check, the session is paid for, so it ends in a result that can be regraded. */
export async function gradeCheck(check: Check, index: number, context: CheckContext): Promise<CheckResult> {
  const conditions: ConditionResult[] = [];
  const finish = (finding: Finding): CheckResult => ({
    index,
    type: check.type,
    ...(!isScored(check) && { scored: false }),
    ...finding,
    ...(conditions.length > 0 && { conditions }),
    definition: dropExamples(check),
  });
  for (const condition of listParts(check).slice(0, -1)) {
    const finding = await gradePart(condition, context);
    conditions.push({ type: condition.type, ...finding });
    if (finding.verdict !== 'pass') return finish(followCondition(finding));
  }
  return finish(await gradePart(check, context));
}

async function gradePart(check: Check, context: CheckContext): Promise<Finding> {
  try {
    return await (findDefinition(check) as CheckDefinition).grade(check, context);
  } catch (thrown) {
    return gradeUnchecked(thrown);
  }
}

/** A condition that could not be decided is no way out of a rule: the check ends as the condition did. */
function followCondition({ verdict, evidence }: Finding): Finding {
  if (verdict !== 'error' && !evidence.uncheckable) return { verdict: 'not-applicable', evidence: {} };
  const { cause, uncheckable, lacks, unjudged, missingProgram } = evidence;
  return { verdict, evidence: { cause, uncheckable, lacks, unjudged, missingProgram } };
}

/** Examples test the check itself, and a run has no use for them. */
export function dropExamples({ examples: _examples, ...check }: Check): Check {
  return check;
}
