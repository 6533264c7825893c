import { once } from 'node:events';
import { getCompileCacheDir } from 'node:module';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { RendererCalls } from '../schema/site.ts';
import type { Renderer } from './renderer.ts';
import type { SiteSettings } from './settings.ts';

/** From a limit of 2 GiB on, V8 lets a heap grow fourfold between collections, which doubles the memory of a build. */
const HEAP = { maxYoungGenerationSizeMb: 48, maxOldGenerationSizeMb: 2000 };

/** A running renderer. It takes one call at a time. */
export interface Thread extends Pick<RendererCalls, 'list' | 'render'> {
  stop(): Promise<unknown>;
}

export function startThread(renderer: Renderer, settings: SiteSettings, entries?: Uint8Array): Thread {
  // A thread does not inherit the cache of compiled code. It would take `undefined` for a folder's name.
  const env = { NODE_COMPILE_CACHE: getCompileCacheDir() ?? '', ...process.env };
  const worker = new Worker(join(renderer.folder, 'thread.mjs'), { workerData: settings, resourceLimits: HEAP, env });
  const call = async <Result>(...message: [keyof RendererCalls, ...unknown[]]): Promise<Result> => {
    worker.postMessage(message);
    return (await once(worker, 'message'))[0];
  };
  const opened = call('open', renderer.pages, entries);
  return {
    list: () => opened.then(() => call('list')),
    render: (paths) => opened.then(() => call('render', paths)),
    stop: () => worker.terminate(),
  };
}
