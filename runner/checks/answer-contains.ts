import type { CheckOf } from '../schema/check.ts';
import type { CheckContext, Finding } from './context.ts';
import { searchText } from './search.ts';

export async function checkAnswerContains(check: CheckOf<'answer-contains'>, context: CheckContext): Promise<Finding> {
  const { text, cut } = context.answer;
  const found = await searchText(check, text, context);
  // What was cut might have held the pattern.
  if (cut && !found.evidence.matchCount) {
    return { verdict: 'fail', evidence: { ...found.evidence, cause: 'is too long to search whole' } };
  }
  return found;
}
