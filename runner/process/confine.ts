import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, sep } from 'node:path';
import { findExecutable } from './executable.ts';
import { moveCaches } from './toolchains.ts';

/** What a program sees under bubblewrap. All else is read-only. Where paths nest, the deepest decides. */
export interface Confinement {
  hidden: string[];
  readable: string[];
  writable: string[];
  network: boolean;
  /** A folder that takes the place of the user's package caches, which a confined program must not write to. */
  caches?: string;
}

/** The same path in every run, since package managers record it in what they install. */
const CACHES = '/run/cache';

/**
 * The command line that runs `argv` confined. Every process inside ends when it does. Descriptor 3 must be open, and
 * gets an `exit-code` only if the program started.
 */
export function confine(argv: string[], cwd: string, confinement: Confinement): string[] {
  const hidden = resolveAll(confinement.hidden).filter((path) => path !== sep);
  const folders = hidden.filter((path) => statSync(path).isDirectory());
  // /etc/resolv.conf is often a link into /run.
  const readable = [...confinement.readable, ...(confinement.network ? ['/etc/resolv.conf'] : [])];
  const mounts = [
    ...resolveAll(readable).map((path) => ['--ro-bind', path, path]),
    ...hidden.map((path) => (folders.includes(path) ? ['--tmpfs', path] : ['--ro-bind', '/dev/null', path])),
    ...resolveAll(confinement.writable).map((path) => ['--bind', path, path]),
  ].sort((a, b) => depth(a) - depth(b));
  return [
    findExecutable('bwrap') ?? 'bwrap',
    ...['--die-with-parent', '--unshare-pid', '--unshare-ipc', '--cap-drop', 'ALL', '--json-status-fd', '3'],
    ...(confinement.network ? [] : ['--unshare-net']),
    ...['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'],
    ...mounts.flat(),
    ...restoreLinks([...readable, ...confinement.writable], mounts).flat(),
    ...(confinement.caches ? mountCaches(confinement.caches) : []),
    // /tmp stays writable, as a private and empty folder, since programs assume it.
    ...folders.filter((path) => path !== '/tmp').flatMap((path) => ['--remount-ro', path]),
    ...['--chdir', cwd, '--', ...argv],
  ];
}

function mountCaches(folder: string): string[] {
  const variables = Object.entries(moveCaches(CACHES)).flatMap(([name, path]) => ['--setenv', name, path]);
  return ['--bind', folder, CACHES, ...variables];
}

/** Makes again the hidden links on the way to these paths, so that each is found under the name given. */
function restoreLinks(paths: string[], mounts: string[][]): string[][] {
  const links = new Set(paths.filter((path) => existsSync(path)).flatMap(listLinks));
  return [...links]
    .filter((link) => mounts.findLast((mount) => link.startsWith(mount.at(-1) + sep))?.[0] === '--tmpfs')
    .map((link) => ['--symlink', realpathSync.native(link), link]);
}

/** Every link that is followed to reach a path, each by where it really lies. */
function listLinks(path: string): string[] {
  if (path === dirname(path)) return [];
  const folder = realpathSync.native(dirname(path));
  const place = join(folder, basename(path));
  if (!lstatSync(place).isSymbolicLink()) return listLinks(dirname(path));
  const target = readlinkSync(place);
  // Not `resolve`, which would take a `..` after a link by its spelling.
  return [...listLinks(dirname(path)), place, ...listLinks(isAbsolute(target) ? target : folder + sep + target)];
}

/** Where each of the paths that exist really lies, once each. */
export function resolveAll(paths: string[]): string[] {
  return [...new Set(paths.filter((path) => existsSync(path)).map((path) => realpathSync.native(path)))];
}

function depth(mount: string[]): number {
  return mount.at(-1)?.split(sep).length ?? 0;
}
