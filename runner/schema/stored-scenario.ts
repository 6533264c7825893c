import { z } from 'zod';
import type { Example, RuleSource } from './rule.ts';
import type { Task } from './scenario.ts';

/** A check of a type that this release does not have. `<other>` stands for its name, so that the union narrows. */
interface OtherCheck {
  type: '<other>';
  name?: string;
  scored?: boolean;
  weight?: number;
  source?: RuleSource;
  when?: StoredCheck;
  examples?: Example[];
}

/** `checks/registry.ts` adds its types here, so that the package's exported types narrow by `type`. */
export interface KnownChecks {
  other: OtherCheck;
}

/** A check as some release stored it. Only the keys that any check has are certain: pass it to `readCheck` for the rest. */
export type StoredCheck = KnownChecks[keyof KnownChecks];

/** Stored records keep every key, and follow none of the rules for input, which may change. */
export const storedCheckSchema: z.ZodType<StoredCheck> = z.looseObject({
  type: z.string(),
  name: z.string().optional(),
  scored: z.boolean().optional(),
  weight: z.number().positive().optional(),
  source: z.looseObject({ file: z.string(), quote: z.string() }).optional(),
  // With `z.lazy`, zod would watch for cycles all through a report, which is slow.
  when: z.custom((value) => storedCheckSchema.safeParse(value).success).optional(),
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
  stubs: z.record(z.string(), z.unknown()).optional(),
  mcp: z.record(z.string(), z.record(z.string(), z.unknown())).optional(),
  replies: z.array(z.looseObject({ matches: z.string().optional(), text: z.string() })).optional(),
  stopAtSkill: z.boolean().optional(),
}) as z.ZodType<Task>;

/** A check's conditions, in the order in which they are graded, and then the check itself. */
export function listParts<Part extends { when?: Part }>(check: Part): Part[] {
  return check.when ? [...listParts(check.when), check] : [check];
}

/** Every check and condition, each with the keys that lead to it in a scenario. */
export function listPlacedParts<Part extends { when?: Part }>(checks: readonly Part[]): [Part, (string | number)[]][] {
  return checks.flatMap((check, index) =>
    listParts(check)
      .reverse()
      .map((part, depth): [Part, (string | number)[]] => [part, ['checks', index, ...Array(depth).fill('when')]]),
  );
}

export function hasJudged(checks: readonly StoredCheck[]): boolean {
  return checks.flatMap(listParts).some(({ type }) => type === 'judge');
}

/** The skills that these checks are about, without their plugins' names. */
export function listTestedSkills(checks: readonly { type: string; skill?: unknown }[]): string[] {
  return [
    ...new Set(checks.flatMap(({ type, skill }) => (type === 'skill-used' ? String(skill).replace(/^.+:/, '') : []))),
  ];
}
