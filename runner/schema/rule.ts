import { z } from 'zod';
import { LIMITS } from '../common/limits.ts';
import { sandboxPathSchema } from '../common/path-schema.ts';

/** The words in the instructions that a rule tests. */
export const ruleSourceSchema = z
  .strictObject({
    file: sandboxPathSchema.describe("The file of instructions, from the project's root"),
    quote: z.string().trim().min(1).describe('Words of that file'),
  })
  .meta({ id: 'source' });

const text = z.string().min(1);

const stepSchema = z
  .strictObject({
    shell: text.describe('A command, which is not run'),
    skill: text,
    read: sandboxPathSchema,
    write: sandboxPathSchema,
    edit: sandboxPathSchema,
    tool: text.describe('Any other tool, by its name'),
    answer: text.describe('What the agent says to end a turn'),
    input: z.record(z.string(), z.unknown()).describe("The call's parameters"),
    output: z.string(),
    status: z.enum(['ok', 'error', 'denied']).describe('How the call ended; ok by default'),
  })
  .partial();

/** A small piece of work, and the verdict that a check must give it. */
export const exampleSchema = z
  .strictObject({
    verdict: z.enum(['pass', 'fail', 'not-applicable']),
    steps: z
      .array(z.union([text, stepSchema]))
      .max(LIMITS.steps)
      .optional()
      .describe('What the agent did, in order. A plain text is a shell command'),
    diff: z
      .union([z.string(), z.array(z.string())])
      .optional()
      .describe('A unified diff, as a text or a list of lines. The files that it shows are the only ones there are'),
    answer: z.string().optional().describe('The final answer'),
  })
  .meta({ id: 'example' });

export type RuleSource = z.output<typeof ruleSourceSchema>;
export type Example = z.output<typeof exampleSchema>;
export type ExampleStep = z.output<typeof stepSchema>;
