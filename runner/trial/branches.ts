import { join, relative } from 'node:path';
import { listNeeds } from '../checks/registry.ts';
import { isWithin } from '../common/safe-path.ts';
import { formatList } from '../common/units.ts';
import { inspect } from '../disk/disk.ts';
import { plainGitEnvironment } from '../process/environment.ts';
import { type Frozen, freezeChanges } from '../sandbox/freeze.ts';
import { readTips } from '../sandbox/repository.ts';
import { isScored } from '../schema/check-result.ts';
import { listParts } from '../schema/stored-scenario.ts';
import type { Note, Trial } from '../schema/trial.ts';
import type { RunContext } from './context.ts';
import type { PreparedScenario, Sandbox } from './prepare.ts';

/** Work that the sandbox's files do not show. */
interface Aside {
  commit: string;
  /** What to give `git switch`. A stash has none: the agent has put it away. */
  target?: string[];
  words: string;
  /** When it was last written. A commit's own time has only seconds. */
  at: number;
}

/** Runs git in the sandbox or `-C` another folder, and gives what it printed, or undefined if it failed. */
type Git = (args: string[], env?: Record<string, string>) => Promise<string | undefined>;

const KEPT_FOR_GIT = 'branch-left-aside';

/**
 * Freezes the agent's changes. One that commits on a branch and then switches back, or works in a worktree, leaves its
 * work out of the checks' sight, so the latest such work is checked out if nothing is lost by that.
 */
export async function freezeWork(
  { machine }: RunContext,
  prepared: PreparedScenario,
  { folder, parent, baseline }: Sandbox,
  isHosts: (path: string) => boolean,
): Promise<{ frozen: Frozen; notes: Note[] }> {
  const worktrees: string[] = [];
  const isOthers = (path: string): boolean =>
    isHosts(path) || worktrees.some((worktree) => isWithin(worktree, join(folder, path)));
  const freeze = (): Promise<Frozen> => freezeChanges(folder, baseline, isOthers, { ignoresCaches: true });
  const first = await freeze();
  if (readTips(folder).isSubsetOf(baseline.tips) && !inspect(join(folder, '.git/worktrees')))
    return { frozen: first, notes: [] };

  // The agent may have configured git to run anything, so git is confined as the agent was.
  const launcher = machine.createLauncher('session', { writable: [parent], network: false });
  const git: Git = async (args, own) => {
    const argv = ['git', '-c', 'core.hooksPath=/dev/null', '--no-optional-locks', ...args];
    const env = { ...plainGitEnvironment(), GIT_CEILING_DIRECTORIES: parent, ...own };
    const result = await launcher.run({ argv, cwd: folder, env, timeoutMs: 120_000, maxOutputBytes: 1 << 24 });
    return result.exitCode === 0 ? result.stdout.trimEnd() : undefined;
  };
  const listed = (await git(['worktree', 'list', '--porcelain']))?.match(/(?<=^worktree ).+/gm) ?? [];
  worktrees.push(...listed.slice(1).filter((path) => isWithin(parent, path) && !isWithin(path, folder)));
  const frozen = worktrees.some((path) => isWithin(folder, path)) ? await freeze() : first;
  const all = [...(await listBranches(git, folder)), ...(await listWorktrees(git, worktrees, folder))];
  const pickUnseen = async (asides: Aside[]): Promise<Aside[]> => {
    const unseen: Aside[] = [];
    for (const aside of asides)
      if (!baseline.tips.has(aside.commit) && !(await isAncestor(git, aside.commit, 'HEAD'))) unseen.push(aside);
    return unseen.sort((a, b) => b.at - a.at);
  };
  const asides = await pickUnseen(all);
  const latest = asides.find(({ target }) => target);
  const fits = latest && (frozen.changes.length === 0 || (await buildsOnSandbox(git, latest, isOthers)));
  if (fits && asksGit(prepared)) return { frozen, notes: [noteUnseen(KEPT_FOR_GIT, asides)] };
  const isGraded = fits && (await git(['switch', '--ignore-other-worktrees', ...(latest.target ?? [])])) !== undefined;
  const unseen = isGraded ? await pickUnseen(asides) : asides;
  const notes = unseen.length > 0 ? [noteUnseen('work-not-checked-out', unseen)] : [];
  if (!isGraded) return { frozen, notes };
  const message = `The agent left its work in ${latest.words}, which was checked out for the checks.`;
  return { frozen: await freeze(), notes: [{ code: 'branch-checked-out', message }, ...notes] };
}

/** Whether today's checks would grade a branch that the trial did not store. */
export function lacksBranch(prepared: PreparedScenario, { warnings = [] }: Trial): boolean {
  return warnings.some(({ code }) => code === KEPT_FOR_GIT) && !asksGit(prepared);
}

/** A scenario whose verdict comes from git is about the branches themselves. */
function asksGit({ scenario }: PreparedScenario): boolean {
  const commands = scenario.checks
    .filter(isScored)
    .flatMap(listParts)
    .flatMap((check) => listNeeds(check).command ?? []);
  return commands.some((word) => /\bgit\b/.test(word));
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
async function listWorktrees(git: Git, worktrees: string[], folder: string): Promise<Aside[]> {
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

/** All of the sandbox's changes are committed, and the other work goes on from there. */
async function buildsOnSandbox(git: Git, { commit }: Aside, isOthers: (path: string) => boolean): Promise<boolean> {
  const status = (await git(['status', '--porcelain', '-z', '--untracked-files=all']))?.split('\0');
  return Boolean(status?.every((line) => !line || isOthers(line.slice(3)))) && isAncestor(git, 'HEAD', commit);
}

async function isAncestor(git: Git, earlier: string, later: string): Promise<boolean> {
  return (await git(['merge-base', '--is-ancestor', earlier, later])) !== undefined;
}

function noteUnseen(code: string, asides: Aside[]): Note {
  const places = formatList(asides.map(({ words }) => words));
  return { code, message: `The agent left work in ${places}, which is not among the changes that were graded.` };
}
