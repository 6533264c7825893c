import { z } from 'zod';
import type { CheckContext, Finding } from '../context.ts';
import { defineCheck } from '../definition.ts';
import { common, textSearch } from '../keys.ts';
import { describeMatches, describeSearch, searchText } from '../search.ts';
import { UncheckableWork } from '../unchecked.ts';

const schema = z.strictObject({ type: z.literal('answer-contains'), ...common, ...textSearch });

export const answerContains = defineCheck({
  schema,
  reads: 'answer',
  grade,
  describe: (check) => `the final answer ${describeSearch(check, !check.negate)}`,
  explain: (evidence, passed) => `the final answer ${evidence.cause ?? describeMatches(evidence, passed)}`,
  advice: 'Read the final answer to see whether the agent missed the point or put it in other words.',
});

async function grade(check: z.output<typeof schema>, context: CheckContext): Promise<Finding> {
  const { text, cut } = context.answer;
  const found = await searchText(check, text, context);
  // What was cut might have held the pattern.
  if (cut && !found.evidence.matchCount) throw new UncheckableWork('the final answer is too long to search in full');
  return found;
}
