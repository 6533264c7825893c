import { existsSync, readlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { LIMITS } from '../common/limits.ts';
import { followLinks } from '../common/links.ts';
import { isWithin } from '../common/safe-path.ts';
import { compareText } from '../common/text.ts';
import { readStart } from '../process/open-file.ts';
import { visitWithPauses } from '../process/pause.ts';
import { canonicalJson, sha256 } from '../schema/fingerprint.ts';
import type { Entry, Tree } from '../schema/tree.ts';
import { copyToNew } from './copy.ts';
import { type IgnoreRules, saveIgnoreRules } from './ignore.ts';
import { replaceBytes } from './relocate.ts';
import { type RepositoryState, readRepository } from './repository.ts';
import { hashEntry, type Item, readFolderModes, readIgnoredEntry, walkFolder } from './scan.ts';
import type { Workspace } from './workspace.ts';

/** A sandbox as the agent found it, kept where the agent's git commands have no effect. */
export interface Baseline {
  /** With the ignored paths, which are marked. */
  tree: Tree;
  /** Where the links that stay inside lead, from the root. */
  links: Map<string, string>;
  folderModes: Map<string, number>;
  /** Of all but the ignored paths. */
  fingerprint: string;
  pickIgnored: IgnoreRules;
  repository: RepositoryState;
  /** A file's content or a link's target; undefined if the copy is lost. */
  read(path: string): Buffer | undefined;
}

/** The files of a sandbox, sorted into those that count and those that are ignored. */
export interface Listing {
  items: Item[];
  ignored: Set<string>;
  /** Shipped paths that the rules cover. They count all the same. */
  forced: string[];
  pickIgnored: IgnoreRules;
}

/** What a setup command started from. */
export interface Origin {
  baseline: Baseline;
  /** Holds what setup made, by hash, so that a run copies it only once. */
  blobs: string;
  /** The paths whose content checks ask about even if they are ignored. `.` is all of them. */
  watched: readonly string[];
}

/** Without `shipped`, everything in the folder is. */
export async function listSandbox(
  workspace: Workspace,
  root: string,
  rules: string[],
  shipped?: Tree,
): Promise<Listing> {
  const items: Item[] = [];
  await visitWithPauses(walkFolder(root), (item) => item.kind !== 'empty-folder' && items.push(item));
  const pickIgnored = saveIgnoreRules(workspace, root, items, rules);
  const ignored = await pickIgnored(shipped ? items.map(({ path }) => path) : []);
  const forced = [...(shipped?.keys() ?? [])].filter((path) => ignored.delete(path));
  return { items, ignored, forced, pickIgnored };
}

/** Without `origin`, the folder itself must never change, since old content is read from it. */
export async function readBaseline(root: string, listing: Listing, origin?: Origin): Promise<Baseline> {
  const { items, ignored, pickIgnored } = listing;
  const links = readLinks(root, items);
  const counted = items.flatMap(({ path }) => (ignored.has(path) ? [] : path));
  const isWatched = createWatch(origin?.watched ?? [], links, counted);
  const isMade = (path: string): boolean =>
    origin !== undefined && origin.baseline.tree.get(path)?.hash !== tree.get(path)?.hash;

  const tree: Tree = new Map();
  const portable: Tree = new Map();
  await visitWithPauses(items, (item) => {
    const { path } = item;
    if (ignored.has(path)) return tree.set(path, readIgnoredEntry(root, item, isWatched(path) ? 'hashed' : 'stamped'));
    const entry = hashEntry(root, item);
    tree.set(path, entry);
    portable.set(path, origin && isMade(path) ? saveMade(root, path, entry, origin.blobs) : entry);
  });

  const read = (path: string): Buffer | undefined => {
    const entry = tree.get(path);
    if (!origin || !entry) return readContent(join(root, path), entry);
    if (!isMade(path)) return origin.baseline.read(path);
    return readContent(join(origin.blobs, entry.hash ?? ''), { ...entry, kind: 'file' });
  };
  const folderModes = readFolderModes(root, counted);
  const fingerprint = fingerprintEntries([...portable]);
  return { tree, links, folderModes, fingerprint, pickIgnored, repository: readRepository(root), read };
}

/** The baseline of a copy in which these ignored paths were rewritten. */
export function rereadIgnored(root: string, baseline: Baseline, paths: string[]): Baseline {
  if (paths.length === 0) return baseline;
  const tree = new Map(baseline.tree);
  for (const path of paths) {
    const { kind, ignored } = tree.get(path) ?? {};
    if (kind && ignored) tree.set(path, readIgnoredEntry(root, { path, kind }, ignored));
  }
  return { ...baseline, tree };
}

/** Version 1 also hashed the ignored paths: see `store/versions/v1.ts`. */
export function fingerprintEntries(entries: [string, Entry | undefined][], start = ''): string {
  const sorted = entries.toSorted(([a], [b]) => compareText(a, b));
  const facts = sorted.map(([path, entry]) => [path, entry?.kind, entry?.executable, entry?.hash]);
  return `v2:${sha256(start + canonicalJson(facts))}`;
}

/** What `entry` describes, or undefined if it is no longer there. */
export function readContent(file: string, entry: Entry | undefined): Buffer | undefined {
  if (!entry?.hash) return undefined;
  try {
    const content = entry.kind === 'link' ? readlinkSync(file, 'buffer') : readStart(file, entry.bytes).content;
    return sha256(content) === entry.hash ? content : undefined;
  } catch {
    return undefined;
  }
}

/** Keeps a copy of what setup made. Returns its entry as it would be in any sandbox, wherever that lay. */
function saveMade(root: string, path: string, entry: Entry, blobs: string): Entry {
  if (entry.hash === null) return entry;
  const [file, blob] = [join(root, path), join(blobs, entry.hash)];
  const content = entry.bytes > LIMITS.patchBytes ? undefined : readContent(file, entry);
  if (!existsSync(blob)) {
    if (content) writeFileSync(blob, content);
    else copyToNew(file, blob);
  }
  return content?.includes(dirname(root))
    ? { ...entry, hash: sha256(replaceBytes(content, dirname(root), '')) }
    : entry;
}

function readLinks(root: string, items: Item[]): Map<string, string> {
  const links = new Map<string, string>();
  for (const { path, kind } of items) {
    if (kind !== 'link' || path.includes('\ufffd')) continue;
    const target = resolve(root, dirname(path), readlinkSync(join(root, path)));
    if (target !== root && isWithin(root, target)) links.set(path.normalize(), relative(root, target).normalize());
  }
  return links;
}

/** A check that names a folder of sources does not ask about the caches in it. */
function createWatch(
  watched: readonly string[],
  links: Map<string, string>,
  counted: string[],
): (path: string) => boolean {
  if (watched.includes('.')) return () => true;
  const named = watched
    .flatMap((path) => followLinks(path, links))
    .filter((path) => !counted.some((item) => isWithin(path, item.normalize())));
  return (path) => named.some((item) => isWithin(item, path.normalize()));
}
