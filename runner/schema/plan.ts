import { z } from 'zod';
import { experimentSchema, runIdSchema } from './experiment.ts';
import { scenarioNameSchema } from './scenario.ts';
import { storedCopySchema } from './stored-file.ts';
import { storedCheckSchema, storedTaskSchema } from './stored-scenario.ts';
import { FORMAT_VERSION, noteSchema, trialSchema } from './trial.ts';

/** `v<version>:<SHA-256>`. Two of different versions can be neither equal nor different. */
const fingerprintSchema = z.string().regex(/^v\d+:[0-9a-f]+$/);

const judgeSchema = z.object({ host: z.string(), model: z.string().optional(), votes: z.int() });

/** The keys up to `config` are Atlante's. */
const metaSchema = z.object({
  /** The version of the tool that wrote the report; Trialbook writes `trialbook@<version>`. */
  atlante: z.string().min(1),
  host: z.string().min(1),
  /** The first model that a trial reported, else the one asked for. Always `scripted` for the scripted model. */
  model: z.string().min(1),
  modelVersion: z.string().min(1),
  config: z.object({
    trials: z.number().positive(),
    timeoutMs: z.number().positive(),
    maxSessions: z.number().positive(),
    maxTokens: z.number().positive(),
    /** Cache reads did not count toward `maxTokens`. */
    excludesCacheReads: z.boolean().optional(),
    setupTimeoutMs: z.number().optional(),
    checkTimeoutDefaultMs: z.number().optional(),
    maxCostUsd: z.number().optional(),
    concurrency: z.int().optional(),
  }),
  hostVersion: z.string().optional(),
  /** The value of `--model` that repeats the run. */
  requestedModel: z.string().optional(),
  /** The effort level that the user set for the host. */
  effort: z.string().optional(),
  /** Set when some check is judged, and a judge was there to ask. */
  judge: judgeSchema.optional(),
  scripted: z.boolean().optional(),
  /** What was confined: nothing, the built-in hosts' sessions, or every program. Without it, `isolated` tells. */
  confinement: z.enum(['none', 'sessions', 'all']).optional(),
  /** Every program was confined. */
  isolated: z.boolean().optional(),
  /** It has every scenario that the project had, so one that it lacks was deleted. */
  wholeSuite: z.boolean().optional(),
  /** Otherwise, the names of all the scenarios that the project had. */
  suite: z.array(z.string()).optional(),
  commit: z.string().optional(),
  /** The working tree differed from `commit`. */
  dirty: z.boolean().optional(),
});

const harnessSchema = z.object({
  /** Of the files that the host was given. */
  fingerprint: fingerprintSchema,
  /** Of the sources that they were built from; absent when that is not known. */
  sourceFingerprint: fingerprintSchema.optional(),
  /** The sources had changed since the build. */
  stale: z.boolean().optional(),
  /** A file that `yields` was left out of each trial whose fixture had its own. */
  files: z.array(storedCopySchema.extend({ yields: z.boolean().optional() })),
});

export const plannedScenarioSchema = z.object({
  description: z.string().optional(),
  tags: z.array(z.string()).optional(),
  /** Its own gate. */
  minPassRate: z.number().optional(),
  /** The package that ships it. */
  pack: z.string().optional(),
  task: storedTaskSchema,
  checks: z.array(storedCheckSchema),
  /** How many of them, the last ones, came from the project's `eval.checks`. */
  sharedChecks: z.int().optional(),
  timeoutMs: z.number(),
  maxTurns: z.int().optional(),
  /** The first 200 paths of the fixture, and how many it has. A small one has `copies` of its text. */
  fixture: z.object({ files: z.array(z.string()), count: z.int(), copies: z.array(storedCopySchema).optional() }),
  /** This run's harness lacks `task.agent`, so the host's default agent ran. */
  defaultAgent: z.boolean().optional(),
  fingerprints: z.object({ fixture: fingerprintSchema, task: fingerprintSchema, checks: fingerprintSchema }),
});

/** `run.json`: all of a run that is not a trial. */
export const planSchema = z.object({
  runId: runIdSchema,
  formatVersion: z.literal(FORMAT_VERSION),
  /** `running` also describes a run whose process died. `stopped` means an outage, with `stopReason`. */
  status: z.enum(['running', 'complete', 'interrupted', 'stopped']),
  stopReason: z.string().optional(),
  /** ISO 8601 with the machine's zone. */
  startedAt: z.iso.datetime({ offset: true }),
  endedAt: z.iso.datetime({ offset: true }).optional(),
  label: z.string().optional(),
  /** `index` counts from 1. */
  shard: z.object({ index: z.int().min(1), count: z.int().min(1) }).optional(),
  derivedFrom: z.object({ kind: z.enum(['regrade', 'merge']), runs: z.array(runIdSchema) }).optional(),
  experiment: experimentSchema.optional(),
  policy: z
    .looseObject({
      /** What chose the trials: `until-settled`, `ablation`, or `fixed`, which is every trial of every scenario and the default. */
      kind: z.string(),
      seed: z.int().optional(),
      /** The answer to each of its questions when it stopped. */
      verdicts: z.array(z.string()).optional(),
    })
    .optional(),
  /** Set under the regression gate, and `open` until it has decided. Only a run that passed can be a later gate's base. */
  gate: z.enum(['open', 'passed', 'failed']).optional(),
  warnings: z.array(noteSchema).optional(),
  /** Sessions and votes that count toward the totals but are in no attempt: a signal cut them off, or a regrade left them behind. */
  dropped: z
    .array(trialSchema.pick({ tokens: true, cost: true, judge: true }).extend({ scenario: z.string() }))
    .optional(),
  meta: metaSchema,
  harness: harnessSchema,
  scenarios: z.record(scenarioNameSchema, plannedScenarioSchema),
});

export type JudgeIdentity = z.output<typeof judgeSchema>;
export type Dropped = NonNullable<Plan['dropped']>[number];
export type Plan = z.output<typeof planSchema>;
export type PlannedScenario = z.output<typeof plannedScenarioSchema>;
