import { LIMITS } from '../common/limits.ts';
import { formatBytes, formatNumber } from '../common/units.ts';
import { type CommitFile, listCommit } from '../git/commit.ts';
import { findRepositoryRoot } from '../git/ignored.ts';
import { readGit } from '../git/read.ts';
import { Checkout } from './checkout.ts';
import type { Workspace } from './workspace.ts';

/**
 * Writes what a checkout of a commit holds below `root` into a new folder. With `raw` it is what git stores instead:
 * no attribute applies, and submodules are left out.
 */
export async function exportCommit(
  workspace: Workspace,
  root: string,
  commit: string,
  { skip, raw = false }: { skip(path: string): boolean; raw?: boolean },
): Promise<Checkout> {
  const listing = await listCommit(root, commit);
  const isWanted = ({ path, mount }: CommitFile): boolean => !(raw && mount) && !skip(path);
  const files = listing.files.filter(isWanted);
  if (files.length > LIMITS.fixtureFiles || files.reduce((sum, { bytes }) => sum + bytes, 0) > LIMITS.fixtureBytes) {
    throw new Error(
      `it holds more than ${formatNumber(LIMITS.fixtureFiles)} files or ${formatBytes(LIMITS.fixtureBytes)}`,
    );
  }
  const checkout = new Checkout(workspace, listing, { raw });
  await checkout.write(files);
  return checkout;
}

/** The commit that the project is at, and whether anything but `ignored` folders differs from it. */
export async function readProjectState(root: string, ignored: string[]): Promise<{ commit?: string; dirty?: boolean }> {
  if (!findRepositoryRoot(root)) return {};
  const args = ['status', '--porcelain=v2', '--branch', '--untracked-files=normal', '--', '.'];
  const exclusions = ignored.map((path) => `:(exclude,literal)${path}`);
  const status = await readGit(root, [...args, ...exclusions]).catch(() => '');
  const commit = /^# branch\.oid ([0-9a-f]+)$/m.exec(status)?.[1];
  return commit ? { commit, dirty: /^[12u?] /m.test(status) } : {};
}
