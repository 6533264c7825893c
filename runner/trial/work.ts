import { listNeeds } from '../checks/registry.ts';
import { type Grading, grade } from '../grading/grade.ts';
import type { Work, WorkTree } from '../grading/work.ts';
import { listPrompts, type Task } from '../schema/scenario.ts';
import { hasJudged, listParts } from '../schema/stored-scenario.ts';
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

/** Most checks of files end sooner than a session could be stored. */
const QUICK_MS = 25;

/** Stores the session while its grading could be lost: beside a program or the judge, and once other checks take long. */
export async function gradeSafely(
  { checks, task }: PreparedScenario['scenario'],
  gradeNow: () => Promise<Grading>,
  store: () => Promise<void>,
): Promise<{ grading: Grading; isStored: boolean }> {
  const runsProgram = task.services?.length || checks.flatMap(listParts).some((check) => listNeeds(check).command);
  if (runsProgram || hasJudged(checks)) {
    await store();
    return { grading: await gradeNow(), isStored: true };
  }
  let stored: Promise<void> | undefined;
  const timer = setTimeout(() => {
    stored = store();
    // It is awaited below.
    stored.catch(() => {});
  }, QUICK_MS);
  try {
    return { grading: await gradeNow(), isStored: stored !== undefined };
  } finally {
    clearTimeout(timer);
    await stored;
  }
}
