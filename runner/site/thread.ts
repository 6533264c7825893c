import { getCompileCacheDir } from 'node:module';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { RendererCalls } from '../schema/site.ts';
import type { Renderer } from './renderer.ts';
import type { SiteSettings } from './settings.ts';

/** From a limit of 2 GiB on, V8 lets a heap grow fourfold between collections, which doubles the memory of a build. */
const HEAP = { maxYoungGenerationSizeMb: 96, maxOldGenerationSizeMb: 2000 };

/** A running renderer. It answers its calls in order. */
export interface Thread extends Pick<RendererCalls, 'restore' | 'load' | 'list' | 'render'> {
  stop(): Promise<unknown>;
}

export function startThread(renderer: Renderer, settings: SiteSettings): Thread {
  // A thread does not inherit the cache of compiled code. It would take `undefined` for a folder's name.
  const env = { NODE_COMPILE_CACHE: getCompileCacheDir() ?? '', ...process.env };
  const worker = new Worker(join(renderer.folder, 'thread.mjs'), { workerData: settings, resourceLimits: HEAP, env });
  const waiting: { resolve(result: unknown): void; reject(thrown: Error): void }[] = [];
  let failure: Error | undefined;
  worker.on('message', (result) => waiting.shift()?.resolve(result));
  worker.on('error', (thrown: Error) => {
    failure = thrown;
    for (const { reject } of waiting.splice(0)) reject(thrown);
  });
  const call = <Result>(...message: [keyof RendererCalls, ...unknown[]]): Promise<Result> => {
    worker.postMessage(message);
    const result = new Promise<Result>((resolve, reject) =>
      failure ? reject(failure) : waiting.push({ resolve, reject }),
    );
    // A failure reaches every later call too, so only the last one need be awaited.
    result.catch(() => {});
    return result;
  };
  call('open', renderer.pages);
  return {
    restore: (parts) => call('restore', parts),
    load: (stamps) => call('load', stamps),
    list: () => call('list'),
    render: (paths) => call('render', paths),
    stop: () => worker.terminate(),
  };
}
