import { once } from 'node:events';
import { parentPort, Worker, workerData } from 'node:worker_threads';
import { codeOf, messageOf } from '../../common/diagnostic.ts';

/**
 * Calls a function that the module at `url` exports, in a thread of its own. npm's libraries can stall on a pack's
 * patterns, and throw where nothing can catch it when a download is cut off. A thread can be ended, and dies alone.
 */
export async function callInThread<Input, Result>(
  url: URL,
  work: (input: Input) => Promise<Result>,
  input: Input,
  signal?: AbortSignal,
): Promise<Result> {
  const call = { url: url.href, name: work.name, input };
  const worker = new Worker(new URL('./thread.ts', import.meta.url), { workerData: { call }, execArgv: [] });
  const ended = once(worker, 'exit').then(() => Promise.reject(new Error('It ended with no result.')));
  try {
    const [{ result, failure }] = await Promise.race([once(worker, 'message', { signal }), ended]);
    if (failure) throw Object.assign(new Error(failure.message), { code: failure.code });
    return result;
  } finally {
    ended.catch(() => {});
    await worker.terminate();
  }
}

// Not awaited, since the module that is loaded imports this one.
if (workerData?.call) {
  const { url, name, input } = workerData.call;
  import(url)
    .then(async (module) => ({ result: await module[name](input) }))
    // npm's errors would lose their code if they crossed as they are.
    .catch((thrown) => ({ failure: { message: messageOf(thrown), code: codeOf(thrown) } }))
    .then((message) => parentPort?.postMessage(message));
}
