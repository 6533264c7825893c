import { join } from 'node:path';
import { error, InputError } from '../common/diagnostic.ts';
import { isWithin } from '../common/safe-path.ts';
import { compareText } from '../common/text.ts';
import { fingerprint, sha256, shortHash } from '../schema/fingerprint.ts';
import type { SiteListing, SiteSummary } from '../schema/site.ts';
import { packsFolder } from '../store/layout.ts';
import { listPackFolders } from '../store/packs.ts';
import { listRunFolders, runsFolder } from '../store/runs.ts';
import { listFiles } from './files.ts';
import { checkDestination, publish } from './publish.ts';
import { findRenderer, type Renderer } from './renderer.ts';
import type { SiteSettings } from './settings.ts';
import { startThread, type Thread } from './thread.ts';
import { ThreadPool } from './thread-pool.ts';
import { cacheFolder, openWorkspace, type Workspace } from './workspace.ts';

/** A file is written again when its `stamp` changes. `content` is its bytes or the file to copy; a page has none yet. */
interface SiteFile {
  stamp: string;
  content?: Uint8Array | string;
  /** The pages of one group read the same files. */
  group?: string;
}

/** Builds the site into `out`, an absolute path. `onWait` is called if another build of the project goes first. */
export async function buildSite(settings: SiteSettings, out: string, onWait: () => void): Promise<SiteSummary> {
  const inputs = [runsFolder({ content: settings.content }), packsFolder(settings.content), cacheFolder(settings.root)];
  if (inputs.some((own) => isWithin(own, out) || isWithin(out, own))) {
    const next = 'Give --out a folder of its own, such as dist.';
    const message = "The site's destination overlaps the folder of the content or of the cache";
    throw new InputError(error('foreign-output', message, { at: { file: out }, next }));
  }
  const workspace = await openWorkspace(settings.root, onWait);
  try {
    return await writeSite(settings, out, workspace);
  } finally {
    workspace.release();
  }
}

async function writeSite(settings: SiteSettings, out: string, workspace: Workspace): Promise<SiteSummary> {
  const renderer = await findRenderer();
  const key = sha256(fingerprint({ renderer: renderer.id, settings, node: process.version }));
  const pool = new ThreadPool(() => startThread(renderer, settings));
  try {
    const folders = [...listRunFolders(settings), ...listPackFolders(settings.content)];
    const loading = pool.load(workspace.readEntries(key), folders);
    // The threads load meanwhile.
    const [entries, before] = await Promise.all([loading, Promise.resolve(out).then(checkDestination)]);
    const listed = pool.first.list();
    workspace.writeEntries(key, entries);
    const listing = await listed;
    const files = await collectFiles(listing, renderer, key, pool.first);
    await publish(new Map([...files].map(([path, { stamp }]) => [path, stamp])), out, before, async (changed, put) => {
      const pages = changed.filter((path) => files.get(path)?.content === undefined);
      await pool.render([...Map.groupBy(pages, (path) => files.get(path)?.group).values()], put, () => {
        for (const path of changed) {
          const content = files.get(path)?.content;
          if (content !== undefined) put(path, content);
        }
      });
    });
    return listing.summary;
  } finally {
    await pool.stop();
  }
}

async function collectFiles(
  { pages, downloads }: SiteListing,
  renderer: Renderer,
  key: string,
  thread: Thread,
): Promise<Map<string, SiteFile>> {
  const files = new Map<string, SiteFile>();
  const assets = join(renderer.folder, 'public');
  for (const path of listFiles(assets)) files.set(path, { stamp: renderer.id, content: join(assets, path) });
  for (const { path, stamp, source } of downloads) files.set(path, { stamp, content: source });
  // Keys start with a run's stamp, so its pages come together and its report is read once.
  const groups = [...Map.groupBy(pages, ({ cacheKey = '' }) => cacheKey)].sort(([a], [b]) => compareText(a, b));
  for (const [cacheKey, group] of groups) {
    const paths = group.map(({ path }) => path);
    const contents = cacheKey === '' ? await thread.render(paths) : [];
    const stamp = shortHash(`${key} ${cacheKey}`);
    for (const [index, path] of paths.entries()) {
      const content = contents[index];
      files.set(path, content ? { stamp: shortHash(content), content } : { stamp, group: cacheKey.split(' ', 1)[0] });
    }
  }
  return files;
}
