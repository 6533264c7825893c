import { z } from 'zod';
import { sandboxPathSchema } from '../common/path-schema.ts';
import { exampleSchema, ruleSourceSchema } from '../schema/rule.ts';

// The keys that several types of check have. `registry.ts` adds `when`, which may be a check of any type.

export const common = {
  name: z
    .string()
    .min(1)
    .optional()
    .describe('What reports call this check. Checks with the same name are also counted together'),
  scored: z.boolean().optional().describe('If false, its pass rate is shown, but it cannot fail a trial'),
  weight: z.number().positive().max(1000).optional().describe("Its share of the trial's score. The default is 1"),
  source: ruleSourceSchema.optional().describe('The words in the instructions that it tests'),
  examples: z.array(exampleSchema).max(100).optional().describe('Small cases, which verify grades with no fixture'),
};
export const globs = z.array(sandboxPathSchema).min(1);
export const flags = z
  .string()
  .regex(/^[gimsu]*$/, 'The flags are i, m, s and u, as in "im"')
  .optional()
  .describe('Flags of the regular expression, one by one: i, m, s, u');
export const path = sandboxPathSchema.describe('A path from the root of the sandbox');
export const negate = z.boolean().default(false).describe('Pass when it is not found');

export const textSearch = {
  pattern: z.string().min(1).describe('Text to find, or a JavaScript regular expression if "regex" is true'),
  regex: z.boolean().default(false),
  ignoreCase: z.boolean().default(false),
  multiline: z.boolean().default(false).describe('In a regex, ^ and $ match at each line, and . matches a line break'),
  flags,
  negate,
};
