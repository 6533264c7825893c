import { z } from 'zod';
import { checkSchema } from '../checks/registry.ts';
import { timeoutSchema } from '../schema/command.ts';
import { scenarioNameSchema, taskSchema } from '../schema/scenario.ts';

export const scenarioSchema = z.strictObject({
  $schema: z.string().min(1).optional(),
  version: z.literal('0.1'),
  name: scenarioNameSchema,
  description: z.string().min(1).optional(),
  task: taskSchema,
  budget: z.strictObject({ timeoutMs: timeoutSchema }).optional(),
  checks: z.array(checkSchema).min(1),
});

export type ScenarioDocument = z.output<typeof scenarioSchema>;
