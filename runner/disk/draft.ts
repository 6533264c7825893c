import { randomBytes } from 'node:crypto';
import { closeSync, fsync, mkdirSync, openSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { listFolder, removePath } from './disk.ts';
import { finishMoves, hasMovesLeft, type Move, makeMoves } from './moves.ts';
import { openScratch, type Scratch, sweepScratch } from './scratch.ts';
import { isOutOfSpace, noteFull } from './space.ts';

export type Content = string | Uint8Array;

/** A file's new content, or without any, its removal. */
export interface FileChange {
  path: string;
  content?: Content;
  mode?: number;
}

/** The second form is that of the runs which release 0.1.0 was writing or deleting. */
const DRAFT_NAME = /^\.trialbook-[\da-f]{12}\.draft$|^\.\d{4}-\d\d-\d\dT[\da-f-]+\.\d+\.(draft|deleted)$/;

/**
 * How every file and folder appears: it is staged in a hidden folder of `parent`, and then moved into place. Whenever
 * the process is killed, the next sweep leaves all of a commit or none of it.
 */
export class Draft {
  readonly #scratch: Scratch;
  #staged = 0;

  constructor(parent: string) {
    mkdirSync(parent, { recursive: true });
    sweepDrafts(parent);
    this.#scratch = openScratch(() => createPath(parent));
  }

  /** A name that is free in the draft. */
  reserve(): string {
    return String(++this.#staged);
  }

  locate(staged: string): string {
    return join(this.#scratch.folder, staged);
  }

  /** Stages what was written deeper in the draft. */
  adopt(path: string): string {
    const staged = this.reserve();
    renameSync(path, this.locate(staged));
    return staged;
  }

  stageFile(content: Content, { mode, flush = true }: { mode?: number; flush?: boolean } = {}): string {
    const staged = this.reserve();
    try {
      writeFileSync(this.locate(staged), content, { mode, flush });
    } catch (thrown) {
      this.#drop(staged, thrown);
    }
    return staged;
  }

  /** As `stageFile`, but other work goes on until the disk has it. */
  async stageMeanwhile(content: Content): Promise<string> {
    const staged = this.reserve();
    await writeFlushed(this.locate(staged), content).catch((thrown) => this.#drop(staged, thrown));
    return staged;
  }

  async stageFolder(files: Map<string, Content>): Promise<string> {
    const staged = this.reserve();
    const folder = this.locate(staged);
    for (const parent of new Set([folder, ...[...files.keys()].map((path) => dirname(join(folder, path)))])) {
      mkdirSync(parent, { recursive: true });
    }
    const queue = files.entries();
    const work = async (): Promise<void> => {
      for (const [path, content] of queue) await writeFlushed(join(folder, path), content);
    };
    const results = await Promise.allSettled([work(), work(), work(), work()]);
    for (const result of results) if (result.status === 'rejected') this.#drop(staged, result.reason);
    return staged;
  }

  commit(moves: Move[]): void {
    makeMoves(this.#scratch.folder, moves);
  }

  /** Drops what was staged and not committed. */
  close(): void {
    if (hasMovesLeft(this.#scratch.folder)) this.#scratch.release();
    else this.#scratch.remove();
  }

  /** A part of a file would keep the space that a smaller one could use. */
  #drop(staged: string, thrown: unknown): never {
    if (isOutOfSpace(thrown)) noteFull(dirname(this.#scratch.folder));
    removePath(this.locate(staged));
    throw thrown;
  }
}

export async function withDraft<Result>(parent: string, work: (draft: Draft) => Promise<Result>): Promise<Result> {
  const draft = new Draft(parent);
  try {
    return await work(draft);
  } finally {
    draft.close();
  }
}

/** Changes files below `root` together. `flush` waits until the disk has them. */
export function changeFiles(root: string, changes: FileChange[], flush = false): void {
  const draft = new Draft(root);
  try {
    draft.commit(
      changes.map(({ path, content, mode }) => ({
        path,
        staged: content === undefined ? undefined : draft.stageFile(content, { mode, flush }),
      })),
    );
  } finally {
    draft.close();
  }
}

/** A reader sees the old file or the new one, never a part. */
export function replaceFile(file: string, content: Content, flush = true): void {
  changeFiles(dirname(file), [{ path: basename(file), content }], flush);
}

/** Takes a seized folder out of sight in one step, by making it a draft, and then removes it. It needs no free space. */
export function discardFolder(seized: Scratch): void {
  const hidden = createPath(dirname(seized.folder));
  try {
    renameSync(seized.folder, hidden);
    seized.folder = hidden;
  } catch (thrown) {
    // Even a new name can need space.
    if (!isOutOfSpace(thrown)) {
      seized.release();
      throw thrown;
    }
  }
  seized.remove();
}

/** Finishes or drops each draft in `parent` whose process is dead. */
export function sweepDrafts(parent: string): void {
  const drafts = listFolder(parent).filter((entry) => entry.isDirectory() && DRAFT_NAME.test(entry.name));
  sweepScratch(
    drafts.map(({ name }) => join(parent, name)),
    finishMoves,
  );
}

const flushFile = promisify(fsync);

/** Only the flush takes long enough to be worth a turn in the thread pool. */
async function writeFlushed(file: string, content: Content): Promise<void> {
  const descriptor = openSync(file, 'w');
  try {
    writeFileSync(descriptor, content);
    await flushFile(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

function createPath(parent: string): string {
  return join(parent, `.trialbook-${randomBytes(6).toString('hex')}.draft`);
}
