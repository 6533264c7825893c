import { basename } from 'node:path';
import type { DataStore, LoaderContext } from 'astro/loaders';
import { isWithin } from '../../../runner/common/safe-path.ts';
import { stampFolder } from '../../../runner/disk/stamp.ts';

type Data = Record<string, unknown>;

/** The part of Astro's context that the loaders use. Only the development server has a watcher and a logger. */
interface Context extends Partial<Pick<LoaderContext, 'watcher' | 'logger'>> {
  store: Pick<DataStore, 'keys' | 'delete'> & {
    get(id: string): { digest?: string | number } | undefined;
    set(entry: { id: string; digest: string; data: Data }): boolean;
  };
  parseData(entry: { id: string; data: Data }): Promise<Data>;
  /** In a build, the folders that are this thread's to read, with their stamps. */
  stamps?: Map<string, string>;
}

export interface FolderLoader {
  name: string;
  load(context: Context): Promise<void>;
}

/** A loader with an entry for each folder that `list` gives below `roots`. A folder is read again only when it has changed. */
export function createFolderLoader(
  name: string,
  roots: string[],
  list: () => string[],
  read: (folder: string, stamp: string) => Data,
): FolderLoader {
  const update = async ({ store, parseData, stamps }: Context): Promise<void> => {
    const folders = new Map(
      list().flatMap((folder) => ((stamps?.has(folder) ?? true) ? [[basename(folder), folder]] : [])),
    );
    for (const id of store.keys()) if (!folders.has(id)) store.delete(id);
    for (const [id, folder] of folders) {
      const digest = stamps?.get(folder) ?? stampFolder(folder);
      if (store.get(id)?.digest === digest) continue;
      store.set({ id, digest, data: await parseData({ id, data: read(folder, digest) }) });
    }
  };
  return {
    name,
    async load(context) {
      // A build's cache is dropped when the site's code changes. The development server's is not.
      for (const id of context.watcher ? context.store.keys() : []) context.store.delete(id);
      await update(context);
      watchFolders(context, roots, () => update(context));
    },
  };
}

/** Calls `reload` once the files below `folders` have stopped changing. */
function watchFolders({ watcher, logger }: Context, folders: string[], reload: () => Promise<void>): void {
  let timer: NodeJS.Timeout | undefined;
  watcher?.add(folders).on('all', (_event, path) => {
    if (!folders.some((folder) => isWithin(folder, path))) return;
    clearTimeout(timer);
    timer = setTimeout(() => reload().catch((thrown) => logger?.error(String(thrown))), 200);
  });
}
