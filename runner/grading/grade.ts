import { existsSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CheckContext, Finding } from '../checks/context.ts';
import { gradeCheck } from '../checks/registry.ts';
import { LIMITS } from '../common/limits.ts';
import { pickVariables } from '../process/environment.ts';
import { readStart } from '../process/open-file.ts';
import type { Frozen } from '../sandbox/freeze.ts';
import { claimFolder, layFiles } from '../sandbox/overlay.ts';
import type { CheckResult } from '../schema/check-result.ts';
import { isScored } from '../schema/check-result.ts';
import type { Task } from '../schema/scenario.ts';
import { listPrompts } from '../schema/scenario.ts';
import type { StoredCopy } from '../schema/stored-file.ts';
import { hasJudged } from '../schema/stored-scenario.ts';
import type { Note, Trial } from '../schema/trial.ts';
import type { Bundle } from '../store/bundle.ts';
import type { RunContext } from '../trial/context.ts';
import type { PreparedScenario, Sandbox } from '../trial/prepare.ts';

/** What an agent left, besides the sandbox. */
export interface Work extends Pick<CheckContext, 'answer' | 'transcript' | 'diff'> {
  /** As the agent was given it. */
  task: Task;
  frozen: Frozen;
  port: number;
  /** The results of an earlier grading, whose votes need not be paid for again. */
  earlier?: CheckResult[];
}

export interface Grading {
  checks: CheckResult[];
  /** The files that the checks read. */
  files: StoredCopy[];
  /** With `traceGit`: the checks, by index, that ran git on the sandbox's repository. */
  usedGit: Set<number>;
  warnings: Note[];
  judge?: Trial['judge'];
}

const PORT_TAKEN: Note = {
  code: 'port-in-use',
  message:
    'A check found its port in use, perhaps by another trial. Listen on TRIALBOOK_PORT, or add "exclusive": true to the task.',
};

/** Lays the hidden files over the sandbox, and runs every check in order, whatever the earlier ones found. */
export async function gradeWork(
  context: RunContext,
  prepared: PreparedScenario,
  { folder, parent, baseline }: Sandbox,
  { task: asked, port, earlier, ...work }: Work,
  bundle: Bundle,
  { traceGit = false } = {},
): Promise<Grading> {
  const { task, checks } = prepared.scenario;
  const grading: Grading = { checks: [], files: [], usedGit: new Set(), warnings: [] };
  let outputs = 0;
  let home: string | undefined;
  let said: Record<string, string> | undefined;
  const checkContext: CheckContext = {
    ...work,
    sandbox: folder,
    baseline,
    hidden: prepared.hidden,
    harnessMayLack: prepared.harnessMayLack,
    harness: new Map(prepared.harness.map(({ path, content }) => [path, content])),
    redact: bundle.redactor.text,
    scrub: (text) => bundle.redactor.places(Buffer.from(text)).toString(),
    judge: (check) => judging?.findings.get(check) as Finding,
    async run(argv, timeoutMs, names = []) {
      // Made only now, under a name that the agent could not have prepared.
      home ??= mkdtempSync(join(parent, 'c'));
      claimFolder(folder);
      said ??= writeSaid(home, work, bundle);
      const index = grading.checks.length;
      const trace = join(home, `git-${index}`);
      const env = {
        ...context.createEnvironment('check', home),
        ...pickVariables(names),
        ...said,
        TRIALBOOK_PORT: String(port),
      };
      // A service listens outside the check's own network.
      const access = { writable: [folder, home], network: Boolean(task.services?.length) };
      const result = await context.machine.createLauncher('script', access).run({
        argv,
        cwd: folder,
        env: traceGit ? { ...env, GIT_TRACE2: trace } : env,
        timeoutMs,
        maxOutputBytes: LIMITS.outputBytes,
        signal: context.signal,
      });
      if (
        traceGit &&
        existsSync(trace) &&
        readStart(trace, LIMITS.outputBytes).content.includes(` worktree ${folder}\n`)
      ) {
        grading.usedGit.add(index);
      }
      const isTaken = result.exitCode !== 0 && /EADDRINUSE|address already in use/i.test(result.stdout + result.stderr);
      if (isTaken && !task.exclusive) grading.warnings = [PORT_TAKEN];
      return result;
    },
    keepFile(checked) {
      const copy = bundle.addCopy(checked);
      grading.files.push(copy);
      return { file: copy.file, state: copy.state, bytes: copy.bytes };
    },
    keepOutput(text, cut) {
      const stored = bundle.add(`output-${++outputs}.txt`, Buffer.from(text));
      return cut ? { ...stored, state: 'cut' } : stored;
    },
  };
  // The judge sees the files as the agent left them.
  const judging = hasJudged(checks)
    ? await (await import('./judge/ask.ts')).judgeWork(context.judge, checks, listPrompts(asked), checkContext, earlier)
    : undefined;
  grading.judge = judging?.spent;
  layFiles(folder, prepared.hidden);
  for (const [index, check] of checks.entries()) grading.checks.push(await gradeCheck(check, index, checkContext));
  return grading;
}

/** The files in which a check's program finds the session, by variable. Without a transcript, there is no such file. */
function writeSaid(
  folder: string,
  { answer, transcript, diff }: Pick<Work, 'answer' | 'transcript' | 'diff'>,
  { redactor }: Bundle,
): Record<string, string> {
  const write = (name: string, content?: string | Buffer): string => {
    if (content !== undefined) writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  return {
    TRIALBOOK_ANSWER: write('answer.md', answer.text),
    TRIALBOOK_TRANSCRIPT: write(
      'transcript.jsonl',
      transcript &&
        redactor.places(Buffer.from(transcript.events.map((event) => `${JSON.stringify(event)}\n`).join(''))),
    ),
    TRIALBOOK_DIFF: write('changes.patch', diff.content),
  };
}

/** A failed check decides the trial, whatever became of the others. */
export function decideVerdict(results: CheckResult[]): Pick<Trial, 'verdict' | 'fault' | 'error'> {
  const checks = results.filter(isScored);
  if (checks.some(({ verdict }) => verdict === 'fail')) return { verdict: 'fail' };
  const broken = checks.find(({ verdict }) => verdict === 'error');
  if (!broken) return { verdict: 'pass' };
  return { verdict: 'infra-error', fault: 'check', error: `${broken.type}: ${broken.evidence.cause}` };
}

/** The changed files, then those that only a check read. */
export function joinFiles(changed: StoredCopy[] = [], checked: StoredCopy[] = []): StoredCopy[] {
  return [...Map.groupBy([...changed, ...checked], ({ path }) => path).values()].flatMap((copies) =>
    copies.slice(0, 1),
  );
}
