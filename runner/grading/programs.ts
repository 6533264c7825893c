import { existsSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CheckContext } from '../checks/context.ts';
import { isPortTaken } from '../checks/tests/ports.ts';
import { toIgnoreRule } from '../common/glob.ts';
import { LIMITS } from '../common/limits.ts';
import type { Machine } from '../machine/machine.ts';
import { pickVariables } from '../process/environment.ts';
import { readStart } from '../process/open-file.ts';
import { claimFolder } from '../sandbox/overlay.ts';
import type { Note } from '../schema/trial.ts';
import type { Redactor } from '../store/redact.ts';
import type { Work, WorkTree } from './work.ts';

/** Where the programs of checks run. */
export interface ProgramPlace {
  machine: Machine;
  signal: AbortSignal;
  createEnvironment(purpose: 'check', folder: string): Record<string, string>;
}

export interface ProgramRunner {
  run: CheckContext['run'];
  /** With `traceGit`: how many of its programs have run git on the sandbox's repository. */
  gitUses: number;
  warnings: Note[];
}

const PORT_TAKEN: Note = {
  code: 'port-in-use',
  message:
    'A check found its port in use, perhaps by another trial. Listen on TRIALBOOK_PORT, or add "exclusive": true to the task.',
};

export function createProgramRunner(
  place: ProgramPlace,
  work: Work & { tree: WorkTree },
  redactor: Redactor,
  traceGit = false,
): ProgramRunner {
  const { sandbox, parent, port, task } = work.tree;
  let home: string | undefined;
  let said: Record<string, string> | undefined;
  let programs = 0;
  const runner: ProgramRunner = {
    gitUses: 0,
    warnings: [],
    async run(argv, timeoutMs, names = []) {
      // Made only now, under a name that the agent could not have prepared.
      home ??= mkdtempSync(join(parent, 'c'));
      claimFolder(sandbox);
      said ??= { ...writeSessionFiles(home, work, redactor), ...excludeHidden(home, work.tree) };
      const trace = join(home, `git-${programs++}`);
      const own = { ...pickVariables(names), ...said, TRIALBOOK_PORT: String(port) };
      // A service listens outside the check's own network.
      const access = { writable: [sandbox, home], network: Boolean(task.services?.length) };
      const result = await place.machine.createLauncher('script', access).run({
        argv,
        cwd: sandbox,
        env: { ...place.createEnvironment('check', home), ...own, ...(traceGit && { GIT_TRACE2: trace }) },
        timeoutMs,
        maxOutputBytes: LIMITS.outputBytes,
        signal: place.signal,
      });
      const traced = traceGit && existsSync(trace) ? readStart(trace, LIMITS.outputBytes).content : '';
      if (traced.includes(` worktree ${sandbox}\n`)) runner.gitUses++;
      if (isPortTaken(result) && !task.exclusive) runner.warnings = [PORT_TAKEN];
      return result;
    },
  };
  return runner;
}

/** The files in which a check's program finds the session, by variable. Without a transcript, there is no such file. */
function writeSessionFiles(
  folder: string,
  { answer, transcript, tree }: Work & { tree: WorkTree },
  redactor: Redactor,
): Record<string, string> {
  const write = (name: string, content?: string | Buffer): string => {
    if (content !== undefined) writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  const lines = transcript?.events
    .filter(({ type }) => type !== 'reasoning')
    .map((event) => `${JSON.stringify(event)}\n`);
  return {
    TRIALBOOK_ANSWER: write('answer.md', answer.text),
    TRIALBOOK_TRANSCRIPT: write('transcript.jsonl', lines && redactor.places(Buffer.from(lines.join('')))),
    TRIALBOOK_DIFF: write('changes.patch', tree.diff.content),
  };
}

/** The hidden files are not the agent's, so a check's `git status` must not list them as untracked. */
function excludeHidden(folder: string, { hidden }: WorkTree): Record<string, string> {
  if (hidden.length === 0) return {};
  const file = join(folder, 'excluded');
  writeFileSync(file, hidden.map(({ path }) => `${toIgnoreRule(path)}\n`).join(''));
  return { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'core.excludesFile', GIT_CONFIG_VALUE_0: file };
}
