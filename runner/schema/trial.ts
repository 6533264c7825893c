import { z } from 'zod';
import { checkResultSchema } from './check-result.ts';
import { storedCopySchema, storedFileSchema } from './stored-file.ts';

export const FORMAT_VERSION = 1;

/** `not-applicable`: the agent finished, and none of the scored checks applied to its work. */
export const verdictSchema = z.enum([
  'pass',
  'fail',
  'timeout',
  'budget-exceeded',
  'infra-error',
  'skipped-budget',
  'not-applicable',
]);

/** Why a trial is an `infra-error`. */
export const faultSchema = z.enum([
  /** The host did not start, or ended before its first request. */
  'startup',
  'auth',
  'model-unavailable',
  /** The account's quota or credit is spent. */
  'usage-limit',
  'rate-limit',
  /** The provider is overloaded, failing or out of reach. */
  'provider',
  /** The host did not run the intended agent. */
  'harness-not-loaded',
  /** The host crashed, exited non-zero or ended without finishing. */
  'host',
  'setup',
  'sandbox',
  'check',
  /** In a regraded run: the trial's files could not be rebuilt. */
  'rebuild',
]);

export const noteSchema = z.object({ code: z.string(), message: z.string() });

const usageSchema = z.object({
  input: z.number(),
  /** Reasoning included. */
  output: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
});

const changeSchema = z.object({
  path: z.string(),
  change: z.enum(['added', 'modified', 'deleted']),
  /** What is there now, or was there if deleted. `other` is a FIFO, a socket, a nested `.git` or something unreadable. */
  kind: z.enum(['file', 'link', 'other']),
  /** The project's git ignores the file, so the patch leaves this change out. */
  private: z.boolean().optional(),
  /** Positions in the transcript, from 0: one of these calls wrote the file last. Absent where that is not known. */
  steps: z.array(z.int()).optional(),
});

/** What the host says that it put before the model. A key is absent where the host does not say. */
const receivedSchema = z.object({
  /** Paths in the sandbox. */
  instructions: z.array(z.string()).optional(),
  /** Those of the harness's skills that were listed, and whether each came with its description. */
  skills: z.array(z.object({ name: z.string(), description: z.boolean().optional() })).optional(),
});

/** Where a trial stands in an experiment that chooses its trials by the results. */
const roundSchema = z.object({
  /** Trials that are set against each other share it. It rises in the order in which they started. */
  index: z.int().min(0),
  /** The arms that have a trial in this round. */
  arms: z.array(z.int().min(0)).optional(),
  /** The base had a trial only if a candidate failed. */
  rests: z.boolean().optional(),
  /** In an ablation: the sections that this trial lacked, and those that only one trial of the round had. */
  without: z.array(z.int().min(0)).optional(),
  tossed: z.array(z.int().min(0)).optional(),
});

const judgingSchema = z.object({ calls: z.int(), tokens: z.number().optional(), cost: z.number().optional() });

