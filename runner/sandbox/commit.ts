import { symlinkSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { execa } from 'execa';
import { formatBytes, formatNumber } from '../schema/describe/units.ts';
import { LIMITS } from '../schema/limits.ts';
import { clearPath, layFiles } from './overlay.ts';

interface Blob {
  mode: string;
  id: string;
  bytes: number;
  path: string;
}

const BATCH_BYTES = 32 * 1024 * 1024;

/** The commit that a ref names in the repository around `root`, or undefined. */
export async function resolveCommit(root: string, ref: string): Promise<string | undefined> {
  const { simpleGit } = await import('simple-git');
  return simpleGit(root)
    .revparse(['--verify', '--end-of-options', `${ref}^{commit}`])
    .catch(() => undefined);
}

/**
 * Writes what a commit holds below `root` into `target`, byte for byte: no filter, attribute or setting applies, and
 * the repository is only read. Submodules are left out. Returns the links that lead outside, which are left out too.
 */
export async function exportCommit(
  root: string,
  commit: string,
  target: string,
  skip: (path: string) => boolean = () => false,
): Promise<string[]> {
  const blobs = (await listBlobs(root, commit)).filter(({ path }) => !skip(path));
  if (blobs.length > LIMITS.fixtureFiles || blobs.reduce((sum, { bytes }) => sum + bytes, 0) > LIMITS.fixtureBytes) {
    throw new Error(
      `it holds more than ${formatNumber(LIMITS.fixtureFiles)} files or ${formatBytes(LIMITS.fixtureBytes)}`,
    );
  }
  let total = 0;
  const batches = Map.groupBy(blobs, ({ bytes }) => {
    total += bytes;
    return Math.floor(total / BATCH_BYTES);
  });
  const escaping: string[] = [];
  for (const batch of batches.values()) {
    const output = await readGit(root, ['cat-file', '--batch'], batch.map(({ id }) => `${id}\n`).join(''));
    let at = 0;
    for (const { mode, bytes, path } of batch) {
      const start = output.indexOf(10, at) + 1;
      const content = output.subarray(start, start + bytes);
      at = start + bytes + 1;
      if (mode !== '120000') layFiles(target, [{ path, content, executable: mode === '100755' }]);
      else if (leavesRoot(path, content.toString())) escaping.push(path);
      else symlinkSync(content, clearPath(target, path));
    }
  }
  return escaping;
}

/** The commit that the project is at, and whether anything but `ignored` folders differs from it. */
export async function readProjectState(root: string, ignored: string[]): Promise<{ commit?: string; dirty?: boolean }> {
  const args = ['--no-optional-locks', 'status', '--porcelain=v2', '--branch', '--untracked-files=normal', '--', '.'];
  const exclusions = ignored.map((path) => `:(exclude,literal)${path}`);
  const status = await readGit(root, [...args, ...exclusions]).then(String, () => '');
  const commit = /^# branch\.oid ([0-9a-f]+)$/m.exec(status)?.[1];
  return commit ? { commit, dirty: /^[12u?] /m.test(status) } : {};
}

async function listBlobs(root: string, commit: string): Promise<Blob[]> {
  const listing = (await readGit(root, ['ls-tree', '-r', '-l', '-z', commit])).toString();
  return [...listing.matchAll(/(\d+) blob (\w+) +(\d+)\t([^\0]+)\0/g)]
    .map(([, mode = '', id = '', bytes, path = '']) => ({ mode, id, bytes: Number(bytes), path }))
    .filter(({ path }) => !path.split('/').some((segment) => /^(\.\.?|\.git)$/i.test(segment)));
}

async function readGit(cwd: string, args: string[], input = ''): Promise<Buffer> {
  // Inside a git hook these would point at another repository or index.
  const env = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
  const options = { cwd, env, input, stripFinalNewline: false, maxBuffer: 2 * LIMITS.fixtureBytes };
  const { stdout } = await execa('git', ['-c', 'core.fsmonitor=false', ...args], { ...options, encoding: 'buffer' });
  return Buffer.from(stdout.buffer, stdout.byteOffset, stdout.length);
}

function leavesRoot(path: string, target: string): boolean {
  return isAbsolute(target) || /^\.\.(\/|$)/.test(join(dirname(path), target));
}
