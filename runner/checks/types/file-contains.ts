import { z } from 'zod';
import { decodeText } from '../../common/text.ts';
import type { CheckContext, Finding } from '../context.ts';
import { defineCheck } from '../definition.ts';
import { name, path, textSearch } from '../keys.ts';
import { readChecked } from '../look.ts';
import { describeMatches, describeSearch, searchText } from '../search.ts';

const schema = z.strictObject({ type: z.literal('file-contains'), name, path, ...textSearch });

export const fileContains = defineCheck({
  schema,
  needs: (check) => ({ read: [check.path], outputs: [check.path] }),
  grade,
  describe: (check) => `${check.path} ${describeSearch(check, !check.negate)}`,
  explain: (evidence, passed) => `${evidence.path} ${describeMatches(evidence, passed)}`,
  advice: 'Read the file to see whether the agent missed the point or put it in other words.',
});

/** A missing file fails a negated check too: missing evidence never passes. */
async function grade(check: z.output<typeof schema>, context: CheckContext): Promise<Finding> {
  const { content, evidence } = readChecked(check.path, context);
  if (!content) return { verdict: 'fail', evidence: { ...evidence, pattern: check.pattern } };
  const found = await searchText(check, decodeText(content, { keepLineEnds: true }), context);
  return { verdict: found.verdict, evidence: { ...evidence, ...found.evidence } };
}
