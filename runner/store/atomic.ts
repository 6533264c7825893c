import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';

export function formatJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

/** A reader sees the old file or the new one, never a part. */
export function replaceFile(file: string, content: string | Buffer, flush = true): void {
  const draft = draftOf(file);
  try {
    writeFileSync(draft, content, { flush });
    renameSync(draft, file);
  } catch (thrown) {
    rmSync(draft, { force: true });
    throw thrown;
  }
}

/** Creates a folder whole and on disk, or not at all. It fails if a folder with files is already there. */
export async function createFolder(folder: string, files: Map<string, string | Buffer>): Promise<void> {
  const draft = draftOf(folder);
  try {
    for (const parent of new Set([...files.keys()].map((path) => dirname(join(draft, path))))) {
      mkdirSync(parent, { recursive: true });
    }
    const queue = files.entries();
    const work = async (): Promise<void> => {
      for (const [path, content] of queue) await writeFile(join(draft, path), content, { flush: true });
    };
    const failed = (await Promise.allSettled([work(), work(), work(), work()])).find(
      ({ status }) => status === 'rejected',
    );
    if (failed) throw (failed as PromiseRejectedResult).reason;
    renameSync(draft, folder);
  } catch (thrown) {
    rmSync(draft, { recursive: true, force: true });
    throw thrown;
  }
}

export function isDraft(name: string): boolean {
  return /^\..*\.draft$/.test(name);
}

function draftOf(path: string): string {
  return join(dirname(path), `.${basename(path)}.${process.pid}.draft`);
}
