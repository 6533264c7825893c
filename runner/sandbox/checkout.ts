import { mkdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { inspect } from '../disk/disk.ts';
import type { CommitFile, Gap, Listing } from '../git/commit.ts';
import type { Repository } from '../git/repository.ts';
import { runGit, splitItems } from '../git/run.ts';
import { plainGitEnvironment } from '../process/environment.ts';
import { findExecutable } from '../process/executable.ts';
import type { Workspace } from './workspace.ts';

export const LINK = '120000';

const LFS_POINTER = 'version https://git-lfs.github.com/spec/';
const LFS_POINTER_BYTES = 1024;

/** A commit's files in a temporary folder, written by git as they are asked for. */
export class Checkout {
  /** Stands for the root of the repository. */
  readonly top: string;
  /** Stands for the project's folder. */
  readonly folder: string;
  readonly gaps: Gap[];
  /** The links that lead out of the project, which are left out. */
  readonly escapingLinks: string[] = [];
  readonly #workspace: Workspace;
  readonly #listing: Listing;
  readonly #isRaw: boolean;

  /** With `raw`, files are written as git stores them: no attribute applies. */
  constructor(workspace: Workspace, listing: Listing, { raw = false } = {}) {
    this.top = workspace.createFolder();
    this.folder = join(this.top, listing.prefix);
    this.gaps = [...listing.gaps];
    this.#workspace = workspace;
    this.#listing = listing;
    this.#isRaw = raw;
    mkdirSync(this.folder, { recursive: true });
  }

  /** Also writes the attributes, ignore rules and LFS settings of the folders above these files. */
  async write(files: CommitFile[]): Promise<void> {
    for (const [repository, wanted] of Map.groupBy(files, (file) => file.repository)) {
      const governs = (file: CommitFile): boolean => {
        const folder = file.name.replace(/[^/]+$/, '');
        return file.repository === repository && wanted.some(({ name }) => name.startsWith(folder));
      };
      const gitFiles = this.#isRaw ? [] : this.#listing.gitFiles.filter(governs);
      await this.#writeFrom(repository, [...new Set([...gitFiles.filter(({ mode }) => mode !== LINK), ...wanted])]);
    }
    for (const { path } of files.filter(({ mode }) => mode === LINK)) {
      const target = readlinkSync(join(this.folder, path));
      if (!isAbsolute(target) && !/^\.\.(\/|$)/.test(join(dirname(path), target))) continue;
      rmSync(join(this.folder, path));
      this.escapingLinks.push(path);
    }
  }

  async #writeFrom(repository: Repository, files: CommitFile[]): Promise<void> {
    const workTree = join(this.top, files[0]?.mount ?? '');
    mkdirSync(workTree, { recursive: true });
    const env = createScratchRepository(this.#workspace.createFolder(), repository, this.#isRaw);
    const git = (args: string[], input?: string): Promise<string> =>
      runGit(workTree, ['--work-tree=.', ...args], { env, input });

    await git(
      ['update-index', '-z', '--index-info'],
      files.map(({ mode, id, name }) => `${mode} ${id}\t${name}\0`).join(''),
    );
    // Unlike checkout-index, read-tree fetches all that a partial clone lacks at once.
    await git(['read-tree', '--reset', '-u', await git(['write-tree', '--missing-ok'])]);

    if (this.#isRaw || !files.some(({ name }) => name.endsWith('.gitattributes'))) return;
    const inLfs = new Set(splitItems(await git(['ls-files', '-z', ':(attr:filter=lfs)'])));
    for (const { path, name } of files) {
      if (!inLfs.has(name) || !isLfsPointer(join(workTree, name))) continue;
      const next = 'Install git-lfs if it is missing, and run: git lfs fetch --all';
      this.gaps.push({ path, fault: 'is in Git LFS, and only its pointer is available', next });
    }
  }
}

/**
 * A repository that borrows the user's objects, so that whatever git or LFS fetches or installs goes here. Of the user's
 * settings it has only those for remotes: their filters and line ends would make a commit differ between machines.
 * Returns the variables that select it.
 */
function createScratchRepository(folder: string, repository: Repository, isRaw: boolean): Record<string, string> {
  const files = {
    HEAD: 'ref: refs/heads/main\n',
    config: `[core]\n\trepositoryFormatVersion = 1\n[extensions]\n\tobjectFormat = ${repository.objectFormat}\n`,
    'objects/info/alternates': `${repository.objects}\n`,
    'info/attributes': isRaw ? '* -text -eol -filter -ident -working-tree-encoding\n' : '',
  };
  for (const name of ['objects/info', 'refs', 'info']) mkdirSync(join(folder, name), { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const settings = [
    ...repository.remoteSettings,
    ...Object.entries({
      'core.attributesFile': '/dev/null',
      'maintenance.auto': 'false',
      'lfs.skipDownloadErrors': 'true',
      ...(findExecutable('git-lfs') && { 'filter.lfs.process': 'git-lfs filter-process' }),
    }),
  ];
  return {
    ...plainGitEnvironment(),
    GIT_DIR: folder,
    GIT_CONFIG_COUNT: String(settings.length),
    ...Object.fromEntries(
      settings.flatMap(([key, value], i) => [
        [`GIT_CONFIG_KEY_${i}`, key],
        [`GIT_CONFIG_VALUE_${i}`, value],
      ]),
    ),
  };
}

function isLfsPointer(file: string): boolean {
  const stats = inspect(file);
  if (!stats?.isFile() || stats.size > LFS_POINTER_BYTES) return false;
  return readFileSync(file, 'utf8').startsWith(LFS_POINTER);
}
