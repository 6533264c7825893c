import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { codeOf, messageOf } from '../common/diagnostic.ts';
import { findExecutable } from './executable.ts';
import { createMarker, endProcesses, interruptProcesses, MARKER_VARIABLE } from './leftovers.ts';
import { collectOutput, splitLines } from './output.ts';

export interface ProcessOptions {
  argv: readonly string[];
  cwd: string;
  /** The whole environment: nothing is inherited. `PWD` is set to `cwd`. */
  env: Record<string, string>;
  /** Written to stdin, which is then closed. Without it stdin is empty. */
  input?: string;
  timeoutMs: number;
  signal?: AbortSignal;
  /** Asks the program to stop at its time limit or an abort, before it is killed. SIGTERM unless given. */
  stopSignal?: 'SIGINT' | 'SIGTERM';
  /** The command line of a program that starts this one and ends with it. It may write a report to descriptor 3. */
  wrapper?: string[];
  /** How much to keep of each of stdout and stderr: the start and the end. */
  maxOutputBytes: number;
  /** Takes stdout line by line instead. A line over `maxBytes` arrives as its start, with `cut` true. */
  lines?: { maxBytes: number; onLine: (line: string, cut: boolean) => void };
  /** Sees stderr as it arrives; it is still collected. */
  onStderr?: (text: string) => void;
}

export interface ProcessResult {
  /** Null after a signal, or when it did not start. */
  exitCode: number | null;
  stdout: string;
  stderr: string;
  outputCut: boolean;
  timedOut: boolean;
  aborted: boolean;
  /** Why it did not start. */
  startError?: string;
  durationMs: number;
  /** How many processes it left running, which were then ended. */
  leftovers?: number;
  /** What the wrapper reported. */
  report?: string;
}

const GRACE_MS = 2000;
const DRAIN_MS = 1000;

/** Runs a program without a shell. When this returns, the program and all that it provably started are gone. */
export async function runProcess(options: ProcessOptions): Promise<ProcessResult> {
  const { cwd, signal, wrapper } = options;
  const [name = '', ...args] = options.argv;
  const result: ProcessResult = {
    exitCode: null,
    stdout: '',
    stderr: '',
    durationMs: 0,
    outputCut: false,
    timedOut: false,
    aborted: signal?.aborted ?? false,
  };
  if (result.aborted) return result;
  if ([...options.argv, ...Object.values(options.env)].some((text) => text.includes('\0')))
    return { ...result, startError: `the command or the environment of "${name}" holds a NUL character` };
  const program = findExecutable(name, options.env.PATH, cwd);
  if (!program) return { ...result, startError: `"${name}" was not found, or is not executable` };

  const marker = createMarker();
  const [file = '', ...rest] = [...(wrapper ?? []), program, ...args];
  const started = performance.now();
  let child: ChildProcess;
  try {
    child = spawn(file, rest, {
      cwd,
      env: { ...options.env, PWD: cwd, [MARKER_VARIABLE]: marker },
      // A session of its own keeps the terminal's Ctrl-C and /dev/tty away from it.
      detached: true,
      stdio: [options.input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe', wrapper ? 'pipe' : 'ignore'],
    });
    await once(child, 'spawn');
  } catch (thrown) {
    // The program was just found, so what is missing is its interpreter.
    const fault = `"${name}" has CRLF line endings, or its #! line names a program that does not exist`;
    return { ...result, startError: codeOf(thrown) === 'ENOENT' && existsSync(cwd) ? fault : messageOf(thrown) };
  }
  const family = { marker, leader: child.pid, started };
  const closed = new Promise((resolve) => child.on('error', () => {}).once('close', resolve));
  child.stdin?.on('error', () => {}).end(options.input);

  const stdout = collectOutput(options.maxOutputBytes);
  const stderr = collectOutput(options.maxOutputBytes);
  const lines = options.lines && splitLines(options.lines.maxBytes, options.lines.onLine);
  child.stdout?.on('data', (lines ?? stdout).write);
  child.stderr?.on('data', (chunk: Buffer) => {
    stderr.write(chunk);
    options.onStderr?.(chunk.toString());
  });
  const status = collectOutput(4096);
  child.stdio[3]?.on('data', status.write);

  let forced: NodeJS.Timeout | undefined;
  const stop = (reason: 'timedOut' | 'aborted'): void => {
    if (forced) return;
    result[reason] = true;
    // The wrapper would take the program with it, before that could say what it has spent.
    interruptProcesses(family, options.stopSignal ?? 'SIGTERM', wrapper && child.pid);
    forced = setTimeout(() => child.kill('SIGKILL'), GRACE_MS);
  };
  const abort = (): void => stop('aborted');
  // After other work has held up the event loop, timers fire before it hears of a program that ended in time.
  let expiry: NodeJS.Immediate | undefined;
  const timer = setTimeout(() => {
    expiry = setImmediate(() => stop('timedOut'));
  }, options.timeoutMs);
  signal?.addEventListener('abort', abort);

  // `exit`, not the end of the output: a leftover process can hold the pipes open.
  result.exitCode = await new Promise((resolve) => child.once('exit', resolve));
  result.durationMs = Math.round(performance.now() - started);
  clearTimeout(timer);
  clearImmediate(expiry);
  clearTimeout(forced);
  signal?.removeEventListener('abort', abort);
  result.leftovers = await endProcesses(family);

  const giveUp = setTimeout(() => {
    for (const stream of child.stdio) stream?.destroy();
  }, DRAIN_MS);
  await closed;
  clearTimeout(giveUp);
  lines?.end();
  if (wrapper) result.report = status.text();
  return { ...result, stdout: stdout.text(), stderr: stderr.text(), outputCut: stdout.isCut() || stderr.isCut() };
}
