import type { z } from 'zod';
import type { Typo } from '../common/pattern.ts';
import type { Evidence } from '../schema/check-result.ts';
import type { CheckContext, Finding } from './context.ts';

/** All that Trialbook knows of one type of check. `registry.ts` lists them. */
export interface CheckDefinition<Schema extends z.ZodObject = z.ZodObject> {
  /** Its keys. Stored checks are read with these too, so a new rule for input belongs in `findTypos`. */
  schema: Schema;
  /** Set when it grades what the host said, and not the files. */
  reads?: SessionPart;
  /** The release that last changed what it passes, as "0.2". An earlier one's results cannot stand beside today's. */
  since?: string;
  needs?(check: z.output<Schema>): Needs;
  grade(check: z.output<Schema>, context: CheckContext): Finding | Promise<Finding>;
  /** What it asks for: "review.md exists". */
  describe(check: z.output<Schema>): string;
  /** What it found. The evidence may be an older release's or Atlante's, which hold less. */
  explain(evidence: Finding['evidence'], passed: boolean): string;
  /** What to look at after it has failed. */
  advice: string;
  /** The changed paths that a failure objects to. */
  listUnwanted?(evidence: Evidence): string[];
  /** Values that have the right shape and cannot mean what was meant, each with its keys. They are refused. */
  findTypos?(check: z.output<Schema>): [keys: (string | number)[], Typo | undefined][];
  /** Mistakes that show only beside a trial's files and host. */
  findMistakes?(check: z.output<Schema>, trial: TrialOutline): Mistake[];
}

export type SessionPart = 'answer' | 'transcript';

/** What a check needs of a sandbox, besides the agent's changes. Paths count even if they are ignored. */
export interface Needs {
  read?: string[];
  /** Files among them that the agent is to write. */
  outputs?: string[];
  /** Paths that it compares with the baseline, so they must be in it. `.` is every path. */
  compared?: string[];
  /** The globs of the files whose text it searches. */
  searched?: string[];
  /** The globs of what the agent may change. */
  allowed?: string[];
  /** A program that it runs, which may read anything. */
  command?: string[];
  /** The user's variables that the program gets. */
  variables?: string[];
  /** What it reads of the session as well as of the files. */
  said?: SessionPart[];
}

/** What is known of a trial before it starts. */
export interface TrialOutline {
  /** The paths of the fixture and the harness. */
  files: string[];
  /** Its tools are known, which a command host's are not. */
  isBuiltIn: boolean;
  /** The host's title, and the common tools that it lacks, each with what to do instead. */
  lacks?: { host: string; tools: Record<string, string> };
}

export interface Mistake {
  code: string;
  message: string;
  next: string;
  /** From the check to the value at fault. */
  keys: (string | number)[];
  /** It is certainly a mistake, and so an error. */
  refused?: boolean;
}

/** Only gives the functions their types. */
export function defineCheck<Schema extends z.ZodObject>(definition: CheckDefinition<Schema>): CheckDefinition<Schema> {
  return definition;
}
