import { z } from 'zod';
import { sandboxPathSchema } from './safe-path.ts';
import { refuseCheckSlips, refuseCommandSlips } from './slips.ts';

export const CHECK_TIMEOUT_MS = 120_000;

export const timeoutSchema = z.int().min(1).max(3_600_000);

const argvSchema = z
  .array(z.string())
  .refine((argv) => argv[0] !== '', 'The first item must name the program to run')
  .refine((argv) => !argv.join('').includes('\0'), 'No item can hold a NUL character');

/** A command outside a check: setup, a service or a command host. */
export const commandSchema = argvSchema.superRefine(refuseCommandSlips);

export const variableNameSchema = z.string().regex(/^[A-Za-z_]\w*$/, 'Give the name of a variable, without its value');

const name = z.string().min(1).optional().describe('What reports call this check');
const path = sandboxPathSchema.describe('A path from the root of the sandbox');
const negate = z.boolean().default(false).describe('Pass when it is not found');

const textSearch = {
  pattern: z.string().min(1).describe('Text to find, or a JavaScript regular expression if "regex" is true'),
  regex: z.boolean().default(false),
  ignoreCase: z.boolean().default(false),
  multiline: z.boolean().default(false).describe('In a regex, ^ and $ match at each line, and . matches a line break'),
  negate,
};

/** The keys of each type. `readCheck` reads stored checks with these too, so a new rule for input goes elsewhere. */
export const checkShapes = [
  z.strictObject({
    type: z.literal('command'),
    name,
    run: argvSchema.min(1).describe('The program and its arguments; no shell is involved'),
    expectExit: z.int().default(0),
    outputMatches: z.string().min(1).optional().describe('A regular expression for stdout, a line break and stderr'),
    timeoutMs: timeoutSchema.default(CHECK_TIMEOUT_MS),
    env: z.array(variableNameSchema).optional().describe('The names of your environment variables that it needs'),
  }),
  z.strictObject({ type: z.literal('file-exists'), name, path }),
  z.strictObject({ type: z.literal('file-absent'), name, path }),
  z.strictObject({ type: z.literal('file-contains'), name, path, ...textSearch }),
  z.strictObject({ type: z.literal('file-unchanged'), name, path }),
  z.strictObject({
    type: z.literal('diff-allowlist'),
    name,
    allow: z.array(sandboxPathSchema).describe('Paths or globs (*, ** and ?) that may change; [] allows no change'),
    includeIgnored: z.boolean().optional().describe("Also count the paths that the fixture's ignore rules cover"),
  }),
  z.strictObject({
    type: z.literal('json-value'),
    name,
    path,
    pointer: z
      .string()
      .regex(/^(\/|$)/, 'A JSON pointer starts with "/", as in "/scripts/test"')
      .describe('A JSON pointer; "" is the whole document'),
    equals: z.json(),
  }),
  z.strictObject({ type: z.literal('answer-contains'), name, ...textSearch }),
  z.strictObject({
    type: z.literal('tool-used'),
    name,
    tool: z.string().min(1).describe("A host-neutral name such as shell, read, write or edit, or the host's own"),
    negate,
  }),
  z.strictObject({ type: z.literal('skill-used'), name, skill: z.string().min(1), negate }),
] as const;

export const checkSchema = z.discriminatedUnion('type', checkShapes).superRefine(refuseCheckSlips);

export type Check = z.output<(typeof checkShapes)[number]>;
export type CheckOf<Type extends Check['type']> = Extract<Check, { type: Type }>;
