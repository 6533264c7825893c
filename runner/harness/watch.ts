import { watch } from 'chokidar';
import { listAncestors } from '../project/packages.ts';
import { isWithin } from '../schema/safe-path.ts';

const SETTLE_MS = 100;

/**
 * Calls `build` now and after each change to a path that its last call read or looked for, until `signal` aborts.
 * `onIdle` is called once those paths are being watched.
 */
export async function watchSources(
  root: string,
  build: () => Set<string>,
  onIdle: () => void,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    const started = Date.now();
    const paths = build();
    // Folders are watched rather than files, which editors replace and which may not exist yet.
    const wanted = new Set([...paths].flatMap(listAncestors));
    const tops = [root, ...[...paths].filter((path) => !isWithin(root, path))];
    const watcher = watch(tops, { ignored: (path) => !wanted.has(path), alwaysStat: true });
    await new Promise<void>((resolve) => {
      let isReady = false;
      let timer: NodeJS.Timeout | undefined;
      const finish = (): void => {
        signal.removeEventListener('abort', finish);
        clearTimeout(timer);
        resolve();
      };
      watcher.on('all', (event, _path, stats) => {
        // The first scan reports every file. One that changed during the build must not be missed.
        const changedAt = stats?.ctimeMs ?? 0;
        if (!isReady && !(event === 'add' && changedAt >= started - 10 && changedAt <= Date.now())) return;
        clearTimeout(timer);
        timer = setTimeout(finish, SETTLE_MS);
      });
      watcher.on('error', () => {});
      watcher.on('ready', () => {
        isReady = true;
        onIdle();
      });
      signal.addEventListener('abort', finish);
    });
    await watcher.close();
  }
}
