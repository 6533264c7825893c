import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LIMITS } from '../common/limits.ts';
import { removePath } from '../disk/disk.ts';
import { runGitWithoutSettings } from '../git/blind.ts';
import { type Launcher, LOCAL } from '../machine/launcher.ts';
import { plainGitEnvironment } from '../process/environment.ts';
import { readStartOrNothing } from '../process/open-file.ts';
import type { Trial } from '../schema/trial.ts';
import { formatRules } from './ignore.ts';
import { fingerprintTree, scanFolder } from './scan.ts';
import type { Workspace } from './workspace.ts';

/**
 * A repository that setup made stays as it is, once it has a commit or staged work. The identity lets the agent commit.
 * A threshold of one byte sends all content to a single pack, and with no template or reflog there is little else to
 * copy. A nested repository without a commit fails `add`. Stdin lists the paths to force.
 */
const MAKE_REPOSITORY = String.raw`
if [ -e .git ]; then found=$(git rev-list -n 1 --all; git ls-files); fi
[ -n "$found" ] || git init -q --template= --initial-branch=main || exit
if [ -d .git ]; then
  grep -q '^\[user\]' .git/config || printf '[user]\n\tname = dev\n\temail = dev@localhost\n' >> .git/config
  printf '[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n' >> .git/config
  [ -z "$1" ] || { mkdir -p .git/info && printf '\n%s' "$1" >> .git/info/exclude; }
fi
[ -z "$found" ] || exit 0
git -c core.bigFileThreshold=1 -c core.compression=1 -c core.fsync=none add --all $2 --ignore-errors
[ -n "$2" ] || git -c core.fsync=none update-index --add -z --stdin
git -c core.logAllRefUpdates=false -c core.hooksPath=/dev/null -c core.fsync=none -c commit.gpgSign=false commit -q --allow-empty -m 'Initial commit' || exit
`;

/** The commit leaves a file to copy for each folder of the fixture. This only saves time, so it may fail. */
const COMPACT = `git -c core.fsync=none -c pack.writeReverseIndex=false repack -dnq --window=0
rm -rf .git/COMMIT_EDITMSG .git/objects/info .git/refs/tags
exit 0`;

interface RepositoryOptions {
  /** Ignore rules besides the sandbox's own files. */
  rules: string[];
  /** The ignored paths to commit all the same. Without it, all of them are. */
  forced?: string[];
  /** Setup may have configured git. */
  launcher?: Launcher;
  /** It is new, and will be copied for each trial. */
  isTemplate?: boolean;
}

/** Gives the agent a repository to look at. Changes are never read from it. */
export async function makeRepository(
  folder: string,
  { rules, forced, launcher = LOCAL, isTemplate }: RepositoryOptions,
): Promise<void> {
  const result = await launcher.run({
    argv: [
      '/bin/sh',
      '-c',
      MAKE_REPOSITORY + (isTemplate ? COMPACT : ''),
      'sh',
      formatRules(rules),
      forced ? '' : '--force',
    ],
    cwd: folder,
    env: plainGitEnvironment(),
    input: forced?.map((path) => `${path}\0`).join(''),
    timeoutMs: 600_000,
    maxOutputBytes: 4096,
  });
  if (result.exitCode !== 0)
    throw new Error(`git could not commit the baseline: ${result.startError ?? result.stderr.trim()}`);
}

/** Enough of a repository to tell later whether the agent changed it. */
export interface RepositoryState {
  branches: string;
  rest: string;
  index: Buffer;
  /** The commits that its refs name. */
  tips: Set<string>;
  hasWorktrees: boolean;
}

const BRANCHES = /^(HEAD$|packed-refs$|refs\/heads\/)/;

/** Hosts keep files of their own in `.git`, so only what a git command shows is read. */
const STATE = /^(HEAD|(MERGE|CHERRY_PICK|REVERT)_HEAD|config|packed-refs|refs|hooks|worktrees|rebase-\w+)(\/|$)/;

export function readRepository(folder: string): RepositoryState {
  const entries = [...scanFolder(join(folder, '.git'), { skip: (path) => !STATE.test(path) }).tree];
  const { branches = [], rest = [] } = Object.groupBy(entries, ([path]) => (BRANCHES.test(path) ? 'branches' : 'rest'));
  const index = readStartOrNothing(join(folder, '.git/index'), LIMITS.patchBytes);
  const refs = entries.flatMap(([path, { kind }]) =>
    kind === 'file' && /^(packed-refs$|refs\/)/.test(path)
      ? readStartOrNothing(join(folder, '.git', path), LIMITS.documentBytes).toString()
      : [],
  );
  return {
    branches: fingerprintTree(new Map(branches)),
    rest: fingerprintTree(new Map(rest)),
    index,
    tips: new Set(refs.flatMap((text) => text.match(/^[\da-f]{40,}/gm) ?? [])),
    hasWorktrees: entries.some(([path]) => path.startsWith('worktrees/')),
  };
}

/** What the agent did to the repository, none of which a patch holds. */
export async function compareRepository(
  workspace: Workspace,
  before: RepositoryState,
  after: RepositoryState,
): Promise<Pick<Trial, 'committed' | 'changedGit'>> {
  if (after.branches !== before.branches) return { committed: true, changedGit: true };
  if (after.rest !== before.rest) return { changedGit: true };
  if (after.index.equals(before.index)) return {};
  // `git status` rewrites the index with new times, which changes nothing that a command shows.
  const [was, is] = await Promise.all([before, after].map(({ index }) => listStaged(workspace, index)));
  return was !== undefined && was === is ? {} : { changedGit: true };
}

async function listStaged(workspace: Workspace, index: Buffer): Promise<string | undefined> {
  const cwd = workspace.createFolder();
  try {
    const env = { GIT_INDEX_FILE: join(cwd, 'index') };
    writeFileSync(env.GIT_INDEX_FILE, index);
    const call = { cwd, env, maxBytes: 4 * LIMITS.patchBytes };
    const { exitCode, stdout } = await runGitWithoutSettings(workspace, ['ls-files', '--stage'], call);
    return exitCode === 0 ? stdout.toString('latin1') : undefined;
  } finally {
    removePath(cwd);
  }
}
