import { availableParallelism } from 'node:os';
import type { Thread } from './thread.ts';

/** A thread takes about as long to start and warm up as this many pages take to render. */
const PAGES_OF_THREAD = 400;
const MOST_THREADS = 4;

/** About the pages of one run, whose report a thread then reads once. */
const BATCH = 32;

/** Renders `paths` in order, on `first` and on as many more threads as are worth starting. */
export async function renderPages(
  paths: string[],
  first: Thread,
  start: () => Promise<Thread>,
  onPage: (path: string, content: Uint8Array) => void,
): Promise<void> {
  let next = 0;
  const take = async (thread: Thread): Promise<[string, Uint8Array][]> => {
    const batch = paths.slice(next, next + BATCH);
    next += BATCH;
    return (await thread.render(batch)).map((content, index) => [batch[index] as string, content]);
  };
  const work = async (thread: Thread): Promise<void> => {
    // The thread renders one batch while the last is written.
    for (let pages = await take(thread); pages.length > 0; ) {
      const write = async (): Promise<void> => {
        for (const page of pages) onPage(...page);
      };
      [pages] = await Promise.all([take(thread), write()]);
    }
  };
  const help = async (): Promise<void> => {
    const thread = await start();
    await work(thread).finally(thread.stop);
  };
  const count = Math.min(Math.floor(paths.length / PAGES_OF_THREAD), availableParallelism(), MOST_THREADS);
  const all = [work(first), ...Array.from({ length: count - 1 }, help)];
  try {
    await Promise.all(all);
  } finally {
    // After a failure, nothing may still be writing.
    next = paths.length;
    await Promise.allSettled(all);
  }
}
