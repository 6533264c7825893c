import { formatList } from '../../common/units.ts';
import { toSlug } from '../layout.ts';
import type { Draft } from './source.ts';

export interface Query {
  prompt: string;
  fires: boolean;
}

/** One file for the requests that should load the skills, and one for those that should not. Each has a sample. */
export function draftTriggers(name: string, skills: string[], queries: Query[]): Draft[] {
  const subject = skills.length > 1 ? `Each of ${formatList(skills)}` : `The skill ${skills[0]}`;
  return [true, false].flatMap((fires): Draft[] => {
    const cases = queries
      .filter((query) => query.fires === fires)
      .map(({ prompt }) => ({ name: toSlug(prompt) || 'query', prompt }));
    const draft: Draft = {
      name: `${name}-${fires ? 'fires' : 'quiet'}`,
      description: `${subject} ${fires ? 'loads' : 'does not load'} for this request.`,
      tags: [name, 'triggers'],
      task: { stopAtSkill: true },
      checks: skills.map((skill) => ({ type: 'skill-used', skill, ...(!fires && { negate: true }) })),
      cases,
      companions: {
        [`.samples/${fires ? 'pass' : 'fail'}-loads.steps.json`]: `[{ "skill": ${JSON.stringify(skills[0])} }]\n`,
        [`.samples/${fires ? 'fail' : 'pass'}-answers.steps.json`]: '[{ "answer": "Done." }]\n',
      },
    };
    return cases.length > 0 ? [draft] : [];
  });
}
