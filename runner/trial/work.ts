import { type Grading, grade } from '../grading/grade.ts';
import type { Work, WorkTree } from '../grading/work.ts';
import { listPrompts, type Task } from '../schema/scenario.ts';
import { listSaid } from '../schema/transcript.ts';
import type { Bundle } from '../store/bundle.ts';
import type { RunContext } from './context.ts';
import type { PreparedScenario, Sandbox } from './prepare.ts';

/** What an agent left, besides the sandbox. */
interface Left extends Omit<Work, 'prompts' | 'tree'>, Pick<WorkTree, 'frozen' | 'diff' | 'port'> {
  /** As the agent was given it. */
  task: Task;
}

/** Grades what was done in a scenario's sandbox with the scenario's checks. */
export function gradeSandbox(
  context: RunContext,
  { scenario, hidden, harness, harnessMayLack }: PreparedScenario,
  { folder, parent, baseline }: Sandbox,
  { task, frozen, diff, port, ...said }: Left,
  bundle: Bundle,
  { traceGit = false } = {},
): Promise<Grading> {
  const given = { hidden, harnessMayLack, harness: new Map(harness.map(({ path, content }) => [path, content])) };
  const tree = { sandbox: folder, parent, baseline, frozen, diff, port, task: scenario.task, ...given };
  const grader = { bundle, judge: context.judge, place: context, traceGit };
  // Which replies the user gave depends on what the agent asked.
  const prompts = task.replies?.length && said.transcript ? listSaid(said.transcript.events) : listPrompts(task);
  return grade(scenario.checks, { ...said, prompts, tree }, grader);
}
