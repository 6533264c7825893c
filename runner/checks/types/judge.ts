import { z } from 'zod';
import { clip } from '../../common/text.ts';
import { defineCheck } from '../definition.ts';
import { exampleOf, listRoots } from '../globs.ts';
import { common, globs } from '../keys.ts';

const schema = z.strictObject({
  type: z.literal('judge'),
  ...common,
  criterion: z
    .string()
    .trim()
    .min(1)
    .describe('A sentence about the work that is true or false. The check passes if it is true'),
  on: z
    .array(z.enum(['answer', 'diff', 'transcript']))
    .optional()
    .describe('What the judge is shown; the answer and the diff by default'),
  paths: globs.optional().describe('Globs of files to show it as well'),
});

export type JudgeCheck = z.output<typeof schema>;

export const judge = defineCheck({
  schema,
  needs: (check) => ({
    read: listRoots(check.paths ?? []),
    outputs: (check.paths ?? []).map(exampleOf),
    said: listSources(check).filter((source) => source !== 'diff'),
  }),
  grade: (check, context) => context.judge(check),
  describe: ({ criterion }) => `"${clip(criterion, 160)}" is judged true`,
  explain({ criterion = '', votes = [] }, passed) {
    const agreeing = votes.filter(({ verdict }) => (verdict === 'pass') === passed);
    const split =
      agreeing.length < votes.length ? `, by ${agreeing.length} votes to ${votes.length - agreeing.length}` : '';
    return `the judge found "${clip(criterion, 120)}" ${passed}${split}: ${clip(agreeing[0]?.reason.replace(/\s+/g, ' ') ?? '', 240)}`;
  },
  advice: "Read the judge's reasons and what it quoted. If it misread the criterion, reword that and regrade.",
  findTypos: ({ on, paths }) => [
    [
      ['on'],
      on?.length === 0 && !paths
        ? {
            message: 'The judge would be shown nothing',
            next: 'Add "answer", "diff" or "transcript", or give "paths".',
          }
        : undefined,
    ],
  ],
});

export function listSources({ on = ['answer', 'diff'] }: JudgeCheck): NonNullable<JudgeCheck['on']> {
  return (['transcript', 'diff', 'answer'] as const).filter((source) => on.includes(source));
}
