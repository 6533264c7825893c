import type { CheckContext } from '../checks/context.ts';
import type { CheckResult } from '../schema/check-result.ts';
import type { Task } from '../schema/scenario.ts';

/** What an agent left. A trial, a rebuilt trial, a sample and a rule's example each give one. */
export interface Work extends Pick<CheckContext, 'answer' | 'transcript' | 'listIgnored'> {
  /** What the user said in each turn. */
  prompts: string[];
  /** Without it, a check that reads files or changes ends in an error that says what it lacks. */
  tree?: WorkTree;
  /** The results of an earlier grading, whose votes need not be paid for again. */
  earlier?: CheckResult[];
}

/** The files as the agent left them, and how they differ from those that it found. */
export interface WorkTree
  extends Pick<CheckContext, 'sandbox' | 'baseline' | 'frozen' | 'diff' | 'hidden' | 'harness' | 'harnessMayLack'> {
  /** The folder that holds the sandbox, in which a check's program gets its HOME. */
  parent: string;
  port: number;
  task: Pick<Task, 'services' | 'exclusive'>;
}
