import { join, relative } from 'node:path';
import { isWithin } from '../../common/safe-path.ts';
import { inspect } from '../../disk/disk.ts';
import type { Machine } from '../../machine/machine.ts';
import { plainGitEnvironment } from '../../process/environment.ts';
import type { Sandbox } from '../prepare.ts';

/** Work that the sandbox's files do not show. */
export interface Aside {
  commit: string;
  /** What to give `git switch`. A stash has none: the agent has put it away. */
  target?: string[];
  words: string;
  /** When it was last written. A commit's own time has only seconds. */
  at: number;
}

/** Runs git in the sandbox or `-C` another folder, and gives what it printed, or undefined if it failed. */
export type Git = (args: string[], env?: Record<string, string>) => Promise<string | undefined>;

/** The agent may have configured git to run anything, so git is confined as the agent was. */
export function openGit(machine: Machine, { folder, parent }: Sandbox): Git {
  const launcher = machine.createLauncher('session', { writable: [parent], network: false });
  return async (args, own) => {
    const argv = ['git', '-c', 'core.hooksPath=/dev/null', '--no-optional-locks', ...args];
    const env = { ...plainGitEnvironment(), GIT_CEILING_DIRECTORIES: parent, ...own };
    const result = await launcher.run({ argv, cwd: folder, env, timeoutMs: 120_000, maxOutputBytes: 1 << 24 });
    return result.exitCode === 0 ? result.stdout.trimEnd() : undefined;
  };
}

/** The folders of those that lie in the trial's own. */
export async function listWorktrees(git: Git, { folder, parent }: Sandbox): Promise<string[]> {
  const listed = (await git(['worktree', 'list', '--porcelain']))?.match(/(?<=^worktree ).+/gm) ?? [];
  return listed.slice(1).filter((path) => isWithin(parent, path) && !isWithin(path, folder));
}

/** The agent's branches, stash and worktrees that HEAD does not hold, the latest first. */
export async function listAsides(git: Git, { folder, baseline }: Sandbox, worktrees: string[]): Promise<Aside[]> {
  const branches = await listBranches(git, folder);
  const uncommitted = await dropMerged(git, await commitWorktrees(git, worktrees, folder));
  return [...branches, ...uncommitted]
    .filter(({ commit }) => !baseline.repository.tips.has(commit))
    .sort((a, b) => b.at - a.at);
}

export async function dropMerged(git: Git, asides: Aside[]): Promise<Aside[]> {
  const unmerged: Aside[] = [];
  for (const aside of asides) if (!(await isAncestor(git, aside.commit, 'HEAD'))) unmerged.push(aside);
  return unmerged;
}

export async function isAncestor(git: Git, earlier: string, later: string): Promise<boolean> {
  return (await git(['merge-base', '--is-ancestor', earlier, later])) !== undefined;
}

async function listBranches(git: Git, folder: string): Promise<Aside[]> {
  const format = '--format=%(objectname) %(committerdate:unix) %(refname)';
  const listed = (await git(['for-each-ref', '--no-merged=HEAD', format, 'refs/heads', 'refs/stash'])) ?? '';
  return [...listed.matchAll(/^(\w+) (\d+) (.+)$/gm)].map(([, commit = '', seconds, ref = '']) => {
    const at = inspect(join(folder, '.git', ref))?.mtimeMs ?? 1000 * Number(seconds);
    const name = ref.replace('refs/heads/', '');
    return name === ref
      ? { commit, at, words: 'a stash' }
      : { commit, at, words: `the branch ${name}`, target: ['--', name] };
  });
}

/** What no branch holds of each worktree, as a commit that changes nothing in the repository that a command shows. */
async function commitWorktrees(git: Git, worktrees: string[], folder: string): Promise<Aside[]> {
  const asides: Aside[] = [];
  for (const [at, worktree] of worktrees.entries()) {
    // A file that a variable names by its whole path is read-only to a confined program.
    const GIT_INDEX_FILE = relative(worktree, join(folder, `../.index-${at}`));
    const there = (...args: string[]): ReturnType<Git> => git(['-C', worktree, ...args], { GIT_INDEX_FILE });
    await there('read-tree', 'HEAD');
    await there('add', '--all', '--ignore-errors');
    const isClean = (await there('diff', '--cached', '--quiet')) !== undefined;
    if (isClean && (await there('symbolic-ref', 'HEAD'))) continue;
    const author = ['-c', 'user.name=dev', '-c', 'user.email=dev@localhost'];
    const commit = isClean
      ? await there('rev-parse', 'HEAD')
      : await there(...author, 'commit-tree', '-p', 'HEAD', '-m', 'Work', (await there('write-tree')) ?? '');
    const words = `the worktree ${relative(folder, worktree)}`;
    if (commit) asides.push({ commit, words, target: ['--detach', commit], at: Date.now() });
  }
  return asides;
}
