import { closeSync, constants, fstatSync, openSync, readSync, type Stats } from 'node:fs';
import { ignoreFailure } from '../common/failures.ts';

/** Hands an open regular file to `use`. It follows no link at the last step and never waits on a FIFO; those throw. */
export function withRegularFile<Result>(file: string, use: (descriptor: number, stats: Stats) => Result): Result {
  const descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) throw new Error(`${file} is not a regular file`);
    return use(descriptor, stats);
  } finally {
    closeSync(descriptor);
  }
}

/** The first `maxBytes` of a regular file, and the size of the whole. */
export function readStart(file: string, maxBytes: number): { content: Buffer; bytes: number } {
  return withRegularFile(file, (descriptor, { size }) => {
    const content = Buffer.alloc(Math.min(size, maxBytes));
    let filled = 0;
    for (let read = 1; read > 0 && filled < content.length; filled += read) {
      read = readSync(descriptor, content, filled, content.length - filled, filled);
    }
    return { content: content.subarray(0, filled), bytes: size };
  });
}

/** The same content, or none if the file is absent or cannot be read. */
export function readStartOrNothing(file: string, maxBytes: number): Buffer {
  return ignoreFailure(() => readStart(file, maxBytes).content) ?? Buffer.alloc(0);
}
