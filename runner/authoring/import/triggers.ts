import { toSlug } from '../layout.ts';
import type { Draft } from './source.ts';
export interface Query {
  prompt: string;
  fires: boolean;
}

/** One file for the requests that should load the skill, and one for those that should not. Each has a sample. */
export function draftTriggers(name: string, skill: string, queries: Query[]): Draft[] {
  return [true, false].flatMap((fires): Draft[] => {
    const cases = queries
      .filter((query) => query.fires === fires)
      .map(({ prompt }) => ({ name: toSlug(prompt) || 'query', prompt }));
    const draft: Draft = {
      name: `${name}-${fires ? 'fires' : 'quiet'}`,
      description: `The skill ${skill} ${fires ? 'loads' : 'does not load'} for this request.`,
      tags: [name, 'triggers'],
      task: { stopAtSkill: true },
      checks: [{ type: 'skill-used', skill, ...(!fires && { negate: true }) }],
      cases,
      companions: {
        [`.samples/${fires ? 'pass' : 'fail'}-loads.steps.json`]: `[{ "skill": ${JSON.stringify(skill)} }]\n`,
        [`.samples/${fires ? 'fail' : 'pass'}-answers.steps.json`]: '[{ "answer": "Done." }]\n',
      },
    };
    return cases.length > 0 ? [draft] : [];
  });
}
