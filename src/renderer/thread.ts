// The renderer's entry. runner/site/thread.ts starts it, and makes one call at a time.
import { parentPort } from 'node:worker_threads';
import type { RendererCalls } from '../../runner/schema/site.ts';
import { listAllDownloads } from '../data/downloads.ts';
import { loadCollections, restoreEntries } from './collections.ts';
import { listPages, openApp, type RouteStyles, renderPage } from './pages.ts';
import { describeSite } from './site-summary.ts';

const calls: RendererCalls<RouteStyles> = {
  async open(styles, entries) {
    openApp(styles);
    if (entries) restoreEntries(entries);
  },
  async list() {
    const entries = await loadCollections();
    const pages = [...(await listPages())].map(([path, { cacheKey }]) => ({ path, cacheKey }));
    return { entries, pages, downloads: await listAllDownloads(), summary: await describeSite() };
  },
  async render(paths) {
    const pages: Uint8Array<ArrayBuffer>[] = [];
    for (const path of paths) pages.push(await renderPage(path));
    return pages;
  },
};

// A call that throws ends the thread, and so reaches the command with its message and code.
parentPort?.on('message', async ([name, ...values]: [keyof RendererCalls, ...unknown[]]) => {
  const result = await Reflect.apply(calls[name], calls, values);
  parentPort?.postMessage(result, name === 'render' ? result.map(({ buffer }: Uint8Array) => buffer) : []);
});
