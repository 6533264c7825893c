import { z } from 'zod';
import { storedFileSchema } from './stored-file.ts';
import { storedCheckSchema } from './stored-scenario.ts';

/** Lines and columns count from 1 in the decoded text (`decodeText`); the end column is exclusive. */
const matchSchema = z.object({
  line: z.int(),
  column: z.int(),
  endLine: z.int(),
  endColumn: z.int(),
  /** The line that the match starts on, shortened if long. */
  text: z.string(),
});

/** What a check looked for and what it found. Each type fills in its own fields, and Atlante's reports fewer. */
const evidenceSchema = z
  .object({
    /** Why the check could not look, or what stood in place of the file. */
    cause: z.string(),
    /** The text that was searched, or the command's whole output. */
    stored: storedFileSchema,

    path: z.string(),
    exists: z.boolean(),
    expectExists: z.boolean(),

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

    pointer: z.string(),
    /** JSON texts; `actual` is absent when nothing is at the pointer. */
    expected: z.string(),
    actual: z.string(),

    tool: z.string(),
    skill: z.string(),
    /** Positions in the transcript, from 0, of the calls that count. */
    events: z.array(z.int()),
    /** Positions of the matching calls that the host denied. */
    denied: z.array(z.int()),
    /** Every tool, or every skill, that was used. */
    used: z.array(z.string()),
  })
  .partial();

export const checkResultSchema = z.object({
  index: z.int().min(0),
  type: z.string(),
  verdict: z.enum(['pass', 'fail', 'error']),
  evidence: (evidenceSchema.loose() as z.ZodType<Evidence>).default({}),
  definition: storedCheckSchema.optional(),
});

export type Match = z.output<typeof matchSchema>;
export type Evidence = z.output<typeof evidenceSchema>;
export type CheckResult = z.output<typeof checkResultSchema>;
