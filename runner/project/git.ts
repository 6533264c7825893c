import { execa } from 'execa';

/** Its message is git's own reason. */
export class GitFailure extends Error {}

/** Inside a git hook these would point at another repository or index. */
const UNSET = ['GIT_DIR', 'GIT_WORK_TREE', 'GIT_INDEX_FILE', 'GIT_COMMON_DIR', 'GIT_OBJECT_DIRECTORY'];

/** Runs git as the user would, but without letting it refresh an index or ask for a password. */
export async function runGit(
  cwd: string,
  args: string[],
  { input = '', env }: { input?: string; env?: Record<string, string | undefined> } = {},
): Promise<string> {
  const unset = Object.fromEntries(UNSET.map((name) => [name, undefined]));
  const { failed, stdout, stderr, originalMessage } = await execa('git', ['-c', 'core.fsmonitor=false', ...args], {
    cwd,
    input,
    env: { ...unset, GIT_OPTIONAL_LOCKS: '0', GIT_TERMINAL_PROMPT: '0', ...env },
    maxBuffer: 500_000_000,
    reject: false,
  });
  if (failed) throw new GitFailure((stderr || (originalMessage ?? '')).replace(/\s+/g, ' ').trim());
  return stdout;
}

/** The items of what git printed with `-z`. */
export function splitItems(output: string): string[] {
  return output.split('\0').filter(Boolean);
}
