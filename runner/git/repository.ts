import { resolve } from 'node:path';
import { readGit } from './read.ts';
import { splitItems } from './run.ts';

/** The project's repository or one of its submodules, which Trialbook only reads. */
export interface Repository {
  gitFolder: string;
  objects: string;
  objectFormat: string;
  /** How git reaches the remotes that have what a partial clone or LFS has not fetched yet. */
  remoteSettings: [key: string, value: string][];
  isPartial: boolean;
}

const REMOTE_SETTING = /^((remote|url|http|credential|protocol|lfs)\.|core\.sshcommand$)/;

export async function openRepository(cwd: string, gitFolder: string): Promise<Repository> {
  const [paths, config] = await Promise.all([
    askRepository(cwd, gitFolder, ['rev-parse', '--show-object-format', '--git-path', 'objects']),
    askRepository(cwd, gitFolder, ['config', '-z', '--list']),
  ]);
  const [objectFormat = '', objects = ''] = paths.split('\n');
  const remoteSettings = splitItems(config)
    .filter((item) => REMOTE_SETTING.test(item.split('\n')[0] ?? ''))
    .map((item): [string, string] => {
      const [key = '', ...lines] = item.split('\n');
      return [key, lines.length > 0 ? lines.join('\n') : 'true'];
    });
  const isPartial = remoteSettings.some(([key]) => key.endsWith('.promisor'));
  return { gitFolder, objects: resolve(cwd, objects), objectFormat, remoteSettings, isPartial };
}

/** A submodule that is no longer checked out still names its old work tree, so `cwd` stands in. */
export function askRepository(cwd: string, gitFolder: string, args: string[]): Promise<string> {
  return readGit(cwd, [`--git-dir=${gitFolder}`, '--work-tree=.', ...args]);
}
