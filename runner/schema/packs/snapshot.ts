import { z } from 'zod';
import { findPathFault } from '../../common/safe-path.ts';
import { storedCheckSchema, storedTaskSchema } from '../stored-scenario.ts';

export const PACK_FORMAT = 1;

/** Of a snapshot that keeps files in `SHARED_FOLDER`. */
export const SHARING_FORMAT = 2;

/** Beside the packs' folders, where no pack's name can take its place. Each file there is named for its content. */
export const SHARED_FOLDER = '_files';

/** Names and versions become folders and routes. One that ends in `.html` would take the place of a page's file. */
const isPage = (text: string): boolean => /\.html$/i.test(text);

export const packNameSchema = z
  .string()
  .max(214)
  .regex(/^(@[a-z0-9][a-z0-9._-]*\/)?[a-z0-9][a-z0-9._-]*$/)
  .refine((name) => !isPage(name));

export const packVersionSchema = z
  .string()
  .max(100)
  .regex(/^\d+\.\d+\.\d+(-[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?$/)
  .refine((version) => !isPage(version));

const formatVersion = z.literal(PACK_FORMAT);
const instant = z.iso.datetime({ offset: true });
const hash = z.string().regex(/^[0-9a-f]{64}$/);

const findingSchema = z.object({
  status: z.enum(['holds', 'fails', 'unknown']),
  /** One plain sentence, and what bears it out. */
  statement: z.string(),
  details: z.array(z.string()),
});

const findingsSchema = z.object({
  consistent: findingSchema,
  complete: findingSchema,
  current: findingSchema,
  reproduced: findingSchema,
});

/** It holds no credential, no registry's host and no path outside the project. */
const sourceSchema = z.object({
  kind: z.enum(['npm', 'git', 'tarball', 'folder']),
  /** A repository's address, a tarball's file name, or a folder's path from the project. */
  location: z.string().optional(),
  commit: z.string().optional(),
  /** The pack's folder in its repository. */
  subfolder: z.string().optional(),
  /** Of the tarball, as npm writes it. */
  integrity: z.string().optional(),
});

const packFileSchema = z.object({
  path: z.string().refine((path) => !findPathFault(path)),
  /** Where its bytes lie, from the snapshot's folder, under a name that no tool takes for its own. */
  file: z.string().regex(/^(files\/[0-9a-f]+-[\w.-]*|\.\.\/\.\.\/_files\/[0-9a-f]+)\.(txt|bin)$/),
  bytes: z.int().min(0),
  sha256: hash,
  executable: z.boolean().optional(),
});

const promptSchema = z.object({
  kind: z.enum(['agent', 'skill', 'command', 'style']),
  id: z.string(),
  /** Its file in the pack, if it is one. */
  path: z.string().optional(),
  description: z.string().optional(),
  /** Absent where it is the text of the file at `path`. */
  text: z.string().optional(),
  /** Why it has no text. */
  problem: z.string().optional(),
  /** Trialbook's built-in templates worded its headings and introductions. */
  builtIn: z.boolean().optional(),
  /** Only the user can start it, so the model is not told of it. */
  manual: z.boolean().optional(),
});

const packCommandSchema = z.object({ role: z.string(), command: z.string(), path: z.string() });

const packScenarioSchema = z.object({
  name: z.string(),
  description: z.string().optional(),
  /** The path of its document in the pack. */
  path: z.string(),
  task: storedTaskSchema,
  checks: z.array(storedCheckSchema),
  /** All that a trial of it runs besides the host. */
  commands: z.array(z.object({ role: z.string(), argv: z.array(z.string()) })),
  /** The paths in the pack of its fixture's files, and of those laid over the sandbox before the checks. */
  fixture: z.array(z.string()),
  hidden: z.array(z.string()),
});

/** `<version>/snapshot.json`: one version of a pack, and what sync found out about it. */
export const snapshotSchema = z.object({
  formatVersion: z.literal([PACK_FORMAT, SHARING_FORMAT]),
  name: packNameSchema,
  version: packVersionSchema,
  /** Of the paths, modes and bytes of `files`. */
  digest: hash,
  /** When this content was first stored. */
  syncedAt: instant,
  source: sourceSchema,
  description: z.string().optional(),
  license: z.string().optional(),
  keywords: z.array(z.string()),
  readme: z.string().optional(),
  /** What npm would run and fetch on installing it. */
  installScripts: z.array(z.object({ name: z.string(), command: z.string() })),
  dependencies: z.array(z.string()),
  hasPreset: z.boolean(),
  /** `plugin`, `marketplace` or `skills`. Absent for a pack of Atlante's. */
  kind: z.string().optional(),
  /** Its files that a host starts unasked, such as hooks, in the pack itself or in a fixture. */
  programs: z.array(z.string()).optional(),
  /** What those files say to run. */
  commands: z.array(packCommandSchema).optional(),
  /** The code that its prompts, hooks and servers may call. */
  scripts: z.array(z.string()).optional(),
  /** The plugins that a host installs with it. */
  needs: z.array(z.string()).optional(),
  /** How many test cases it ships in the formats that `import` reads, besides those that are its scenarios already. */
  cases: z.int().min(0).optional(),
  /** Its names in a marketplace. For one of several plugins: its own pack's name, the marketplace's, and its folder there. */
  offer: z
    .object({
      marketplace: z.string(),
      plugin: z.string(),
      pack: z.string().optional(),
      parent: packNameSchema.optional(),
      folder: z.string().optional(),
    })
    .optional(),
  /** A marketplace's. Each has a pack, or lies elsewhere. */
  plugins: z
    .array(
      z.object({
        name: z.string(),
        description: z.string().optional(),
        pack: z.string().optional(),
        elsewhere: z.string().optional(),
      }),
    )
    .optional(),
  /** The one host that its suite is for. */
  host: z.string().optional(),
  prompts: z.array(promptSchema),
  scenarios: z.array(packScenarioSchema),
  /** What is wrong with the pack, and what was left out of the snapshot. */
  notes: z.array(z.string()),
  report: z.object({
    /** With the last two, `report.json` lies beside the snapshot, and names its evidence among `files`. */
    state: z.enum(['undeclared', 'missing', 'malformed', 'unfinished', 'finished']),
    path: z.string().optional(),
    explanation: z.string().optional(),
  }),
  /** `reproduced` is as it stands before any audit. */
  findings: findingsSchema,
  files: z.array(packFileSchema),
});

/** `<version>/audit.json`. It counts only while `digest` is the snapshot's. */
export const auditSchema = z.object({
  formatVersion,
  digest: hash,
  auditedAt: instant,
  isolated: z.boolean(),
  /** Of the trials that have checks to repeat. */
  replayed: z.int().min(0),
  trials: z.int().min(0),
  reproduced: findingSchema,
});

/** `pack.json`: what the versions of a pack share. */
export const packRecordSchema = z.object({
  formatVersion,
  name: packNameSchema,
  /** A hash of where it comes from, whatever the version, so that another source cannot pass for it. */
  origin: hash,
  /** The version that its source last gave. */
  version: packVersionSchema,
  stale: z.object({ since: instant, reason: z.string() }).optional(),
});

export type AuditFinding = z.output<typeof findingSchema>;
export type Findings = z.output<typeof findingsSchema>;
export type PackSource = z.output<typeof sourceSchema>;
export type PackCommand = z.output<typeof packCommandSchema>;
export type PackFile = z.output<typeof packFileSchema>;
export type PackScenario = z.output<typeof packScenarioSchema>;
export type Snapshot = z.output<typeof snapshotSchema>;
export type Audit = z.output<typeof auditSchema>;
export type PackRecord = z.output<typeof packRecordSchema>;

export function hasReport({ report }: Pick<Snapshot, 'report'>): boolean {
  return report.state === 'finished' || report.state === 'unfinished';
}

export function isShared({ file }: Pick<PackFile, 'file'>): boolean {
  return file.startsWith('../');
}
