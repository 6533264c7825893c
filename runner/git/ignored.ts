import { dirname, join, relative } from 'node:path';
import { findRealPath, inspect, listPrefixes } from '../disk/disk.ts';
import { plainGitEnvironment } from '../process/environment.ts';
import { listTemporaryFolders, openTemporaryFolder } from '../process/temporary.ts';
import { createBlindRepository } from './blind.ts';
import { askGitSync, splitItems } from './run.ts';

/** Whether git leaves a file or folder out of every commit. The path is from the root, and through no link. */
export type IgnoreTest = (path: string) => boolean;

const LIST_IGNORED = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];

/**
 * Asks git once for each repository, when the first path in it is tested. A tracked file is never ignored. Where `root`
 * is in no repository, or in one that ignores all of it or that git refuses, its `.gitignore` files decide.
 */
export function createIgnoreTest(root: string): IgnoreTest {
  const isInRepository = findRepositoryRoot(root) !== undefined;
  const lists = new Map<string, Set<string> | undefined>();
  const listIn = (folder: string): Set<string> | undefined => {
    if (!lists.has(folder)) {
      const has = (name: string): boolean => inspect(join(root, folder, name)) !== undefined;
      const isTop = has('.git') || (isInRepository ? folder === '' : has('.gitignore'));
      lists.set(folder, isTop ? listIgnored(join(root, folder)) : undefined);
    }
    return lists.get(folder);
  };
  return (path) =>
    ['', ...listPrefixes(path).slice(0, -1)].some((folder) => {
      const ignored = listIn(folder);
      return (
        ignored &&
        listPrefixes(folder ? path.slice(folder.length + 1) : path).some((item) => ignored.has(item.normalize()))
      );
    });
}

/** Where a path from `root`, which is a real path, leads once its links are followed. */
export function followPath(root: string, path: string): string {
  return relative(root, findRealPath(join(root, path)) ?? join(root, path));
}

/** The root of the repository that holds `folder`. */
export function findRepositoryRoot(folder: string): string | undefined {
  if (inspect(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : findRepositoryRoot(dirname(folder));
}

/** How to ask git which rule covers each path, whether or not it exists or is tracked. */
export function askIgnoreRules(paths: readonly string[]): { args: string[]; input: string } {
  // The prefix keeps a name that starts with a colon from being read as an option.
  const input = paths.map((path) => `./${path}\0`).join('');
  return { args: ['check-ignore', '--no-index', '--verbose', '--stdin', '-z'], input };
}

/** Git's answer to that: the rule by each path that is ignored. */
export function readIgnoreRules(output: string): Map<string, string> {
  const rows = [...output.matchAll(/[^\0]*\0\d+\0([^\0]+)\0\.\/([^\0]*)\0/g)];
  return new Map(rows.flatMap(([, rule = '', path = '']) => (rule.startsWith('!') ? [] : [[path, rule]])));
}

/** Both steps in the user's repository. Undefined when there is none. */
export function findIgnoreRules(root: string, paths: readonly string[]): Map<string, string> | undefined {
  const { args, input } = askIgnoreRules(paths);
  const output = askGitSync(root, args, { input });
  return output === undefined ? undefined : readIgnoreRules(output);
}

function listIgnored(folder: string): Set<string> {
  const own = askGitSync(folder, LIST_IGNORED);
  const output = own === undefined || own.startsWith('./\0') ? listByRulesAlone(folder) : own;
  return new Set(splitItems(output).map((path) => path.replace(/\/$/, '').normalize()));
}

function listByRulesAlone(folder: string): string {
  const scratch = openTemporaryFolder(listTemporaryFolders()[0]);
  try {
    const env = { ...plainGitEnvironment(), GIT_DIR: createBlindRepository(scratch.root) };
    return askGitSync(folder, ['--work-tree=.', ...LIST_IGNORED], { env }) ?? '';
  } finally {
    scratch.close();
  }
}
