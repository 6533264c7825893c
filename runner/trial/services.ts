import { once } from 'node:events';
import { existsSync, mkdtempSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { connect, createServer } from 'node:net';
import { constants } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS } from '../common/limits.ts';
import { formatDuration } from '../common/units.ts';
import { endStrays } from '../process/leftovers.ts';
import { readStartOrNothing } from '../process/open-file.ts';
import { freezeChanges } from '../sandbox/freeze.ts';
import { SETUP_TIMEOUT_MS, type Task } from '../schema/scenario.ts';
import type { Transcript } from '../schema/transcript.ts';
import type { Change, Note } from '../schema/trial.ts';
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
  /** For work that did not pass: why the services are to blame, if they are. */
  findOutage(work?: ServiceUse): Promise<string | undefined>;
}

/** What an agent did that may have ended a service. */
interface ServiceUse {
  transcript?: Transcript;
  changes: readonly Change[];
}

/** A service that ended before it was stopped. */
interface Exit {
  message: string;
  exitCode: number | null;
}

const READY_MS = 15_000;
/** Not every service uses the port. One that has not opened it by then is taken not to. */
const LATE_MS = 90_000;
const FOR_GOOD_MS = 2 ** 31 - 1;

/** A command that only starts a daemon must not end, or the daemon would be swept away with it. */
const STAY = ['/bin/sh', '-c', '"$@" && : > "$0" && exec sleep 2000000'];

const KILLS = /\b(p?kill|killall|kill-port|fuser)\b/;

const NOT_LISTENING: Note = {
  code: 'service-not-listening',
  message: `No service listened on TRIALBOOK_PORT within ${formatDuration(READY_MS)}, and the trial went on.`,
};

/** The system may offer a port again before the trial that has it begins to listen. */
const taken = new Set<number>();

/** What earlier trials have shown of services that were not listening in time. */
const habits = new WeakMap<Task, 'slow' | 'silent'>();

/** Starts the services, waits until one listens, and ends them after `use`. */
export async function withServices<Result>(
  context: RunContext,
  task: Task,
  sandbox: Sandbox,
  use: (services: Services) => Promise<Result>,
): Promise<Result> {
  const { services: commands = [] } = task;
  const port = await takePort();
  const stop = new AbortController();
  const exits: Exit[] = [];
  const returned: string[] = [];
  const warnings: Note[] = [];
  const { folder, parent, baseline } = sandbox;
  const running = commands.map(async (argv) => {
    const home = mkdtempSync(join(parent, 'v'));
    returned.push(join(home, 'returned'));
    const result = await context.machine.createLauncher('script', { writable: [folder, home], network: true }).run({
      argv: [...STAY, join(home, 'returned'), ...argv],
      cwd: folder,
      env: { ...context.createEnvironment('check', home), TRIALBOOK_PORT: String(port) },
      timeoutMs: FOR_GOOD_MS,
      maxOutputBytes: 64 * 1024,
      signal: AbortSignal.any([context.signal, stop.signal]),
    });
    if (result.aborted) return;
    const message = `the service ${describeFailure(argv, result, context.createRedactor(folder))}`;
    exits.push({ message, exitCode: result.exitCode });
    warnings.push({ code: 'service-ended', message: `During the trial, ${message}` });
  });
  const started = performance.now();
  const waitUntil = (ms: number): Promise<boolean> =>
    waitForPort(port, () => performance.now() - started > ms || exits.length > 0 || context.signal.aborted);
  try {
    if (commands.length === 0)
      return await use({ port, isOwn: () => false, warnings, findOutage: async () => undefined });
    const wasReady = await waitUntil(habits.get(task) === 'slow' ? SETUP_TIMEOUT_MS : READY_MS);
    if (exits[0]) throw new SetupFailure(exits[0].message);
    if (!wasReady) warnings.push(NOT_LISTENING);
    const needsPort = !wasReady && namesPort(task, folder);
    const findOutage = async (work?: ServiceUse): Promise<string | undefined> => {
      const isListening = await waitUntil(wasReady || habits.get(task) === 'silent' ? 0 : LATE_MS);
      const hasQuit = wasReady && !isListening && returned.some((file) => existsSync(file));
      const exit =
        exits[0] ?? (hasQuit ? { message: 'the service ended, and no longer listens', exitCode: 0 } : undefined);
      if (exit) return work && isAgentsDoing(exit, work) ? undefined : `during the trial, ${exit.message}`;
      if (wasReady) return undefined;
      habits.set(task, isListening ? 'slow' : 'silent');
      if (isListening) return 'the service began to listen only after the trial had started. Later trials wait for it';
      return needsPort ? 'no service listened on TRIALBOOK_PORT' : undefined;
    };
    const { changes, ignoredChanges, emptyFolders } = await freezeChanges(folder, baseline);
    const own = new Set([...[...changes, ...ignoredChanges].map(({ path }) => path), ...emptyFolders]);
    return await use({ port, isOwn: (path) => own.has(path), warnings, findOutage });
  } finally {
    // Aborting makes an error with a stack, which most trials have no need to pay for.
    if (commands.length > 0) stop.abort();
    await Promise.all(running);
    endStrays(parent);
    taken.delete(port);
  }
}

/** It stopped the service, or the service broke in a file that it had changed. Without a transcript, a signal tells. */
function isAgentsDoing({ message, exitCode }: Exit, { transcript, changes }: ServiceUse): boolean {
  const hasKilled = transcript
    ? transcript.events.some(
        (event) => event.type === 'tool' && event.tool === 'shell' && KILLS.test(event.target ?? ''),
      )
    : exitCode === null || exitCode === 128 + constants.signals.SIGTERM;
  return hasKilled || changes.some(({ path }) => message.includes(`${path}:`) || message.includes(`${path}", line`));
}

/** Whether the task, or a script that a service starts with, speaks of the port. */
function namesPort(task: Task, folder: string): boolean {
  const scripts = (task.services ?? []).flat().flatMap((word) => word.split(/\s+/));
  const texts = scripts.map((path) => readStartOrNothing(resolve(folder, path), LIMITS.documentBytes).toString());
  return [JSON.stringify(task), ...texts].some((text) => text.includes('TRIALBOOK_PORT'));
}

export async function takePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  if (taken.has(port)) return takePort();
  taken.add(port);
  return port;
}

async function waitForPort(port: number, isHopeless: () => boolean): Promise<boolean> {
  for (; ; await sleep(50)) {
    const socket = connect(port, 'localhost');
    const [{ status }] = await Promise.allSettled([once(socket, 'connect')]);
    socket.destroy();
    if (status === 'fulfilled') return true;
    if (isHopeless()) return false;
  }
}
