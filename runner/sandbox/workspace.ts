import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { EnvironmentError, error } from '../common/diagnostic.ts';
import { isWithin } from '../common/safe-path.ts';
import { findRealPath } from '../disk/disk.ts';
import { isFull, noteIfFull, refuseFullDisk, wasFull } from '../disk/space.ts';
import { listTemporaryFolders, openTemporaryFolder, type TemporaryFolder } from '../process/temporary.ts';

/** A run's temporary folder, outside the project and HOME, so that a host finds nothing of theirs above a sandbox. */
export class Workspace {
  readonly root: string;
  readonly #temporary: TemporaryFolder;
  readonly #kept = new Set<string>();
  #folders = 0;

  constructor(projectRoot: string) {
    const avoided = [projectRoot, findRealPath(homedir())].filter((folder) => folder && folder !== '/') as string[];
    const parent = listTemporaryFolders().find((folder) => !avoided.some((other) => isWithin(other, folder)));
    if (!parent) {
      const next = 'Set TMPDIR to such a folder.';
      throw new EnvironmentError(
        error('no-temp-folder', 'Trials need a temporary folder outside the project and HOME, and none was found', {
          next,
        }),
      );
    }
    this.#temporary = openTemporaryFolder(parent);
    this.root = this.#temporary.root;
  }

  /** The agent sees its path, so the name says nothing. All are of one length, and short enough to hold a socket. */
  createFolder(): string {
    const folder = join(this.root, (++this.#folders).toString(36).padStart(4, '0'));
    mkdirSync(folder);
    return folder;
  }

  isFull(): boolean {
    return isFull(this.root);
  }

  /** For a command that stores or prints verdicts only at its end: one that was reached with no room says nothing. */
  requireRoom(): void {
    if (wasFull(this.root)) throw refuseFullDisk(dirname(this.root));
  }

  keep(folder: string): void {
    this.#kept.add(folder);
  }

  close(): void {
    noteIfFull(this.root);
    this.#temporary.close(this.#kept);
  }
}

/** A trial's folder holds its sandbox, and beside that the homes of setup, services, the host and the checks. */
export function locateSandbox(parent: string): string {
  return join(parent, 'project');
}
