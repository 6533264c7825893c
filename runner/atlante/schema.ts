import { z } from 'zod';
import { safePathSchema } from '../common/path-schema.ts';
import { programTextSchema, timeoutSchema } from '../schema/command.ts';
import { NATIVE_HOSTS } from './hosts.ts';

export const ATLANTE_SCHEMAS = [
  'https://atlante.sh/schema/v0.1/schema.json',
  'https://atlante.sh/schema/v0.2/schema.json',
] as const;

const text = z.string().min(1);
const isDistinct = (items: string[]): boolean => new Set(items).size === items.length;

export const includeSchema = z
  .array(programTextSchema)
  .min(1)
  .refine(isDistinct, 'Name each pack once')
  .describe('Packs whose suites run too: package names, or folders such as ./packs/review');

export const budgetSchema = z.strictObject({
  trials: z.int().min(1).max(50).optional().describe('Trials of each scenario; 3 by default'),
  timeoutMs: timeoutSchema.optional().describe("The host's time for one trial; 600000 by default"),
  maxSessions: z.int().min(1).optional().describe('Host sessions in the whole run; 15 by default'),
  maxTokens: z
    .int()
    .min(1)
    .optional()
    .describe('Tokens for one trial, cache reads included. The default is 400000 without them'),
});

/** `eval` in the root preset of a pack. */
export const packEvalSchema = z.strictObject({
  scenarios: text,
  host: z.enum(NATIVE_HOSTS).optional(),
  fixtures: safePathSchema.optional(),
  report: safePathSchema.optional(),
  source: safePathSchema.optional(),
});

export const valuesSchema = z.record(
  z
    .string()
    .regex(/^[A-Za-z_$][\w$-]*$/, 'The name of a value has letters, digits, _, $ and -, and starts with no digit'),
  z.string(),
);

const bindingsSchema = z.record(z.string(), z.union([text, z.looseObject({})]));
const outputSchema = z.strictObject({ outDir: safePathSchema.optional() });

/** `atlante.jsonc` or a preset, without its nulls. `eval` takes the keys of a project and of a pack alike. */
export const atlanteSchema = z.strictObject({
  $schema: z.string().optional(),
  extends: z.union([text, z.array(text).min(1)]).optional(),
  hosts: z.array(z.enum(NATIVE_HOSTS)).min(1).refine(isDistinct, 'Name each host once').optional(),
  values: valuesSchema.optional(),
  options: z.strictObject({ agents: outputSchema.optional(), skills: outputSchema.optional() }).optional(),
  agents: bindingsSchema.optional(),
  skills: bindingsSchema.optional(),
  eval: packEvalSchema
    .partial()
    .extend({ include: includeSchema.optional(), model: programTextSchema.optional(), budget: budgetSchema.optional() })
    .optional(),
});

export type PackEval = z.output<typeof packEvalSchema>;
