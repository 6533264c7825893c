import { z } from 'zod';
import { compareText } from '../../common/text.ts';
import { findSkills, plainPaths } from '../../schema/transcript.ts';
import { describeUse } from '../calls/describe.ts';
import { findUnknownName } from '../calls/names.ts';
import type { CheckContext, Finding } from '../context.ts';
import { LISTED, passIf } from '../context.ts';
import { defineCheck } from '../definition.ts';
import { common, negate } from '../keys.ts';
import { explainMissing, gradeUnchecked } from '../unchecked.ts';

const schema = z.strictObject({ type: z.literal('skill-used'), ...common, skill: z.string().min(1), negate });

export const skillUsed = defineCheck({
  schema,
  reads: 'transcript',
  grade,
  describe: (check) => `the ${check.skill} skill is ${check.negate ? 'never ' : ''}used`,
  explain: (evidence, passed) => describeUse(`the ${evidence.skill} skill`, evidence, passed),
  advice: "Read the transcript, and check that the skill's name and description say when to use it.",
  findMistakes({ skill, negate }, { files }) {
    const known = files.filter((path) => path.endsWith('/SKILL.md')).map((path) => path.split('/').at(-2) ?? '');
    const mistake = findUnknownName('skill', skill.replace(/^.+:/, ''), known, negate);
    return mistake ? [{ ...mistake, keys: ['skill'] }] : [];
  },
});

/** A skill counts only when it loaded. For a negated check, trying is enough: a denied call is not the instructions' doing. */
function grade({ skill, negate }: z.output<typeof schema>, { transcript, harness, scrub }: CheckContext): Finding {
  const events: number[] = [];
  const denied: number[] = [];
  const used = new Set<string>();
  for (const [position, event] of transcript?.events.entries() ?? []) {
    if (event.type !== 'tool') continue;
    const { names, isLoaded } = findSkills(event, (path) => harness.has(plainPaths(scrub(path))));
    // A plugin's skill is called plugin:skill.
    const wanted = names.some((name) => name === skill || name.endsWith(`:${skill}`) || skill.endsWith(`:${name}`));
    if (wanted && event.status === 'denied') denied.push(position);
    if (!isLoaded && !negate) continue;
    for (const name of names) used.add(name);
    if (wanted) events.push(position);
  }
  if (events.length === 0 && !transcript?.complete) return gradeUnchecked(explainMissing(transcript), { skill });
  return {
    verdict: passIf(events.length > 0 !== negate),
    evidence: {
      skill,
      ...(negate && { negate }),
      events,
      ...(denied.length > 0 && { denied }),
      used: [...used].sort(compareText).slice(0, LISTED),
    },
  };
}
