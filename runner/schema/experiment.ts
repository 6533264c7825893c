import { z } from 'zod';

export const runIdSchema = z
  .string()
  .regex(/^\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-[0-9a-f]{4}$/, 'A run id looks like 2026-09-12T14-16-55-6e98');

/** An arm as it was asked for. A key that is absent was left to the flags and the configuration. */
const armSchema = z.object({
  name: z.string(),
  runId: runIdSchema,
  /** A git ref, `none` or a folder. Absent for the working tree. */
  harness: z.string().optional(),
  without: z.array(z.string()).optional(),
  host: z.string().optional(),
  model: z.string().optional(),
});

/** From the first line, counting from 0, to just before the second. */
const linesSchema = z.tuple([z.int().min(0), z.int().min(0)]);

/** A part of the harness that a trial of an ablation has or lacks. */
const sectionSchema = z.object({
  file: z.string(),
  /** Other files with the same text, which lose it together with `file`. */
  copies: z.array(z.string()).optional(),
  /** Its heading, the name of its skill or rule, or else its first words. */
  heading: z.string(),
  /** `text` is part of `file`, `file` is all of it, and `skill` is the folder that it lies in. */
  kind: z.enum(['text', 'file', 'skill']),
  /** Of a `skill`: the names that a `skill-used` check may know it by. */
  names: z.array(z.string()).optional(),
  /** Estimated, as a quarter of its characters. */
  tokens: z.int(),
  lines: z.array(linesSchema).optional(),
  /** The headings above it, which stay as long as it does. */
  under: z.array(linesSchema).optional(),
  /** No check quotes it or has a word of it, so hardly any could show its effect. */
  unchecked: z.boolean().optional(),
});

/** Every run of an experiment has the same record, but for `arm`. A regrade keeps its original's. */
export const experimentSchema = z.object({
  /** The id of the last arm's run. */
  id: runIdSchema,
  /** This run's place in `arms`. The first is the base. */
  arm: z.int().min(0),
  arms: z.array(armSchema).min(1),
  /** The fall in the mean pass rate that the user would accept. */
  margin: z.number().gt(0).lt(1).optional(),
  /** Its verdicts weigh each check and the score. Without this, they weigh whole trials alone. */
  weighsRules: z.boolean().optional(),
  /** The one rule that it is about. */
  rule: z.string().optional(),
  /** Of an ablation, which has one arm. `files` are those that `--file` named, and the sections that `--section` did. */
  sections: z.array(sectionSchema).optional(),
  files: z.array(z.string()).optional(),
  /** Absent while it runs, or if its process died. */
  stoppedBecause: z.enum(['settled', 'cap', 'complete', 'outage', 'interrupted', 'not-applicable']).optional(),
});

export type ExperimentRecord = z.output<typeof experimentSchema>;
export type StoredArm = z.output<typeof armSchema>;
export type Section = z.output<typeof sectionSchema>;
export type Lines = z.output<typeof linesSchema>;
export type StopCause = NonNullable<ExperimentRecord['stoppedBecause']>;
