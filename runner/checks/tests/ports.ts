// Tests that listen on a fixed port fail beside another run of themselves, which says nothing of the code.
import type { ProcessResult } from '../../process/run.ts';

const running = new Set<Promise<unknown>>();
const clashed = new Set<string>();
let lastAlone: Promise<unknown> = Promise.resolve();

export function isPortTaken({ exitCode, stdout, stderr }: ProcessResult): boolean {
  return exitCode !== 0 && /EADDRINUSE|address already in use/i.test(stdout + stderr);
}

/** Starts the tests beside others. If they find their port taken, they are started alone, now and from now on. */
export async function avoidClash(name: string, start: () => Promise<ProcessResult>): Promise<ProcessResult> {
  if (!clashed.has(name)) {
    const result = await runBeside(start);
    if (!isPortTaken(result)) return result;
    clashed.add(name);
  }
  const result = lastAlone.then(() => Promise.allSettled(running)).then(start);
  lastAlone = result.catch(() => undefined);
  return result;
}

async function runBeside(start: () => Promise<ProcessResult>): Promise<ProcessResult> {
  for (let awaited: Promise<unknown> | undefined; awaited !== lastAlone; await awaited) awaited = lastAlone;
  const result = start();
  running.add(result);
  return result.finally(() => running.delete(result));
}
