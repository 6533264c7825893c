import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import semver from 'semver';
import { ignoreFailure } from '../../common/failures.ts';
import { formatBytes } from '../../common/units.ts';
import { inspect } from '../../disk/disk.ts';
import { startGit } from '../../git/run.ts';
import { createMarker, MARKER_VARIABLE } from '../../process/leftovers.ts';
import { exportCommit } from '../../sandbox/commit.ts';
import { Contents } from '../contents.ts';
import { hideCredentials, PackFailure, refuseExcess } from '../failure.ts';
import type { GitSource } from '../source.ts';
import type { FetchContext, Fetched } from './context.ts';
import { readFolder } from './folder.ts';

/** The user's other settings stay, for their credential helpers, proxies and SSH keys. */
const SETTINGS = ['core.hooksPath=/dev/null', 'protocol.ext.allow=never', 'gc.auto=0', 'maintenance.auto=false'];

type Git = (...args: string[]) => Promise<string>;

/** Fetches one commit and copies out its blobs. Nothing is checked out, so no filter, hook or submodule has a say. */
export async function fetchGit(source: GitSource, context: FetchContext): Promise<Fetched> {
  const { workspace, limits } = context;
  const repository = workspace.createFolder();
  const git = openGit(repository, context);
  await git('init', '--quiet', '--template=');
  const ref = source.range === undefined ? (source.ref ?? 'HEAD') : await findTag(git, source.url, source.range);
  const commit = await fetchCommit(git, source.url, ref);
  const tree = `${commit}:${source.subfolder ?? ''}`;

  const bounds = new Contents(limits);
  const listing = await git('ls-tree', '-r', '-l', '-z', tree);
  const paths = new Set<string>();
  for (const [, bytes, path = ''] of listing.matchAll(/\d+ blob \w+ +(\d+)\t([^\0]+)\0/g)) {
    bounds.reserve(Number(bytes));
    paths.add(path);
  }
  const skip = (path: string): boolean => !paths.has(path) || path.includes('\\');
  const { folder } = await exportCommit(workspace, repository, tree, { skip, raw: true });
  const tagged = /^(refs\/tags\/)?v?\d+(\.\d+){0,2}(-[\w.-]+)?$/.test(ref) && !/^\d{7}/.test(ref);
  const time = await git('show', '--no-patch', '--no-show-signature', '--format=%ct', commit);
  const location = publishAddress(source.url);
  return {
    ...(await readFolder(folder, context, true)),
    source: { kind: 'git', location, commit, subfolder: source.subfolder },
    placeName: basename(source.subfolder ?? source.url),
    placeVersion: tagged
      ? ref
      : `0.0.0-${new Date(Number(time) * 1000).toISOString().slice(0, 19).replace(/\D/g, '')}.g${commit.slice(0, 7)}`,
  };
}

async function fetchCommit(git: Git, url: string, wanted: string): Promise<string> {
  const fetch = (...args: string[]): Promise<string> =>
    git('fetch', '--quiet', '--no-tags', '--no-recurse-submodules', ...args);
  const resolve = (name: string): Promise<string> =>
    git('rev-parse', '--verify', '--end-of-options', `${name}^{commit}`);
  try {
    await fetch('--depth=1', '--', url, wanted);
    return await resolve('FETCH_HEAD');
  } catch (thrown) {
    // No server gives a commit by its short hash, and some give none by hash at all.
    if (!/^[0-9a-f]{7,64}$/.test(wanted)) throw thrown;
    await fetch('--', url, '+refs/heads/*:refs/fetched/heads/*', '+refs/tags/*:refs/fetched/tags/*');
    return resolve(wanted);
  }
}

async function findTag(git: Git, url: string, range: string): Promise<string> {
  const tags = [...(await git('ls-remote', '--tags', '--refs', '--', url)).matchAll(/refs\/tags\/(\S+)/g)];
  const best = semver.maxSatisfying(
    tags.flatMap(([, tag]) => tag ?? []),
    range,
  );
  if (best) return `refs/tags/${best}`;
  throw new PackFailure(
    'pack-not-found',
    'No tag of its repository is in the range.',
    'git ls-remote --tags lists them.',
  );
}

/** Git has no limit on what it receives, so the folder is measured as it fills. */
function openGit(repository: string, { limits, signal }: FetchContext): Git {
  const isTooLarge = (): boolean => measure(repository) > limits.downloadBytes;
  return async (...args) => {
    const full = new AbortController();
    const watch = setInterval(() => isTooLarge() && full.abort(), 200);
    const child = startGit(repository, [...SETTINGS.flatMap((setting) => ['-c', setting]), ...args], {
      env: { [MARKER_VARIABLE]: createMarker() },
      detached: true,
    });
    const stopped = AbortSignal.any([signal, full.signal]);
    const stop = (): void => killGroup(child.pid);
    if (stopped.aborted) stop();
    stopped.addEventListener('abort', stop);
    const { failed, stdout, stderr, originalMessage } = await child;
    stopped.removeEventListener('abort', stop);
    clearInterval(watch);
    if (full.signal.aborted || isTooLarge()) throw refuseExcess(formatBytes(limits.downloadBytes));
    if (!failed) return stdout;
    const next = 'Check the address, the ref and the path, and that git can clone it without asking for anything.';
    throw new PackFailure('pack-unreachable', 'Git could not fetch it.', next, stderr.slice(-1000) || originalMessage);
  };
}

function killGroup(pid: number | undefined): void {
  // It may have ended by itself.
  if (pid) ignoreFailure(() => process.kill(-pid, 'SIGKILL'));
}

function measure(folder: string): number {
  try {
    const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' });
    return paths
      .map((path) => inspect(join(folder, path)))
      .reduce((sum, stats) => sum + (stats?.isFile() ? stats.size : 0), 0);
  } catch {
    // Git removed a folder while it was being listed.
    return 0;
  }
}

/** An address that a reader could install from. Of a user name, only SSH's usual `git` is no secret. */
function publishAddress(url: string): string | undefined {
  if (/^file:/i.test(url)) return undefined;
  const full = url.includes('://') ? url : `ssh://${url}`;
  const bare = hideCredentials(full);
  return `git+${full.startsWith('ssh://git@') ? bare.replace('://', '://git@') : bare}`;
}
