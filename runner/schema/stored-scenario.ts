import { z } from 'zod';
import { type Check, checkShapes } from './check.ts';
import type { Task } from './scenario.ts';

/** A check of a type that this release does not have. `<other>` stands for its name, so that the union narrows. */
interface OtherCheck {
  type: '<other>';
  name?: string;
}

/** A check as some release stored it. Only `type` and `name` are certain: pass it to `readCheck` for the rest. */
export type StoredCheck = Check | OtherCheck;

/** Stored records keep every key, and follow none of the rules for input, which may change. */
export const storedCheckSchema = z.looseObject({
  type: z.string(),
  name: z.string().optional(),
}) as z.ZodType as z.ZodType<StoredCheck>;

export const storedTaskSchema = z.looseObject({
  fixture: z.union([z.string(), z.looseObject({ commit: z.string() })]),
  setup: z.array(z.string()).optional(),
  setupOnce: z.boolean().optional(),
  services: z.array(z.array(z.string())).optional(),
  exclusive: z.boolean().optional(),
  agent: z.string().optional(),
  prompt: z.string(),
}) as z.ZodType<Task>;

/** The part of a stored check that this release understands. Undefined when it understands none. */
export function readCheck(stored: StoredCheck): Check | undefined {
  const schema = checkShapes.find(({ shape }) => shape.type.value === stored.type);
  const known = Object.entries(stored).filter(([key]) => schema && Object.hasOwn(schema.shape, key));
  return schema?.safeParse(Object.fromEntries(known)).data;
}
