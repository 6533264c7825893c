import { z } from 'zod';
import { storedFileSchema } from './stored-file.ts';
import { storedCheckSchema } from './stored-scenario.ts';

/** Lines and columns count from 1 in the decoded text (`decodeText`); the end column is exclusive. */
export const matchSchema = z.object({
  /** The file, for a check that searches several. */
  path: z.string().optional(),
  line: z.int(),
  column: z.int(),
  endLine: z.int(),
  endColumn: z.int(),
  /** The line that the match starts on, shortened if long. */
  text: z.string(),
});

/** Words that a judge cited, as they stand in the evidence. With neither `path` nor `event`, they are the answer's. */
const quoteSchema = z.object({
  text: z.string(),
  path: z.string().optional(),
  event: z.int().optional(),
  line: z.int().optional(),
});

export const voteSchema = z.object({
  reason: z.string(),
  quotes: z.array(quoteSchema),
  /** Its other quotes: those of the prompt, and those that stand nowhere. */
  unplaced: z.array(z.object({ text: z.string(), inPrompt: z.boolean() })).optional(),
  verdict: z.enum(['pass', 'fail']),
});

/** `path` is the file of a `change`. */
const anchorSchema = z.object({
  call: z.string(),
  event: z.int().optional(),
  which: z.string().optional(),
  path: z.string().optional(),
});

/** What a check looked for and what it found. Each type fills in its own fields, and Atlante's reports fewer. */
const evidenceSchema = z
  .object({
    /** Why the check could not look, or what stood in place of the file. */
    cause: z.string(),
    /** It failed without deciding, because the agent's own work was beyond a limit. */
    uncheckable: z.boolean(),
    /** What it reads, and the work lacks, as a past session lacks its files. The verdict is then `error`. */
    lacks: z.string(),
    /** The text that was searched, or the command's whole output. */
    stored: storedFileSchema,

    path: z.string(),
    exists: z.boolean(),
    expectExists: z.boolean(),

    /** The globs of a check on several files, and how many files it looked at. */
    paths: z.array(z.string()),
    fileCount: z.int(),
    /** With `every`: the first files that lack the pattern, and how many do. */
    lacking: z.array(z.string()),
    lackingCount: z.int(),
    /** Only the files that the agent added or changed were searched. */
    onlyChanged: z.boolean(),
    /** `removed` when the removed lines were searched. The lines of `matches` are then those of the old file. */
    side: z.string(),
    /** Some matches were only moved or indented, and do not count. */
    moved: z.boolean(),
    maxLines: z.int(),
    maxFiles: z.int(),
    /** The new files that match. */
    added: z.array(z.string()),

    pattern: z.string(),
    regex: z.boolean(),
    negate: z.boolean(),
    lines: z.int(),
    /** The first matches; `matchCount` counts on, up to 10,000. */
    matches: z.array(matchSchema),
    matchCount: z.int(),

    baselineHash: z.string().nullable(),
    currentHash: z.string().nullable(),
    allow: z.array(z.string()),
    changed: z.array(z.string()),
    unexpected: z.array(z.string()),
    /** Set when `changed` or `unexpected` lists only the first of them. */
    changedCount: z.int(),
    unexpectedCount: z.int(),

    run: z.array(z.string()),
    /** The program that could not be started, through no doing of the agent's. */
    missingProgram: z.string(),
    exit: z.int().nullable(),
    expectExit: z.int(),
    timedOut: z.boolean(),
    /** The last 2,000 characters. */
    output: z.string(),
    outputMatches: z.string(),

    /** How many named tests were run, and the first that did not pass. */
    testCount: z.int(),
    failed: z.array(z.string()),
    failedCount: z.int(),
    /** The tests to fix passed, and those in `failed` passed before the agent's work. */
    broke: z.boolean(),

    pointer: z.string(),
    /** JSON texts; `actual` is absent when nothing is at the pointer. */
    expected: z.string(),
    actual: z.string(),

    tool: z.string(),
    skill: z.string(),
    /** Positions in the transcript, from 0, of the calls that count. */
    events: z.array(z.int()),
    /** How many commands count, where some of `events` hold several. */
    count: z.int(),
    /** With `"which": "each"`: how many such calls there were, and the positions of those that broke the rule. */
    occasions: z.object({ count: z.int(), missed: z.array(z.int()) }),
    /** Positions of the matching calls that the host denied. */
    denied: z.array(z.int()),
    /** The calls that were looked for, as a phrase. Absent when that is any call of `tool`. */
    wanted: z.string(),
    /** What the first of `events` was about. */
    target: z.string(),
    min: z.int(),
    max: z.int(),
    /** The call that counted calls must follow or precede. Without `event`, there was none. */
    after: anchorSchema,
    before: anchorSchema,
    /** Matching calls that do not count, because of their place or of how they ended. */
    uncounted: z.array(z.object({ event: z.int(), why: z.string() })),
    /** Changed files that no call of a file tool named, when the check depends on such calls. */
    unseen: z.array(z.string()),
    /** Every tool, or every skill, that was used. */
    used: z.array(z.string()),

    criterion: z.string(),
    /** In the order in which they were cast. */
    votes: z.array(voteSchema),
    /** The host and model that voted. */
    judge: z.string(),
    /** Of the criterion, the evidence and the judge. */
    questionFingerprint: z.string(),
    /** `absent`: there was no judge to ask. `failed`: it gave no usable reply, and may when asked again. */
    unjudged: z.string(),
  })
  .partial();

const resultSchema = z.object({
  type: z.string(),
  /** `not-applicable`: its `when` did not pass, so it decides nothing and counts in no rate. */
  verdict: z.enum(['pass', 'fail', 'error', 'not-applicable']),
  evidence: (evidenceSchema.loose() as z.ZodType<Evidence>).default({}),
});

export const checkResultSchema = z.object({
  index: z.int().min(0),
  ...resultSchema.shape,
  /** False for a check that decides nothing. */
  scored: z.boolean().optional(),
  /** What its `when` found, after any `when` of that. The list ends at the first that did not pass. */
  conditions: z.array(resultSchema).optional(),
  definition: storedCheckSchema.optional(),
});

export type Match = z.output<typeof matchSchema>;
export type Quote = z.output<typeof quoteSchema>;
export type Evidence = z.output<typeof evidenceSchema>;
export type ConditionResult = z.output<typeof resultSchema>;
export type CheckResult = z.output<typeof checkResultSchema>;

/** Whether a check, or its result, has a say in the trial's verdict. */
export function isScored({ scored }: { scored?: boolean }): boolean {
  return scored !== false;
}

/** What a check's conditions found, and then the check itself. They are the result's own objects. */
export function listFindings(result: CheckResult): ConditionResult[] {
  return [...(result.conditions ?? []), result];
}
