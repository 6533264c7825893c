import { availableParallelism } from 'node:os';
import { setFlagsFromString } from 'node:v8';
import { stampFolder } from '../disk/stamp.ts';
import type { Thread } from './thread.ts';

/** A thread takes about as long to start and warm up as this many pages take to render, or folders to read. */
const PAGES_OF_THREAD = 400;
const FOLDERS_OF_THREAD = 25;
const MOST_THREADS = 4;

/** The most pages that a thread holds at once. */
const BATCH = 40;

/** As many of the renderer's threads as the work is worth. */
export class ThreadPool {
  readonly first: Thread;
  readonly #threads: Thread[];
  readonly #start: () => Thread;
  #entries: Uint8Array[] = [];

  constructor(start: () => Thread) {
    this.#start = start;
    this.first = start();
    this.#threads = [this.first];
  }

  /** Brings the entries of the collections up to date, and returns them. Without `earlier` ones, the threads share the reading. */
  async load(earlier: Uint8Array[] | undefined, folders: string[]): Promise<Uint8Array[]> {
    if (earlier) this.first.restore(earlier);
    const threads = this.#grow(earlier ? 1 : folders.length / FOLDERS_OF_THREAD);
    // The threads start up meanwhile.
    const stamps = folders.map((folder) => [folder, stampFolder(folder)] as const);
    const share = (part: number): Map<string, string> =>
      new Map(stamps.filter((_, at) => at % threads.length === part));
    this.#entries = await Promise.all(threads.map((thread, part) => thread.load(share(part))));
    for (const [part, thread] of threads.entries()) thread.restore(this.#entries.toSpliced(part, 1));
    // An empty batch makes a thread list its pages, which the others then do while the first one plans the site.
    for (const thread of threads.slice(1)) thread.render([]);
    return this.#entries;
  }

  /**
   * A group that fits in a batch stays on one thread, which then reads its report once. `meanwhile` is called while the
   * threads warm up.
   */
  async render(
    groups: string[][],
    onPage: (path: string, content: Uint8Array) => void,
    meanwhile: () => void,
  ): Promise<void> {
    // V8 would take a diff's lines for long-lived, and keep each page's markup until a full collection.
    setFlagsFromString('--no-allocation-site-pretenuring');
    const batches = groups.flatMap((paths) =>
      Array.from({ length: Math.ceil(paths.length / BATCH) }, (_, at) => paths.slice(at * BATCH, (at + 1) * BATCH)),
    );
    let next = 0;
    const take = (thread: Thread): { paths: string[]; pages: Promise<Uint8Array[]> } => {
      const paths = batches[next++] ?? [];
      return { paths, pages: thread.render(paths) };
    };
    const work = async (thread: Thread): Promise<void> => {
      // The thread always has a batch in hand, so it never waits for pages to be written.
      for (let [batch, later] = [take(thread), take(thread)]; batch.paths.length > 0; ) {
        const [{ paths }, pages] = [batch, await batch.pages];
        [batch, later] = [later, take(thread)];
        for (const [index, content] of pages.entries()) onPage(paths[index] as string, content);
      }
    };
    const all = this.#grow(groups.flat().length / PAGES_OF_THREAD).map(work);
    try {
      meanwhile();
      await Promise.all(all);
    } finally {
      // After a failure, nothing may still be writing.
      next = batches.length;
      await Promise.allSettled(all);
    }
  }

  async stop(): Promise<void> {
    await Promise.all(this.#threads.map((thread) => thread.stop()));
  }

  #grow(wanted: number): Thread[] {
    while (this.#threads.length + 1 <= Math.min(wanted, availableParallelism(), MOST_THREADS)) {
      this.#threads.push(this.#start());
      this.#threads.at(-1)?.restore(this.#entries);
    }
    return this.#threads;
  }
}
