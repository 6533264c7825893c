import { z } from 'zod';
import { checkSchema } from '../checks/registry.ts';
import { reportTypo } from '../document/typos.ts';
import { isScored } from '../schema/check-result.ts';
import { timeoutSchema } from '../schema/command.ts';
import { maxTurnsSchema, scenarioNameSchema, taskSchema } from '../schema/scenario.ts';

export const scenarioSchema = z.strictObject({
  $schema: z.string().min(1).optional(),
  version: z.literal('0.1'),
  name: scenarioNameSchema,
  description: z.string().min(1).optional(),
  tags: z.array(z.string().trim().min(1)).optional().describe('Words for --tag to select it by'),
  minPassRate: z.number().min(0).max(1).optional().describe('The share of its trials that must pass, from 0 to 1'),
  task: taskSchema,
  budget: z.strictObject({ timeoutMs: timeoutSchema.optional(), maxTurns: maxTurnsSchema }).optional(),
  checks: z
    .array(checkSchema)
    .min(1)
    .superRefine((checks, context) => {
      if (checks.length === 0 || checks.some(isScored)) return;
      reportTypo(context, [], {
        message: 'No check is scored, so every trial would pass',
        next: 'Remove "scored": false from one.',
      });
    }),
});

const { description, tags } = scenarioSchema.shape;
const checks = z.array(checkSchema).optional();

/** A file of several scenarios that differ in their prompts. */
export const casesSchema = scenarioSchema.extend({
  task: taskSchema.omit({ prompt: true }).optional(),
  checks: checks.describe('The checks of every case'),
  cases: z
    .array(
      z.strictObject({
        name: scenarioNameSchema.describe("Its scenario is named <the file's name>-<this name>"),
        description,
        tags,
        fixture: taskSchema.shape.fixture.describe("In place of the file's task.fixture"),
        prompt: taskSchema.shape.prompt,
        checks: checks.describe("Checks besides the file's"),
      }),
    )
    .min(1)
    .describe('Each is a scenario with the settings of this file'),
});

export type ScenarioDocument = z.output<typeof scenarioSchema>;
