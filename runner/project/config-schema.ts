import { z } from 'zod';
import { isNativeHost } from '../atlante/hosts.ts';
import { budgetSchema, includeSchema } from '../atlante/schema.ts';
import { checkSchema } from '../checks/registry.ts';
import { safePathSchema } from '../common/path-schema.ts';
import { refusePathTypos } from '../document/typos.ts';
import { HOST_NAMES } from '../hosts/registry.ts';
import { commandSchema, programTextSchema as text, variableNameSchema } from '../schema/command.ts';
import { maxTurnsSchema } from '../schema/scenario.ts';

/** Nothing has to exist at it, so nothing else would show that it was mistyped. */
const newPath = text.superRefine(refusePathTypos);

const evalSchema = z.strictObject({
  host: text.optional().describe(`${HOST_NAMES.map((name) => `"${name}"`).join(', ')} or a key of "hosts"`),
  scenarios: text.optional().describe('A glob from the project root; only *, ** and ? are special'),
  report: safePathSchema.optional().describe('In a plugin or a repository of skills: where packs attach puts a run'),
  include: includeSchema.optional(),
  model: text.optional().describe("The host's name for a model, or scripted; your default for the host when absent"),
  concurrency: z.int().min(1).max(256).optional().describe('Trials at once; 4 by default'),
  env: z.array(variableNameSchema).optional().describe('The names of more environment variables for the host'),
  checks: z
    .array(z.union([text, checkSchema]))
    .optional()
    .describe('Checks that every scenario gets, after its own, and globs of files that each hold a list of them'),
  judge: z
    .strictObject({
      host: text.optional().describe('A built-in host or a key of "hosts"; the run\'s own when absent'),
      model: text
        .optional()
        .describe(
          "By default, the run's model if the judge uses the same host, or else your default model for its host",
        ),
      votes: z
        .int()
        .min(1)
        .max(9)
        .optional()
        .describe('The most votes for each check. Voting stops at a majority; 3 by default'),
    })
    .optional()
    .describe('Who decides the checks of type "judge"'),
  budget: budgetSchema
    .extend({
      trials: z.int().min(1).max(1000).optional().describe('Trials of each scenario; 3 by default'),
      maxTurns: maxTurnsSchema,
      maxCostUsd: z
        .number()
        .positive()
        .optional()
        .describe('Start only work that is expected to fit in this many US dollars, the judge included'),
    })
    .optional(),
});

const hostNameSchema = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]*$/, 'The name of a host has letters, digits, dots, dashes and underscores')
  // A project may have declared one of the later built-in hosts before it was built in, and keeps its own.
  .refine((name) => !isNativeHost(name), 'This is the name of a built-in host, so choose another');

const commandHostSchema = z.strictObject({
  command: commandSchema.min(1).describe('The program and its arguments; {root} is the project root'),
});

const siteSchema = z.strictObject({
  title: text.optional(),
  url: z
    .url({ protocol: /^https?$/, error: 'Give a full address, such as https://example.org' })
    .optional()
    .describe('Where the site is published'),
  base: newPath.optional().describe('The path that it is served under, such as /evals/'),
});

/** `trialbook.jsonc`. It has no defaults, since a key that it leaves out may come from `atlante.jsonc`. */
export const configSchema = z.strictObject({
  $schema: text.optional(),
  content: newPath.optional().describe('The folder for runs/ and packs/; .trialbook/content by default'),
  eval: evalSchema.optional(),
  hosts: z.record(hostNameSchema, commandHostSchema).optional().describe('Command hosts by name'),
  harness: z
    .strictObject({
      files: z.array(safePathSchema).optional().describe('Files, folders and globs that each trial receives'),
      plugins: z
        .array(z.union([z.literal(['.', './']), safePathSchema]))
        .optional()
        .describe('Folders of plugins, marketplaces or skills. The hooks and MCP servers of these run'),
      exclude: z.array(safePathSchema).optional().describe('Files, folders and globs to leave out of the harness'),
    })
    .optional(),
  site: siteSchema.optional(),
  packs: z.array(text).optional().describe('What packs sync snapshots: folders, tarballs, git URLs and npm names'),
});
