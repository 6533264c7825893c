// Tests that listen on a fixed port fail or hang beside another run of themselves, which says nothing of the code.
import { join } from 'node:path';
import { LIMITS } from '../../common/limits.ts';
import { readStartOrNothing } from '../../process/open-file.ts';
import type { ProcessResult } from '../../process/run.ts';

const LISTENS = /\b(listen|bind|ListenAndServe)\([^)\n]{0,30}?(\b\d{4,5}\b|\b\w*port\b|\bPORT_)/i;

let queue: Promise<unknown> = Promise.resolve();

export function isPortTaken({ exitCode, stdout, stderr }: ProcessResult): boolean {
  return exitCode !== 0 && /EADDRINUSE|address already in use/i.test(stdout + stderr);
}

export function usesFixedPort(sandbox: string, files: string[]): boolean {
  return files.some((file) => LISTENS.test(readStartOrNothing(join(sandbox, file), LIMITS.storedFileBytes).toString()));
}

/** Tests that listen take turns. So do others, once they have found their port taken. */
export async function avoidClash(listens: boolean, start: () => Promise<ProcessResult>): Promise<ProcessResult> {
  const first = listens ? undefined : await start();
  if (first && !isPortTaken(first)) return first;
  const result = queue.then(start);
  queue = result.catch(() => undefined);
  return result;
}
