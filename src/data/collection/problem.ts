import { z } from 'zod';
import type { Diagnostic } from '../../../runner/common/diagnostic.ts';

const placeSchema = z.object({
  file: z.string(),
  line: z.int().optional(),
  column: z.int().optional(),
  pointer: z.string().optional(),
});

/** Why a run or a snapshot could not be read. */
export const problemSchema = z.object({
  severity: z.enum(['error', 'warning']),
  code: z.string(),
  message: z.string(),
  at: placeSchema.optional(),
  next: z.string().optional(),
}) satisfies z.ZodType<Diagnostic>;
