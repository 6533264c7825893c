import { execa, execaSync, type ResultPromise } from 'execa';
import { REPOSITORY_VARIABLES } from '../process/environment.ts';

/** Its message is git's own reason. */
export class GitFailure extends Error {
  constructor(reason: string) {
    super(reason.replace(/\s+/g, ' ').trim());
  }
}

/** Every call gets these. A repository's own settings could otherwise start a program. */
export const SETTINGS = ['-c', 'core.fsmonitor=false'];

interface GitCall {
  input?: string;
  env?: Record<string, string>;
  /** It leads a process group, so that its helpers can be stopped with it. */
  detached?: boolean;
}

const MOST_BYTES = 500_000_000;

/** The user's environment, in which git neither refreshes an index nor asks for a password. */
export function gitEnvironment(): NodeJS.ProcessEnv {
  const own = Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLES.includes(name));
  return { ...Object.fromEntries(own), GIT_OPTIONAL_LOCKS: '0', GIT_TERMINAL_PROMPT: '0' };
}

/** For a caller that needs the process itself, which simple-git does not hand over. */
export function startGit(cwd: string, args: string[], call: GitCall = {}): ResultPromise<{ reject: false }> {
  return execa('git', [...SETTINGS, ...args], { ...toOptions(cwd, call), detached: call.detached });
}

/** For a command that answers each question on its stdin at once, until that is closed. */
export function openGit(cwd: string, args: string[]): ResultPromise<{ reject: false; buffer: false }> {
  const { input: _, ...options } = toOptions(cwd, { env: { GIT_FLUSH: '1' } });
  return execa('git', [...SETTINGS, ...args], { ...options, buffer: false });
}

/** For a command that writes to a scratch repository. Most print nothing, after which simple-git would wait 50 ms. */
export async function runGit(cwd: string, args: string[], call?: GitCall): Promise<string> {
  const { failed, stdout, stderr, originalMessage = '' } = await startGit(cwd, args, call);
  if (failed) throw new GitFailure(stderr || originalMessage);
  return stdout;
}

/** For a caller that cannot wait for a promise. Status 1 is git's "none"; after any other failure it returns undefined. */
export function askGitSync(cwd: string, args: string[], call: GitCall = {}): string | undefined {
  const { exitCode, stdout } = execaSync('git', [...SETTINGS, ...args], toOptions(cwd, call));
  return exitCode === 0 || exitCode === 1 ? stdout : undefined;
}

/** The items of what git printed with `-z`. */
export function splitItems(output: string): string[] {
  return output.split('\0').filter(Boolean);
}

function toOptions(cwd: string, { input = '', env }: GitCall) {
  const variables = { ...gitEnvironment(), ...env };
  return { cwd, input, env: variables, extendEnv: false, maxBuffer: MOST_BYTES, reject: false } as const;
}
