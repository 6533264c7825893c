import { execFileSync, spawnSync } from 'node:child_process';
import { closeSync, existsSync, openSync, readdirSync, readFileSync, readSync } from 'node:fs';
import { ignoreFailure } from '../common/failures.ts';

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

/** The living processes. Given a time of `performance.now()`, Linux skips most of those that started before it. */
export function listProcesses(since?: number): ProcessEntry[] {
  if (!hasProc) return listFromPs();
  ownStart ??= Number(readStat(String(process.pid))?.start);
  const oldest = since === undefined ? 0 : ownStart;
  return listPids(since ?? 0)
    .flatMap((pid) => readStat(pid) ?? [])
    .filter(({ start }) => Number(start) >= oldest);
}

let ownStart: number | undefined;

/** No pid comes round again this soon, so one that two such listings hold is the same process. */
const REUSE_MS = 500;

let lastListing = { at: 0, firstSeen: new Map<string, number>() };

function listPids(since: number): string[] {
  const pids = readdirSync('/proc').filter((name) => /^\d/.test(name));
  const at = performance.now();
  const earlier = at - lastListing.at < REUSE_MS ? lastListing.firstSeen : undefined;
  const firstSeen = new Map(pids.map((pid) => [pid, earlier?.get(pid) ?? at]));
  lastListing = { at, firstSeen };
  return pids.filter((pid) => (firstSeen.get(pid) ?? at) >= since);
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
  return ignoreFailure(read) ?? '';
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
