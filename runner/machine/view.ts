import { mkdirSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { ignoreFailure } from '../common/failures.ts';
import { isWithin } from '../common/safe-path.ts';
import { findRealPath, inspect, resolveAll } from '../disk/disk.ts';
import { listNamedFiles } from '../process/environment.ts';
import { listTemporaryFolders } from '../process/temporary.ts';
import { type Cache, listCaches, listToolchainFolders } from '../process/toolchains.ts';
import type { Access } from './launcher.ts';
import type { ProjectFolders } from './project.ts';

/** The run's own folders. */
export interface Folders {
  /** Holds the others, and every sandbox. */
  workspace: string;
  /** For copies of the project's files that a session needs. */
  lent: string;
  /** Takes the place of the package caches that a confined program may not write to. */
  caches: string;
}

/** What a confined program sees. All else is read-only. Where paths nest, the deepest decides. */
export interface View extends Access {
  hidden: string[];
  readable: string[];
  /** Folders that are seen under another path. */
  moved?: { from: string; to: string; isWritable: boolean }[];
  /** The variables that lead to them. */
  env?: Record<string, string>;
  /** Root keeps its rights over other users' files. */
  keepsFileRights?: boolean;
}

type Share = Pick<View, 'moved' | 'env'> & { readable: string[]; writable: string[] };

/** The same path in every run, since package managers record it in what they install. */
const CACHES = '/run/cache';

/** The project and the other trials are always hidden. Isolation also hides HOME and /run, and lends no cache. */
export function createView(
  project: ProjectFolders,
  { lent, caches }: Folders,
  isIsolated: boolean,
): (access: Access, env?: Record<string, string>) => View {
  const homes = resolveAll(listHomes());
  // /run holds the sockets of services, such as Docker's, that would act for a confined program.
  const hidden = [
    ...project.all,
    ...resolveAll([...listTemporaryFolders(), ...(isIsolated ? [...homes, '/run'] : [])]),
  ];
  const isHarmless = (path: string): boolean =>
    !project.holds(path) && ![...hidden, ...homes].some((folder) => isWithin(findRealPath(path) ?? path, folder));
  const tools = [...listToolFolders(), ...listToolchainFolders()].filter(isHarmless);
  return ({ readable = [], writable, ...access }, env = {}) => {
    const share = isIsolated ? moveCaches(caches) : lendCaches(env, caches, isHarmless);
    const shown = [...listNamedFiles(env), ...share.readable].filter(isHarmless);
    return {
      ...access,
      ...share,
      hidden,
      readable: [...(isIsolated ? [] : listHomes()), ...tools, lent, ...shown, ...readable],
      writable: [...share.writable, ...writable],
      keepsFileRights: !isIsolated,
    };
  };
}

/** The user's own caches, which setup has filled. One that they do not have yet is made in the run's folder. */
function lendCaches(env: Record<string, string>, spare: string, isHarmless: (path: string) => boolean): Share {
  const caches = listCaches(env).filter(({ path }) => path);
  // pnpm refuses a node_modules that was installed from another store, so the checks must find this one.
  const store = env.npm_config_store_dir;
  if (store) ignoreFailure(() => mkdirSync(store, { recursive: true }));
  const isUsable = ({ path = '' }: Cache): boolean => findRealPath(path) !== undefined && isHarmless(path);
  const [own, others] = [caches.filter(isUsable), caches.filter((cache) => !isUsable(cache))];
  return {
    readable: own.flatMap(({ installed }) => installed),
    writable: [spare, ...own.flatMap(({ path }) => path ?? [])],
    env: Object.fromEntries(others.map(({ name }) => [name, join(spare, name.toLowerCase())])),
  };
}

function moveCaches(folder: string): Share {
  const caches = listCaches();
  const locate = (name: string): string => join(CACHES, name.toLowerCase());
  const versions = caches
    .filter(({ holdsVersions }) => holdsVersions)
    .flatMap(({ name, installed }) =>
      installed
        .filter((from) => inspect(from)?.isDirectory())
        .map((from) => ({ from, to: join(locate(name), basename(from)), isWritable: false })),
    );
  return {
    readable: [],
    writable: [],
    moved: [{ from: folder, to: CACHES, isWritable: true }, ...versions],
    env: Object.fromEntries(caches.map(({ name }) => [name, locate(name)])),
  };
}

/** The programs on PATH stay usable wherever they live, as under nvm or conda, with the libraries beside them. */
function listToolFolders(): string[] {
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  return folders.flatMap((folder) => {
    if (folder.endsWith('/node_modules/.bin')) return [dirname(folder)];
    return basename(folder) === 'bin' ? [folder, join(folder, '..', 'lib')] : [folder];
  });
}

/** HOME, and the account's own folder when that differs. A container's user may have none. */
function listHomes(): string[] {
  return ignoreFailure(() => [homedir(), userInfo().homedir]) ?? [homedir()];
}
