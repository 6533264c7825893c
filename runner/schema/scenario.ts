import { z } from 'zod';
import { safePathSchema } from '../common/path-schema.ts';
import { commandSchema, programTextSchema } from './command.ts';
import { standInKeys } from './stand-ins.ts';

export const ATLANTE_SCENARIO_SCHEMA = 'https://atlante.sh/schema/v0.1/eval-scenario.json';
export const SETUP_TIMEOUT_MS = 300_000;

export const scenarioNameSchema = z
  .string()
  .max(100)
  .regex(/^[a-z0-9][a-z0-9-]*$/, 'A name has lower-case letters, digits and dashes, and does not start with a dash');

const repositoryFixtureSchema = z.strictObject({
  commit: z
    .string()
    .regex(/^[0-9a-f]{7,64}$/, 'Pin a commit by its hash (git rev-parse HEAD), since a branch or tag can move')
    .describe("A commit of the project's own repository"),
});

export const maxTurnsSchema = z
  .int()
  .min(1)
  .optional()
  .describe("The main agent's model calls in one trial; no limit by default");

export const taskSchema = z.strictObject({
  fixture: z
    .union([safePathSchema, repositoryFixtureSchema])
    .optional()
    .describe('The files that each trial starts with: a folder from the project root, or a commit. None when absent'),
  setup: commandSchema.optional().describe('One command that runs in the sandbox before the agent'),
  setupOnce: z.boolean().optional().describe('Run setup once in a run, and give each trial a copy of what it made'),
  services: z
    .array(commandSchema.min(1))
    .optional()
    .describe('Commands that start with each trial and end after its checks, with a free port in TRIALBOOK_PORT'),
  exclusive: z.boolean().optional().describe("Run this scenario's trials while no other trial runs"),
  agent: programTextSchema.optional().describe("The agent to run; the host's default when absent"),
  prompt: z.string().min(1),
  followUps: z.array(z.string().min(1)).optional().describe('More user turns in the same session, in order'),
  changes: safePathSchema
    .optional()
    .describe("A patch, from the project root, that is applied after the sandbox's commit"),
  ...standInKeys,
  stopAtSkill: z.boolean().optional().describe('End the session as soon as a skill loads'),
});

export type Task = z.output<typeof taskSchema>;

/** What the user says in each turn. */
export function listPrompts({ prompt, followUps = [] }: Task): [string, ...string[]] {
  return [prompt, ...followUps];
}
