import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration } from '../common/units.ts';
import { freezeChanges } from '../sandbox/freeze.ts';
import type { Task } from '../schema/scenario.ts';
import type { Note } from '../schema/trial.ts';
import type { RunContext } from './context.ts';
import type { Sandbox } from './prepare.ts';
import { describeFailure, SetupFailure } from './setup.ts';
/** A trial's free port, and the programs of its `task.services`. */
export interface Services {
  port: number;
  /** Whether they made this path as they started, such as a log. It is then no change of the agent's. */
  isOwn(path: string): boolean;
  /** May grow until they are stopped. */
  warnings: Note[];
}

const READY_MS = 15_000;
const FOR_GOOD_MS = 2 ** 31 - 1;

/** A command that only starts a daemon must not end, or the daemon would be swept away with it. */
const STAY = ['/bin/sh', '-c', '"$@" && exec sleep 2000000', 'sh'];

const NOT_LISTENING: Note = {
  code: 'service-not-listening',
  message: `No service listened on TRIALBOOK_PORT within ${formatDuration(READY_MS)}, and the trial went on.`,
};

/** The system may offer a port again before the trial that has it begins to listen. */
const taken = new Set<number>();

/** Starts the services, waits until one listens, and ends them after `use`. */
export async function withServices<Result>(
  context: RunContext,
  { services: commands = [] }: Task,
  sandbox: Sandbox,
  use: (services: Services) => Promise<Result>,
): Promise<Result> {
  const port = await takePort();
  const stop = new AbortController();
  const failures: string[] = [];
  const warnings: Note[] = [];
  const { folder, parent, baseline } = sandbox;
  const running = commands.map(async (argv) => {
    const home = mkdtempSync(join(parent, 'v'));
    const result = await context.machine.createLauncher('script', { writable: [folder, home], network: true }).run({
      argv: [...STAY, ...argv],
      cwd: folder,
      env: { ...context.createEnvironment('check', home), TRIALBOOK_PORT: String(port) },
      timeoutMs: FOR_GOOD_MS,
      maxOutputBytes: 64 * 1024,
      signal: AbortSignal.any([context.signal, stop.signal]),
    });
    if (result.aborted) return;
    failures.push(`the service ${describeFailure(argv, result, context.createRedactor(folder))}`);
    warnings.push({ code: 'service-ended', message: `During the trial, ${failures.at(-1)}` });
  });
  try {
    if (commands.length === 0) return await use({ port, isOwn: () => false, warnings });
    const isListening = await waitForPort(port, () => failures.length > 0 || context.signal.aborted);
    if (failures[0]) throw new SetupFailure(failures[0]);
    if (!isListening) warnings.push(NOT_LISTENING);
    const { changes, ignoredChanges, emptyFolders } = await freezeChanges(folder, baseline);
    const own = new Set([...[...changes, ...ignoredChanges].map(({ path }) => path), ...emptyFolders]);
    return await use({ port, isOwn: (path) => own.has(path), warnings });
  } finally {
    stop.abort();
    await Promise.all(running);
    taken.delete(port);
  }
}

async function takePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  if (taken.has(port)) return takePort();
  taken.add(port);
  return port;
}

async function waitForPort(port: number, isHopeless: () => boolean): Promise<boolean> {
  for (const end = performance.now() + READY_MS; performance.now() < end && !isHopeless(); await sleep(50)) {
    const socket = connect(port, 'localhost');
    const [{ status }] = await Promise.allSettled([once(socket, 'connect')]);
    socket.destroy();
    if (status === 'fulfilled') return true;
  }
  return false;
}
