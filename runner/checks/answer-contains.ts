import type { CheckOf } from '../schema/check.ts';
import type { CheckContext, Finding } from './context.ts';
import { searchText } from './search.ts';

export function checkAnswerContains(check: CheckOf<'answer-contains'>, context: CheckContext): Finding {
  const { text, cut } = context.answer;
  const found = searchText(check, text, context);
  // What was cut might have held the pattern.
  if (cut && !found.evidence.matchCount) {
    return { verdict: 'fail', evidence: { ...found.evidence, cause: 'is too long to search whole' } };
  }
  return found;
}
