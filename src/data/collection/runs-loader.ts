import { basename, join } from 'node:path';
import type { Loader, LoaderContext } from 'astro/loaders';
import { isWithin } from '../../../runner/common/safe-path.ts';
import { listRunFolders, type RunLocation, runsFolder, tryReadRun } from '../../../runner/store/runs.ts';
import { describeRun } from './run-entry.ts';
import { stampFolder } from './stamp.ts';

/** An entry for each run's folder. A report is read again only when its folder has changed. */
export function createRunsLoader(location: RunLocation): Loader {
  return {
    name: 'runs',
    async load(context) {
      // A build's cache is dropped when the site's code changes. The development server's is not.
      if (context.watcher) context.store.clear();
      await loadRuns(location, context);
      watchFolders(context, [runsFolder(location), join(location.root, '.atlante')], () => loadRuns(location, context));
    },
  };
}

/** Under the development server, calls `reload` once the files below `folders` have stopped changing. */
export function watchFolders({ watcher, logger }: LoaderContext, folders: string[], reload: () => Promise<void>): void {
  let timer: NodeJS.Timeout | undefined;
  watcher?.add(folders).on('all', (_event, path) => {
    if (!folders.some((folder) => isWithin(folder, path))) return;
    clearTimeout(timer);
    timer = setTimeout(() => reload().catch((thrown) => logger.error(String(thrown))), 200);
  });
}

async function loadRuns(location: RunLocation, { store, parseData }: LoaderContext): Promise<void> {
  const folders = new Map(listRunFolders(location).map((folder) => [basename(folder), folder]));
  for (const id of store.keys()) if (!folders.has(id)) store.delete(id);
  for (const [id, folder] of folders) {
    const stamp = stampFolder(folder);
    if (store.get(id)?.digest === stamp) continue;
    const run = tryReadRun(folder);
    const content = 'report' in run ? describeRun(run) : { problem: run.problem };
    const unfinished = 'report' in run && run.report.status === 'running' ? run.report : undefined;
    store.set({ id, digest: stamp, data: await parseData({ id, data: { folder, stamp, unfinished, ...content } }) });
  }
}
