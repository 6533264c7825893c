import { z } from 'zod';
import { checkSchema } from '../checks/registry.ts';
import { reportSlip } from '../common/slips.ts';
import { isScored } from '../schema/check-result.ts';
import { timeoutSchema } from '../schema/command.ts';
import { maxTurnsSchema, scenarioNameSchema, taskSchema } from '../schema/scenario.ts';

export const scenarioSchema = z.strictObject({
  $schema: z.string().min(1).optional(),
  version: z.literal('0.1'),
  name: scenarioNameSchema,
  description: z.string().min(1).optional(),
  task: taskSchema,
  budget: z.strictObject({ timeoutMs: timeoutSchema.optional(), maxTurns: maxTurnsSchema }).optional(),
  checks: z
    .array(checkSchema)
    .min(1)
    .superRefine((checks, context) => {
      if (checks.length === 0 || checks.some(isScored)) return;
      reportSlip(context, [], {
        message: 'No check is scored, so every trial would pass',
        next: 'Remove "scored": false from one.',
      });
    }),
});

export type ScenarioDocument = z.output<typeof scenarioSchema>;
