import type { CheckOf } from '../schema/check.ts';
import { decodeText } from '../schema/text.ts';
import type { CheckContext, Finding } from './context.ts';
import { readChecked } from './look.ts';
import { searchText } from './search.ts';

/** A missing file fails a negated check too: missing evidence never passes. */
export async function checkFileContains(check: CheckOf<'file-contains'>, context: CheckContext): Promise<Finding> {
  const { content, evidence } = readChecked(check.path, context);
  if (!content) return { verdict: 'fail', evidence: { ...evidence, pattern: check.pattern } };
  const found = await searchText(check, decodeText(content, { keepLineEnds: true }), context);
  return { verdict: found.verdict, evidence: { ...evidence, ...found.evidence } };
}
