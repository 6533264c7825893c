import { z } from 'zod';
import { configSchema } from './config-schema.ts';
import { casesSchema, scenarioSchema } from './scenario-schema.ts';
import { checksFileSchema } from './shared-checks.ts';

/** The JSON Schemas of the files that people write, by their names in public/schema/. */
export function generateJsonSchemas(): Record<string, object> {
  return {
    'trialbook.json': convert(configSchema, 'Trialbook configuration'),
    'scenario.json': convert(z.union([scenarioSchema, casesSchema]), 'Trialbook scenario'),
    'checks.json': convert(checksFileSchema, 'Trialbook checks'),
  };
}

/** Draft 7 is the latest that every editor knows. The two `allow…` keys tell them that the files are JSONC. */
function convert(schema: z.ZodType, title: string): object {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io: 'input', target: 'draft-7' });
  return { $schema, title, allowComments: true, allowTrailingCommas: true, ...rest };
}
