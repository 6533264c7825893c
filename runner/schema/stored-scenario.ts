import { z } from 'zod';
import type { Task } from './scenario.ts';

/** A check of a type that this release does not have. `<other>` stands for its name, so that the union narrows. */
interface OtherCheck {
  type: '<other>';
  name?: string;
  scored?: boolean;
  weight?: number;
}

/** `checks/registry.ts` adds its types here, so that the package's exported types narrow by `type`. */
export interface KnownChecks {
  other: OtherCheck;
}

/** A check as some release stored it. Only `type`, `name` and `scored` are certain: pass it to `readCheck` for the rest. */
export type StoredCheck = KnownChecks[keyof KnownChecks];

/** Stored records keep every key, and follow none of the rules for input, which may change. */
export const storedCheckSchema = z.looseObject({
  type: z.string(),
  name: z.string().optional(),
  scored: z.boolean().optional(),
}) as z.ZodType as z.ZodType<StoredCheck>;

export const storedTaskSchema = z.looseObject({
  fixture: z.union([z.string(), z.looseObject({ commit: z.string() })]).optional(),
  setup: z.array(z.string()).optional(),
  setupOnce: z.boolean().optional(),
  services: z.array(z.array(z.string())).optional(),
  exclusive: z.boolean().optional(),
  agent: z.string().optional(),
  prompt: z.string(),
  followUps: z.array(z.string()).optional(),
  changes: z.string().optional(),
  stopAtSkill: z.boolean().optional(),
}) as z.ZodType<Task>;

export function hasJudged(checks: readonly { type: string }[]): boolean {
  return checks.some(({ type }) => type === 'judge');
}
