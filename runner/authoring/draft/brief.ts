import type { Diagnostic } from '../../common/diagnostic.ts';
import type { RunContext } from '../../trial/context.ts';

/** The file in which the agent leaves its answer. */
export const ANSWER_FILE = 'draft.json';

/** One thing that `draft` can ask for. */
export interface Brief {
  /** What there is to write for, as in "12 untested statements". Absent if there is nothing. */
  subject?: string;
  instructions: string;
  /** Decides what is kept of the agent's answer, whatever that says of itself. */
  review(answer: unknown[], context: RunContext): Promise<Review>;
}

export interface Review {
  kept: string[];
  dropped: { name: string; reason: string }[];
  /** None of them exists yet. */
  files: [string, string | Buffer][];
  warnings: Diagnostic[];
}

export function closeInstructions(shape: string): string {
  return `Read what you need of the project, and change nothing in it. Write your answer to ${ANSWER_FILE} in the current folder, as a JSON list like this:\n\n${shape}`;
}
