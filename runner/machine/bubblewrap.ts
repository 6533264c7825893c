import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, sep } from 'node:path';
import { inspect, resolveAll } from '../disk/disk.ts';
import { findExecutable } from '../process/executable.ts';
import { runProcess } from '../process/run.ts';
import type { Launcher } from './launcher.ts';
import type { View } from './view.ts';

/** Why no program can be confined, and the remedy. */
export interface Obstacle {
  cause: string;
  next: string;
}

/** A flag, perhaps a source, and last the path that the program sees. */
type Mount = string[];

/** None of them gets past a mount. */
const FILE_RIGHTS = ['CAP_CHOWN', 'CAP_DAC_OVERRIDE', 'CAP_FOWNER'];

/** Every process inside ends when the program does. */
export function openBubblewrap(view: View): Launcher {
  return {
    async run(options) {
      const wrapper = [findExecutable('bwrap') ?? 'bwrap', ...listFlags(view), '--chdir', options.cwd, '--'];
      const { report, ...result } = await runProcess({ ...options, env: { ...options.env, ...view.env }, wrapper });
      // Bubblewrap exits 1 when it cannot start the program, which must not pass for the program's own status.
      if (result.exitCode !== 1 || report?.includes('"exit-code"')) return result;
      const startError = `"${options.argv[0]}" could not start in isolation, which hides your own files: ${result.stderr.trim()}`;
      return { ...result, exitCode: null, startError };
    },
  };
}

export async function findObstacle(view: View): Promise<Obstacle | undefined> {
  if (process.platform !== 'linux') return { cause: 'it needs Linux', next: 'Use a Linux machine or virtual machine.' };
  if (!findExecutable('bwrap')) {
    const next = 'Install it, for example with "sudo apt install bubblewrap".';
    return { cause: 'bubblewrap (bwrap) is not on PATH', next };
  }
  const { exitCode, stderr, startError } = await openBubblewrap(view).run({
    argv: ['/bin/sh', '-c', ':'],
    cwd: '/',
    env: {},
    timeoutMs: 60_000,
    maxOutputBytes: 2000,
  });
  if (exitCode === 0) return undefined;
  const cause = stderr.trim() || (startError ?? 'bubblewrap failed');
  // What bubblewrap says when AppArmor lets it make a namespace, but gives it no rights there.
  const next = /setting up uid map|RTM_NEWADDR/.test(cause)
    ? 'Ubuntu 24.04 and later restrict user namespaces: give bwrap an AppArmor profile that allows "userns", or run ' +
      '"sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0", which lifts the restriction for every program.'
    : 'Allow user namespaces. A container needs a seccomp profile that permits them.';
  return { cause, next };
}

/** Descriptor 3 gets an `exit-code` only if the program started. */
function listFlags(view: View): string[] {
  const { network, temporary, moved = [] } = view;
  const hidden = resolveAll(view.hidden).filter((path) => path !== sep);
  const folders = hidden.filter((path) => statSync(path).isDirectory());
  // /etc/resolv.conf is often a link into /run.
  const readable = [...view.readable, ...(network ? ['/etc/resolv.conf'] : [])];
  // As a mount point, the folder for /tmp cannot be swapped for a link before the next program starts.
  const writable = [...view.writable, ...(temporary ? [temporary] : [])];
  const mounts = [
    ...resolveAll(readable).map((path) => ['--ro-bind', path, path]),
    ...hidden.map((path) => (folders.includes(path) ? ['--tmpfs', path] : ['--ro-bind', '/dev/null', path])),
    ...resolveAll(writable).map((path) => ['--bind', path, path]),
    ...moved.map(({ from, to, isWritable }) => [isWritable ? '--bind' : '--ro-bind', from, to]),
  ];
  const links = [...new Set([...readable, ...writable].filter((path) => existsSync(path)).flatMap(listLinks))];
  if (temporary) mounts.unshift(...guardTemporary([...mounts.map(locate), ...links]));
  mounts.sort((a, b) => locate(a).split(sep).length - locate(b).split(sep).length);
  // The hidden links on the way to a path are made again, so that it is found under the name given.
  const lost = links.filter(
    (link) => mounts.findLast((mount) => link.startsWith(locate(mount) + sep))?.[0] === '--tmpfs',
  );
  const rights = view.keepsFileRights && process.getuid?.() === 0 ? FILE_RIGHTS : [];
  return [
    ...['--die-with-parent', '--unshare-pid', '--unshare-ipc', '--json-status-fd', '3'],
    ...['--cap-drop', 'ALL', ...rights.flatMap((right) => ['--cap-add', right])],
    ...(network ? [] : ['--unshare-net']),
    ...['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'],
    ...mounts.flatMap((mount) => (temporary && locate(mount) === '/tmp' ? ['--bind', temporary, '/tmp'] : mount)),
    ...lost
      .filter((link) => !(temporary && dirname(link) === '/tmp' && inspect(join(temporary, basename(link)))))
      .flatMap((link) => ['--symlink', realpathSync.native(link), link]),
    // /tmp stays writable, as a private folder, since programs assume it.
    ...folders.filter((path) => path !== '/tmp').flatMap((path) => ['--remount-ro', path]),
  ];
}

/** Keeps mount points out of a /tmp that lasts, where one program could put links in their place for the next. */
function guardTemporary(paths: string[]): Mount[] {
  const tops = new Set(paths.flatMap((path) => /^\/tmp\/[^/]+(?=\/)/.exec(path) ?? []));
  return [...tops].map((top) => ['--tmpfs', top]);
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

function locate(mount: Mount): string {
  return mount.at(-1) ?? '';
}
