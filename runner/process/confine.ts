import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, sep } from 'node:path';
import { findExecutable } from './executable.ts';

/** What a program sees under bubblewrap. All else is read-only. Where paths nest, the deepest decides. */
export interface Confinement {
  hidden: string[];
  readable: string[];
  writable: string[];
  network: boolean;
}

/**
 * The command line that runs `argv` confined. Every process inside ends when it does. Descriptor 3 must be open, and
 * gets an `exit-code` only if the program started.
 */
export function confine(argv: string[], cwd: string, confinement: Confinement): string[] {
  const hidden = resolveAll(confinement.hidden).filter((path) => path !== sep);
  const folders = hidden.filter((path) => statSync(path).isDirectory());
  // /etc/resolv.conf is often a link into /run.
  const resolver = confinement.network ? resolveAll(['/etc/resolv.conf']) : [];
  const mounts = [
    ...bind('--ro-bind', [...confinement.readable, ...resolver], hidden),
    ...hidden.map((path) => (folders.includes(path) ? ['--tmpfs', path] : ['--ro-bind', '/dev/null', path])),
    ...bind('--bind', confinement.writable, hidden),
  ].sort((a, b) => depth(a) - depth(b));
  return [
    findExecutable('bwrap') ?? 'bwrap',
    ...['--die-with-parent', '--unshare-pid', '--unshare-ipc', '--cap-drop', 'ALL', '--json-status-fd', '3'],
    ...(confinement.network ? [] : ['--unshare-net']),
    ...['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'],
    ...mounts.flat(),
    // /tmp stays writable, as a private and empty folder, since programs assume it.
    ...folders.filter((path) => path !== '/tmp').flatMap((path) => ['--remount-ro', path]),
    ...['--chdir', cwd, '--', ...argv],
  ];
}

/** Mounts each path where it really is, and also under the name given if a hidden link leads there. */
function bind(flag: string, paths: string[], hidden: string[]): string[][] {
  const existing = [...new Set(paths)].filter((path) => existsSync(path));
  const targets = new Map<string, string>();
  for (const path of existing) {
    const real = realpathSync(path);
    targets.set(real, real);
    const covered = existing.some((other) => path.startsWith(other + sep));
    if (!covered && hidden.some((folder) => `${dirname(path)}${sep}`.startsWith(folder + sep))) targets.set(path, real);
  }
  return [...targets].map(([target, real]) => [flag, real, target]);
}

function resolveAll(paths: string[]): string[] {
  return [...new Set(paths.filter((path) => existsSync(path)).map((path) => realpathSync(path)))];
}

function depth(mount: string[]): number {
  return mount.at(-1)?.split(sep).length ?? 0;
}