/** One attempt at a trial. The fields up to `diff` are Atlante's. */
export const trialSchema = z.object({
  i: z.int().min(0),
  verdict: verdictSchema,
  durationMs: z.number().min(0),
  tokens: z.number().min(0).optional(),
  cost: z.number().min(0).optional(),
  budgetUnmonitored: z.boolean().optional(),
  error: z.string().optional(),
  /** Of a session that was stopped, only those that it had failed by then. */
  checks: z.array(checkResultSchema).optional(),
  /** The first 20,000 characters of the patch. */
  diff: z.string().optional(),

  /** From 1. */
  attempt: z.int().min(1).optional(),
  startedAt: z.string().optional(),
  /** A fault of a later release reads as `host`. */
  fault: faultSchema.catch('host').optional(),
  /** Why a `fail` was not checked in full: `refusal`, `output-limit`, `context`, `loop` or `read-answers`. */
  cutShort: z.string().optional(),
  /** `turns` when a `budget-exceeded` trial was stopped for its model calls, and not its tokens. */
  limit: z.string().optional(),
  /** What this run spent on the judge for the trial. It is no part of `tokens` or `cost`. */
  judge: judgingSchema.optional(),
  /** The calls that the host denied, in words. */
  denied: z.array(z.string()).optional(),
  /** How long setup ran, and whether it did so once for many trials. */
  setupMs: z.number().optional(),
  sharedSetup: z.boolean().optional(),
  usage: usageSchema.optional(),
  /** The model that the host reported. */
  model: z.string().optional(),
  /** Of the harness that this trial was given. */
  harnessFingerprint: z.string().optional(),
  received: receivedSchema.optional(),
  round: roundSchema.optional(),
  /** The sample that the scripted model played. */
  sample: z.string().optional(),
  warnings: z.array(noteSchema).optional(),
  /** Fingerprints of the sandbox after setup, and when the agent stopped. */
  baseline: z.string().optional(),
  outcome: z.string().optional(),
  changes: z.array(changeSchema).optional(),
  /** Set when `changes` lists only the first of them. */
  changeCount: z.int().optional(),
  /** What a patch cannot hold: the folders left empty, and that the agent moved git's HEAD. */
  emptyFolders: z.array(z.string()).optional(),
  committed: z.boolean().optional(),
  /** The agent changed git's index, branches, stash or settings. */
  changedGit: z.boolean().optional(),
  /** Permissions, in octal, that are not the ones that the patch gives. */
  modes: z.array(z.object({ path: z.string(), mode: z.string() })).optional(),
  /** The ignored paths that changed, counted by the top folder or file that holds them. */
  ignored: z.array(z.object({ path: z.string(), count: z.int() })).optional(),
  /** The files in which the patch hides paths of the machine. Set only when it hides nothing else. */
  scrubbed: z.array(z.string()).optional(),
  patch: storedFileSchema.optional(),
  /** `partial` means that whole events are missing, so that the absence of a call proves nothing. */
  transcript: storedFileSchema.extend({ partial: z.boolean().optional() }).optional(),
  answer: storedFileSchema.optional(),
  /** Changed files as the agent left them, then other files that checks read. */
  files: z.array(storedCopySchema).optional(),
  /** Derived for the report: the attempts that this one replaces. */
  earlierAttempts: z
    .array(
      z.object({
        attempt: z.int(),
        verdict: verdictSchema,
        error: z.string().optional(),
        cost: z.number().optional(),
        tokens: z.number().optional(),
        judge: judgingSchema.optional(),
      }),
    )
    .optional(),
  /** A kept sandbox, in `--json` output only. */
  sandbox: z.string().optional(),
});

/** `attempt.json`, which is never rewritten. */
export const attemptSchema = z.object({
  formatVersion: z.literal(FORMAT_VERSION),
  scenario: z.string(),
  trial: trialSchema,
});

export type Verdict = z.output<typeof verdictSchema>;
export type Fault = z.output<typeof faultSchema>;
export type Note = z.output<typeof noteSchema>;
export type Usage = z.output<typeof usageSchema>;
export type Received = z.output<typeof receivedSchema>;
export type Change = z.output<typeof changeSchema>;
export type Trial = z.output<typeof trialSchema>;
export type Attempt = z.output<typeof attemptSchema>;

/** Rates, intervals and comparisons count graded trials alone. */
export function isGraded({ verdict }: { verdict: Verdict }): boolean {
  return verdict !== 'infra-error' && verdict !== 'skipped-budget' && verdict !== 'not-applicable';
}

/** Whether a trial has its result, so that it is neither owed nor run again. */
export function hasResult(trial: { verdict: Verdict }): boolean {
  return isGraded(trial) || trial.verdict === 'not-applicable';
}

export function totalTokens(usage: Usage): number {
  return countInputTokens(usage) + usage.output;
}

/** All that a model was sent, cached or not. */
export function countInputTokens(usage: Usage): number {
  return usage.input + usage.cacheRead + usage.cacheWrite;
}

/** The tokens that count toward a limit. */
export function countTokens(usage: Usage, excludesCacheReads = false): number {
  return totalTokens(usage) - (excludesCacheReads ? usage.cacheRead : 0);
}

/** Whether it is graded though its checks did not all run. It has only those that it had failed by then. */
export function wasStopped({ verdict, cutShort }: Pick<Trial, 'verdict' | 'cutShort'>): boolean {
  return verdict === 'timeout' || verdict === 'budget-exceeded' || (verdict === 'fail' && cutShort !== undefined);
}
