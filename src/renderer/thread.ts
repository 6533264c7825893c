// The renderer's entry. runner/site/thread.ts starts it.
import { on } from 'node:events';
import { type MessagePort, parentPort } from 'node:worker_threads';
import type { RendererCalls } from '../../runner/schema/site.ts';
import { listAllDownloads } from '../data/downloads.ts';
import { loadCollections, restoreEntries } from './collections.ts';
import { listPages, openApp, type RouteStyles, renderPage } from './pages.ts';
import { describeSite } from './site-summary.ts';

const calls: RendererCalls<RouteStyles> = {
  open: async (styles) => openApp(styles),
  restore: async (parts) => parts.forEach(restoreEntries),
  load: loadCollections,
  async list() {
    const pages = [...(await listPages())].map(([path, { cacheKey }]) => ({ path, cacheKey }));
    return { pages, downloads: await listAllDownloads(), summary: await describeSite() };
  },
  async render(paths) {
    await listPages();
    const pages: Uint8Array<ArrayBuffer>[] = [];
    for (const path of paths) pages.push(await renderPage(path));
    return pages;
  },
};

// A call that throws ends the thread, and so reaches the command with its message and code.
async function answer(port: MessagePort): Promise<void> {
  for await (const [[name, ...values]] of on(port, 'message')) {
    const result = await Reflect.apply(calls[name as keyof RendererCalls], calls, values);
    port.postMessage(result, name === 'render' ? result.map(({ buffer }: Uint8Array) => buffer) : []);
  }
}

if (parentPort) answer(parentPort);
