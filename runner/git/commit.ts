import { join, posix, resolve } from 'node:path';
import { error, InputError, type Place } from '../common/diagnostic.ts';
import { isWithin } from '../common/safe-path.ts';
import { inspect, listPrefixes } from '../disk/disk.ts';
import { readGit } from './read.ts';
import { askRepository, openRepository, type Repository } from './repository.ts';
import { GitFailure, splitItems } from './run.ts';

export interface CommitFile {
  /** From the project's folder. */
  path: string;
  /** From the root of its own repository. */
  name: string;
  mode: string;
  id: string;
  /** Zero in a partial clone, where asking would fetch the file. */
  bytes: number;
  repository: Repository;
  /** Where the root of its repository lies, from the root of the project's. */
  mount: string;
}

/** A path that a commit has, but that cannot be had here as a checkout holds it. */
export interface Gap {
  path: string;
  /** What follows the path in a sentence. */
  fault: string;
  next: string;
}

/** What a checkout of a commit holds in the project's folder, submodules included. */
export interface Listing {
  /** The project's folder at that commit, from the repository's root. */
  prefix: string;
  /** The project's folder has another name today. */
  isMoved: boolean;
  files: CommitFile[];
  /** Git's attributes, ignore rules and LFS settings, in the project and in the folders above it. */
  gitFiles: CommitFile[];
  gaps: Gap[];
}

type Entry = Omit<CommitFile, 'path'>;

const SUBMODULE = '160000';
const GIT_FILE = /(^|\/)\.(gitattributes|gitignore|lfsconfig)$/;

/** A hash always means the same files, and many scenarios may name it. */
const listings = new Map<string, Listing>();

/** The paths that a commit has below `root`, which may be a subfolder of its repository. */
export async function listCommitFiles(root: string, commit: string, at: Place): Promise<string[]> {
  try {
    return (await listCommit(root, commit)).files.map(({ path }) => path);
  } catch (thrown) {
    if (!(thrown instanceof GitFailure)) throw thrown;
    const [message, next] = /not a (valid|tree) object/i.test(thrown.message)
      ? [
          `The project's repository has no commit ${commit}.`,
          'Check the hash. A shallow clone, as in CI, needs: git fetch --unshallow',
        ]
      : [
          `The commit ${commit} cannot be read: ${thrown.message}`,
          "Check that git status works in the project's folder.",
        ];
    throw new InputError(error('invalid-scenario-fixture', message, { at, next }));
  }
}

/** Reads trees alone, so a blobless clone fetches no file. `hash` may also name a tree. */
export async function listCommit(root: string, hash: string): Promise<Listing> {
  const key = `${root}\0${hash}`;
  const listing = listings.get(key) ?? (await readListing(root, hash));
  if (listing.gaps.length === 0) listings.set(key, listing);
  return listing;
}

async function readListing(root: string, hash: string): Promise<Listing> {
  const facts = await readGit(root, ['rev-parse', '--absolute-git-dir', '--show-toplevel']);
  const [gitFolder = '', top = ''] = facts.split('\n');
  const today = posix.relative(top, root);
  const entries = await listTree(top, await openRepository(top, gitFolder), hash, '');
  const holds = (folder: string, path: string): boolean => folder === '' || isWithin(folder, path);
  const isPresent = today === '' || entries.some(({ name }) => isWithin(today, name));
  const prefix = isPresent ? today : (findEarlierFolder(top, root, entries) ?? today);
  const listing: Listing = { prefix, isMoved: prefix !== today, files: [], gitFiles: [], gaps: [] };

  const add = async (list: Entry[], treeHash: string): Promise<void> => {
    for (const entry of list) {
      const full = entry.mount ? `${entry.mount}/${entry.name}` : entry.name;
      if (!holds(prefix, full)) {
        const isAbove = GIT_FILE.test(full) && holds(full.replace(GIT_FILE, ''), prefix);
        if (isAbove) listing.gitFiles.push({ ...entry, path: posix.relative(`/${prefix}`, `/${full}`) });
        continue;
      }
      const path = prefix ? full.slice(prefix.length + 1) : full;
      if (entry.mode !== SUBMODULE) {
        const file = { ...entry, path };
        listing.files.push(file);
        if (GIT_FILE.test(full)) listing.gitFiles.push(file);
        continue;
      }
      const inner = await listSubmodule(top, entry, treeHash, { full, today: join(root, path) });
      if (inner) await add(inner, entry.id);
      else {
        const fault = `is a submodule whose commit ${entry.id.slice(0, 7)} is not in this clone`;
        const next = 'Fetch it: git submodule update --init --recursive, then git submodule foreach git fetch';
        listing.gaps.push({ path, fault, next });
      }
    }
  };
  await add(entries, hash);
  return listing;
}

async function listTree(top: string, repository: Repository, hash: string, mount: string): Promise<Entry[]> {
  const args = ['ls-tree', '-r', '-z', '--full-tree', ...(repository.isPartial ? [] : ['-l']), hash];
  const output = await askRepository(top, repository.gitFolder, args);
  return [...output.matchAll(/(\d+) \w+ (\w+) *(\d*)\S*\t([^\0]+)\0/g)]
    .map(([, mode = '', id = '', bytes, name = '']) => ({ name, mode, id, bytes: Number(bytes), repository, mount }))
    .filter(({ name }) => !/(^|\/)(\.\.?|\.git)(\/|$)/i.test(name));
}

/** Looks in today's checkout, and then where git keeps a submodule that has since been moved or removed. */
async function listSubmodule(
  top: string,
  { repository, name, id }: Entry,
  parent: string,
  { full, today }: { full: string; today: string },
): Promise<Entry[] | undefined> {
  const listIn = async (gitFolder: string): Promise<Entry[]> =>
    listTree(top, await openRepository(top, gitFolder), id, full);
  const findKept = async (): Promise<string> => {
    const ask = (...args: string[]): Promise<string> => askRepository(top, repository.gitFolder, args);
    const settings = splitItems(await ask('config', '-z', '--list', `--blob=${parent}:.gitmodules`));
    const ending = `.path\n${name}`;
    const module = settings.find((item) => item.endsWith(ending))?.slice('submodule.'.length, -ending.length);
    return resolve(top, await ask('rev-parse', '--git-path', `modules/${module}`));
  };
  return listIn(join(today, '.git'))
    .catch(async () => listIn(await findKept()))
    .catch(() => undefined);
}

/** The folder most of whose files have left it and now lie, under the same names, in the project's. */
function findEarlierFolder(top: string, root: string, entries: Entry[]): string | undefined {
  const counts = new Map<string, { all: number; moved: number }>();
  for (const { name } of entries) {
    const isGone = !inspect(join(top, name));
    for (const folder of ['', ...listPrefixes(name).slice(0, -1)]) {
      const { all, moved } = counts.get(folder) ?? { all: 0, moved: 0 };
      const isMoved = isGone && inspect(join(root, name.slice(folder.length))) !== undefined;
      counts.set(folder, { all: all + 1, moved: moved + Number(isMoved) });
    }
  }
  const likely = [...counts].filter(([, { all, moved }]) => 2 * moved > all);
  return likely.sort(([, a], [, b]) => b.moved - a.moved)[0]?.[0];
}
