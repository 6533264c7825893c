import { execFileSync, spawnSync } from 'node:child_process';
import { closeSync, existsSync, openSync, readdirSync, readFileSync, readSync } from 'node:fs';

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  /** The session where the system tells it, else the group. */
  session: number;
  /** When it started, in a unit that differs between systems. */
  start: string;
  readEnvironment: () => string;
}

export const hasProc = existsSync('/proc/self/stat');

/** The living processes. `youngOnly` lets Linux skip those that started before this one. */
export function listProcesses(youngOnly: boolean): ProcessEntry[] {
  return hasProc ? listFromProc(youngOnly) : listFromPs();
}

let ownStart: number | undefined;

/** When each pid was last seen to be older than this process. No pid comes round again within `REUSE_MS`. */
const seenOld = new Map<string, number>();
const REUSE_MS = 500;

function listFromProc(youngOnly: boolean): ProcessEntry[] {
  ownStart ??= Number(readStat(String(process.pid))?.start);
  const since = youngOnly ? ownStart : 0;
  const now = performance.now();
  return readdirSync('/proc').flatMap((name) => {
    if (!/^\d/.test(name) || (youngOnly && now - (seenOld.get(name) ?? -REUSE_MS) < REUSE_MS)) return [];
    const entry = readStat(name);
    if (!entry || Number(entry.start) >= since) return entry ?? [];
    seenOld.set(name, now);
    return [];
  });
}

const statBuffer = Buffer.alloc(1024);

function readStat(pid: string): ProcessEntry | undefined {
  const text = whileAlive(() => {
    const descriptor = openSync(`/proc/${pid}/stat`, 'r');
    try {
      return statBuffer.toString('latin1', 0, readSync(descriptor, statBuffer));
    } finally {
      closeSync(descriptor);
    }
  });
  // The name, in brackets, may itself hold spaces and brackets.
  const fields = text.slice(text.lastIndexOf(')') + 2).split(' ', 20);
  if (!text || fields[0] === 'Z') return undefined;
  return {
    pid: Number(pid),
    parent: Number(fields[1]),
    group: Number(fields[2]),
    session: Number(fields[3]),
    start: fields[19] ?? '',
    readEnvironment: () => whileAlive(() => readFileSync(`/proc/${pid}/environ`, 'latin1')),
  };
}

/** A process can end, or be another user's, at any read. */
function whileAlive(read: () => string): string {
  try {
    return read();
  } catch {
    return '';
  }
}

/** For macOS, which has no /proc. There `ps` appends the environment of the user's own processes to the command. */
export function listFromPs(): ProcessEntry[] {
  const flags = process.platform === 'darwin' ? '-axEww' : 'axeww';
  const table = execFileSync('/bin/ps', [flags, '-o', 'pid=,ppid=,pgid=,state=,lstart=,command='], {
    encoding: 'latin1',
    env: { LC_ALL: 'C' },
    maxBuffer: 256 * 1024 * 1024,
  });
  return [...table.matchAll(/^ *(\d+) +(\d+) +(\d+) +([^Z\s]\S*) +(\w+ \w+ +\d+ [\d:]+ \d+) (.*)$/gm)].map((row) => ({
    pid: Number(row[1]),
    parent: Number(row[2]),
    group: Number(row[3]),
    session: Number(row[3]),
    start: row[5] ?? '',
    readEnvironment: () => row[6] ?? '',
  }));
}

/** The working folder of each of these that is the user's, for a system without /proc. */
export function readWorkingFolders(pids: number[]): Map<number, string> {
  if (pids.length === 0) return new Map();
  const flags = ['-w', '-a', '-d', 'cwd', '-u', String(process.getuid?.()), '-p', pids.join(), '-Fpn'];
  // It exits 1 when one of them has ended.
  const { stdout } = spawnSync('lsof', flags, {
    encoding: 'utf8',
    env: { PATH: '/usr/sbin:/usr/bin', LC_ALL: 'en_US.UTF-8' },
  });
  return new Map(
    [...(stdout ?? '').matchAll(/^p(\d+)\n(?:f.*\n)?n(.*)$/gm)].map(([, pid, path = '']) => [Number(pid), path]),
  );
}
