import { availableParallelism } from 'node:os';
import type { Thread } from './thread.ts';

/** A thread takes about as long to start and warm up as this many pages take to render. */
const PAGES_OF_THREAD = 400;
const MOST_THREADS = 4;

/** The most pages that a thread holds at once. */
const BATCH = 40;

/**
 * Renders the pages on `first` and on as many more threads as are worth starting. A group that fits in a batch stays on
 * one thread, which then reads its report once. `meanwhile` is called while the threads warm up.
 */
export async function renderPages(
  groups: string[][],
  first: Thread,
  start: () => Thread,
  onPage: (path: string, content: Uint8Array) => void,
  meanwhile: () => void,
): Promise<void> {
  const batches = groups.flatMap((paths) =>
    Array.from({ length: Math.ceil(paths.length / BATCH) }, (_, at) => paths.slice(at * BATCH, (at + 1) * BATCH)),
  );
  let next = 0;
  const take = async (thread: Thread): Promise<[string, Uint8Array][]> => {
    const batch = batches[next++] ?? [];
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
    const thread = start();
    await work(thread).finally(thread.stop);
  };
  const count = Math.min(Math.floor(groups.flat().length / PAGES_OF_THREAD), availableParallelism(), MOST_THREADS);
  const all = [work(first), ...Array.from({ length: count - 1 }, help)];
  try {
    meanwhile();
    await Promise.all(all);
  } finally {
    // After a failure, nothing may still be writing.
    next = batches.length;
    await Promise.allSettled(all);
  }
}
