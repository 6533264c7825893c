import { copyFileSync, existsSync, mkdtempSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join, resolve, sep } from 'node:path';
import { isWithin } from '../common/safe-path.ts';
import { findRealPath, inspect, listFolder, resolveAll } from '../disk/disk.ts';
import { listNamedFiles } from '../process/environment.ts';
import { readStartOrNothing } from '../process/open-file.ts';

const PATH_BYTES = 4096;

/** The folders that hold a project's answers, and that a session must not be led to. */
export class ProjectFolders {
  /** With links resolved. */
  readonly all: string[];
  readonly #home = findRealPath(homedir());
  readonly #workspace: string;
  readonly #lent: string;
  readonly #copies = new Map<string, string>();
  /** Every session has the same PATH, whose folders take long to resolve. */
  readonly #leads = new Map<string, boolean>();

  constructor(root: string, more: string[], { workspace, lent }: { workspace: string; lent: string }) {
    this.all = resolveAll([root, ...listRepositories(root), ...more]).filter((path) => path !== sep);
    this.#workspace = workspace;
    this.#lent = lent;
  }

  /** Where the project holds HOME, as a repository of dotfiles does, what lies in HOME is the user's. */
  holds(path: string): boolean {
    if (!isAbsolute(path)) return false;
    const [real, home] = [locate(resolve(path)), this.#home];
    const isUsers = (folder: string): boolean =>
      home !== undefined && isWithin(folder, home) && isWithin(home, real) && real !== folder;
    return !isWithin(this.#workspace, real) && this.all.some((folder) => isWithin(folder, real) && !isUsers(folder));
  }

  /** The variables without the paths that lead to the project. One that names a key or a certificate gets a copy. */
  hideFrom(env: Record<string, string>): Record<string, string> {
    const files = listNamedFiles(env);
    return Object.fromEntries(
      Object.entries(env).flatMap(([name, value]) => {
        const entries = value.split(delimiter);
        for (const entry of entries) if (!this.#leads.has(entry)) this.#leads.set(entry, this.#leadsHere(entry));
        const kept = entries.filter((entry) => !this.#leads.get(entry));
        if (kept.length === entries.length) return [[name, value]];
        if (files.includes(value) && inspect(locate(value))?.isFile()) return [[name, this.#copy(value)]];
        return kept.length > 0 && kept.some(isAbsolute) ? [[name, kept.join(delimiter)]] : [];
      }),
    );
  }

  #leadsHere(entry: string): boolean {
    // npx puts on PATH a folder for each one above the project, which spells out the way there.
    const owner = /^(\/.*)\/node_modules\/\.bin$/.exec(entry)?.[1];
    if (owner && !existsSync(entry) && this.all.some((folder) => isWithin(owner, folder))) return true;
    const starts = [...entry.slice(0, PATH_BYTES).matchAll(/(?<=^|[\s=,])\//g)];
    return starts.some(({ index }) => this.holds(entry.slice(index, index + PATH_BYTES)));
  }

  #copy(file: string): string {
    const copy = this.#copies.get(file) ?? join(mkdtempSync(this.#lent + sep), basename(file));
    if (!this.#copies.has(file)) copyFileSync(file, copy);
    this.#copies.set(file, copy);
    return copy;
  }
}

/** Where a path really lies, or would if it were made. */
function locate(path: string): string {
  return findRealPath(path) ?? join(locate(dirname(path)), basename(path));
}

/** The project's history holds its answers too, and so does each of its other worktrees. */
function listRepositories(root: string): string[] {
  const git = join(root, '.git');
  if (!existsSync(git)) return root === dirname(root) ? [] : listRepositories(dirname(root));
  const own = statSync(git).isFile() ? resolve(root, readLine(git).replace(/^gitdir: /, '')) : git;
  const common = own.replace(/\/worktrees\/[^/]+$/, '');
  const worktrees = listFolder(join(common, 'worktrees')).flatMap(({ name }) => {
    const folder = join(common, 'worktrees', name);
    const link = readLine(join(folder, 'gitdir'));
    return link ? dirname(resolve(folder, link)) : [];
  });
  return [root, basename(common) === '.git' ? dirname(common) : common, ...worktrees];
}

function readLine(file: string): string {
  return readStartOrNothing(file, PATH_BYTES).toString().trim();
}
