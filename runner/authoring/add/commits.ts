import { isTestPath } from '../../checks/tests/paths.ts';
import { error, InputError } from '../../common/diagnostic.ts';
import { LIMITS } from '../../common/limits.ts';
import { plural } from '../../common/units.ts';
import { readGit } from '../../git/read.ts';
import { GitFailure, splitItems } from '../../git/run.ts';
import { PROSE_PATH } from '../../harness/fix.ts';

/** A commit, as far as it concerns the project's folder. */
export interface Commit {
  hash: string;
  parent?: string;
  subject: string;
  message: string;
  /** The tests and their data that it adds or changes. */
  tests: string[];
  /** Every other path that it touches. */
  code: string[];
}

/** The latest `count` commits of `ref` that are no merges or, without a count, that commit alone. */
export async function listCommits(root: string, ref: string, count?: number): Promise<Commit[]> {
  const range = count === undefined ? ['--max-count=1'] : [`--max-count=${count}`, '--no-merges'];
  const log = await readGit(root, [
    'log',
    '-z',
    '--no-show-signature',
    '--format=%H %P%n%B',
    ...range,
    '--end-of-options',
    `${ref}^{commit}`,
    '--',
  ]);
  const commits: Commit[] = [];
  for (const entry of splitItems(log)) {
    const [ids = '', ...lines] = entry.split('\n');
    const [hash = '', parent] = ids.trim().split(' ');
    const listed = parent ? splitItems(await diffCommit(root, { hash, parent }, ['-z', '--name-status'])) : [];
    const paths = listed.flatMap((path, at) =>
      at % 2 === 1 ? { path, isTest: isTestPath(path) && listed[at - 1] !== 'D' } : [],
    );
    // Trailers, and the line that a forge writes for a merge, say nothing of the task.
    const message = lines
      .filter((line) => !/^([\w-]+-by|Change-Id): |^Merge pull request #/i.test(line))
      .join('\n')
      .trim();
    commits.push({
      hash,
      parent,
      subject: message.split('\n')[0] ?? '',
      message,
      tests: paths.flatMap(({ path, isTest }) => (isTest ? path : [])),
      code: paths.flatMap(({ path, isTest }) => (isTest ? [] : path)),
    });
  }
  return commits;
}

/** As `listCommits`, with a refusal for a ref that git does not know. */
export async function readHistory(root: string, ref: string, count?: number): Promise<Commit[]> {
  return listCommits(root, ref, count).catch((thrown) => {
    if (!(thrown instanceof GitFailure)) throw thrown;
    const next = 'Run this in a git repository that has that commit. A shallow clone needs: git fetch --unshallow';
    throw new InputError(error('unknown-ref', `Git cannot read the commit "${ref}": ${thrown.message}`, { next }));
  });
}

/** Why a commit cannot be a scenario, if its list of files already shows that. */
export function findObstacle({ parent, message, tests, code }: Commit): string | undefined {
  if (!parent) return 'it has no parent here: it is the first commit, or the clone is shallow';
  if (tests.length + code.length > LIMITS.commitFiles)
    return `it changes more than ${plural(LIMITS.commitFiles, 'file')}`;
  if (tests.length === 0) return 'it adds or changes no test file';
  if (code.every((path) => PROSE_PATH.test(path) || isTestPath(path))) return 'it changes tests and no code';
  return message === '' ? 'it has no message to use as the prompt' : undefined;
}

/** Git's plumbing reads none of the user's settings for diffs. */
export function diffCommit(
  root: string,
  { hash, parent = '' }: Pick<Commit, 'hash' | 'parent'>,
  flags: string[],
  paths: string[] = [],
): Promise<string> {
  return readGit(root, [
    '--literal-pathspecs',
    'diff-tree',
    '-r',
    '--relative',
    '--no-renames',
    ...flags,
    parent,
    hash,
    '--',
    ...paths,
  ]);
}
