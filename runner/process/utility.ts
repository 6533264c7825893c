import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';
import { formatCommand } from '../common/units.ts';
import { plainGitEnvironment } from './environment.ts';

export interface UtilityOptions {
  /** Added to `plainGitEnvironment()`. */
  env?: Record<string, string>;
  /** The file to read as stdin. */
  stdin?: string;
  /** Output beyond this ends the call, with `cut` true. So does the time limit. */
  maxBytes?: number;
  timeoutMs?: number;
}

export interface UtilityResult {
  /** Undefined when it was cut, or its shell was killed. */
  exitCode?: number;
  stdout: Buffer;
  stderr: string;
  cut: boolean;
}

type Shell = ChildProcess & Record<'stdin' | 'stdout' | 'stderr', Socket>;

/** Follows a call's output on each stream. No output can hold it, since no program is told it. */
const END = randomUUID();

const idle = new Set<Shell>();

/**
 * Runs one of the small programs that every trial needs, such as `git diff`. A waiting shell starts it, because forking
 * Node takes longer than the program does, and holds up every other trial.
 */
export async function runUtility(
  argv: string[],
  { env = {}, stdin = '/dev/null', maxBytes = 1 << 20, timeoutMs = 120_000 }: UtilityOptions = {},
): Promise<UtilityResult> {
  const [shell = startShell()] = idle;
  idle.delete(shell);
  let cut = false;
  const stop = (): void => {
    if (!cut && shell.pid && shell.exitCode === null && shell.signalCode === null) process.kill(-shell.pid, 'SIGKILL');
    cut = true;
  };
  // The timer also keeps Node alive meanwhile.
  const timer = setTimeout(stop, timeoutMs);
  const variables = Object.entries(env).map(([name, value]) => `${name}=${formatCommand([value])} `);
  const command = `${variables.join('')}${formatCommand(argv)} < ${formatCommand([stdin])}`;
  // In braces, the start of a line runs nothing, should Node die while writing it.
  shell.stdin.write(`{ ${command}; printf ' %s${END}' $? >&2; printf ${END}; }\n`);
  const [out, err] = await Promise.all([readCall(shell.stdout, maxBytes, stop), readCall(shell.stderr, 1 << 20, stop)]);
  clearTimeout(timer);
  const stderr = err.content.toString();
  if (cut || !out.ended || !err.ended) return { stdout: out.content.subarray(0, maxBytes), stderr, cut };
  idle.add(shell);
  const split = stderr.lastIndexOf(' ');
  return { exitCode: Number(stderr.slice(split)), stdout: out.content, stderr: stderr.slice(0, split), cut };
}

/** It ends with its stdin, and so with this process. In a session of its own, Ctrl-C costs no finished trial its patch. */
function startShell(): Shell {
  const shell = spawn('/bin/sh', { cwd: '/', env: plainGitEnvironment(), detached: true }) as Shell;
  for (const handle of [shell, shell.stdin, shell.stdout, shell.stderr]) handle.on('error', () => {}).unref();
  return shell.once('exit', () => idle.delete(shell));
}

/** What a stream says up to `END`, or up to its own end. */
function readCall(stream: Socket, maxBytes: number, stop: () => void): Promise<{ content: Buffer; ended: boolean }> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let [bytes, tail] = [0, ''];
    const finish = (): void => {
      stream.off('data', add).off('close', finish);
      const ended = tail === END;
      resolve({ content: Buffer.concat(chunks, ended ? bytes - END.length : bytes), ended });
    };
    const add = (chunk: Buffer): void => {
      chunks.push(chunk);
      bytes += chunk.length;
      tail = (tail + chunk.subarray(-END.length).toString('latin1')).slice(-END.length);
      if (bytes > maxBytes + END.length) stop();
      if (tail === END) finish();
    };
    if (stream.closed) finish();
    else stream.on('data', add).on('close', finish);
  });
}
