import { accessSync, constants, mkdirSync, readdirSync, realpathSync, statfsSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { EnvironmentError, error } from '../common/diagnostic.ts';
import { isWithin } from '../common/safe-path.ts';
import { OWNER } from '../process/leftovers.ts';
import { removePath } from './remove.ts';

let opened = 0;

/** A run's temporary folder, outside the project and HOME, so that a host finds nothing of theirs above a sandbox. */
export class Workspace {
  readonly root: string;
  readonly #kept = new Set<string>();
  #folders = 0;

  constructor(projectRoot: string) {
    const avoided = [projectRoot, resolveFolder(homedir())].filter((folder) => folder && folder !== '/') as string[];
    const parent = listTemporaryFolders().find((folder) => !avoided.some((other) => isWithin(other, folder)));
    if (!parent) {
      const next = 'Set TMPDIR to one.';
      throw new EnvironmentError(
        error('no-temp-folder', 'No temporary folder lies outside the project and HOME', { next }),
      );
    }
    this.root = join(parent, `${namePrefix(OWNER)}${++opened}`);
    mkdirSync(this.root, { mode: 0o700 });
  }

  /** The agent sees its path, so the name says nothing. All are of one length, and short enough to hold a socket. */
  createFolder(): string {
    const folder = join(this.root, (++this.#folders).toString(36).padStart(4, '0'));
    mkdirSync(folder);
    return folder;
  }

  isFull(): boolean {
    const { blocks, bavail, bsize } = statfsSync(dirname(this.root));
    // Some file systems report no size at all.
    return blocks > 0 && bavail * bsize < 64 * 1024;
  }

  keep(folder: string): void {
    this.#kept.add(folder);
  }

  close(): void {
    const leftovers = this.#kept.size === 0 ? [this.root] : readdirSync(this.root).map((name) => join(this.root, name));
    for (const path of leftovers) if (!this.#kept.has(path)) removePath(path);
  }
}

/** A trial's folder holds its sandbox, and beside that the homes of setup, services, the host and the checks. */
export function locateSandbox(parent: string): string {
  return join(parent, 'project');
}

/** Removes what a dead process left in the temporary folders. */
export function removeWorkspaces(owner: string): void {
  // The second is how release 0.1.0 named them.
  const prefixes = [namePrefix(owner), `trialbook-${owner}-`];
  for (const parent of listTemporaryFolders()) {
    const isOwn = (name: string): boolean => prefixes.some((prefix) => name.startsWith(prefix));
    for (const name of readdirSync(parent).filter(isOwn)) removePath(join(parent, name));
  }
}

function namePrefix(owner: string): string {
  return `w${owner.slice(0, 8)}`;
}

export function listTemporaryFolders(): string[] {
  return [tmpdir(), '/tmp', '/var/tmp'].flatMap((folder) => resolveFolder(folder, constants.W_OK) ?? []);
}

function resolveFolder(folder: string, mode = constants.F_OK): string | undefined {
  try {
    accessSync(folder, mode);
    return realpathSync(folder);
  } catch {
    return undefined;
  }
}
