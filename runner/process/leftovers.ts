import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { ignoreFailure } from '../common/failures.ts';
import { isWithin } from '../common/safe-path.ts';
import { hasProc, listProcesses, type ProcessEntry, readWorkingFolders } from './process-table.ts';

/** The agent can read its environment, so the name does not say what runs it. Only the value is looked for. */
export const MARKER_VARIABLE = 'PROCESS_FAMILY';

/** Starts the marker of every program that this Trialbook process runs, so that they can be ended after its death. */
export const OWNER = randomBytes(4).toString('hex');

/** A program and all that it started. */
export interface Family {
  /** A program's marker, or an owner for all of its programs. */
  marker: string;
  /** The program's pid, which is also its session's. */
  leader?: number;
  /** When the program was started, as `performance.now()` gave it. */
  started?: number;
}

let programs = 0;

export function createMarker(): string {
  return `${OWNER}.${++programs}.`;
}

/** Asks the program's own group to stop, and kills at once what left the group and would not hear. */
export function interruptProcesses(family: Family, signal: NodeJS.Signals, spared?: number): void {
  for (const { pid, group } of findMembers(family))
    if (pid !== spared) send(pid, group === family.leader ? signal : 'SIGKILL');
}

/** Kills the family, again and again, since a member may be forking. Returns how many it found at first. */
export async function endProcesses(family: Family): Promise<number> {
  const found = killProcesses(family);
  for (let left = found, pass = 0; left > 0 && pass < 200; pass++) {
    await sleep(5);
    left = killProcesses(family);
  }
  return found;
}

/** Kills every program of an owner, for when there is no time to wait. Returns how many processes it found at first. */
export function killAllOf(owner: string): number {
  const family = { marker: `${owner}.` };
  const found = killProcesses(family);
  for (let left = found, pass = 0; left > 0 && pass < 20; pass++) left = killProcesses(family);
  return found;
}

/**
 * macOS hides the environment of its own programs, such as the shell, so the marker is lost when one leaves its family.
 * Call this once all that ran in `folder` should have ended.
 */
export function endStrays(folder: string): void {
  if (hasProc) return;
  const table = listProcesses();
  for (const { pid } of findStrays(folder, table)) send(pid, 'SIGKILL');
}

/** Those with no parent and no environment to show that work in the folder, and theirs. The user's own shell has a parent. */
export function findStrays(folder: string, table: ProcessEntry[]): ProcessEntry[] {
  const orphans = table.filter((entry) => entry.parent === 1 && !entry.readEnvironment().includes('PATH='));
  const folders = readWorkingFolders(orphans.map(({ pid }) => pid));
  const strays = orphans.filter(({ pid }) => isWithin(folder, folders.get(pid) ?? ''));
  return addDescendants(new Set(strays), table);
}

function killProcesses(family: Family): number {
  const members = findMembers(family);
  for (const { pid } of members) send(pid, 'SIGKILL');
  return members.length;
}

/**
 * Only proof counts: the marker, the leader's session, and descent from a member or a session that one leads. A working
 * directory in the sandbox is no proof, since the user's own shell may be there.
 */
export function findMembers(
  { marker, leader, started = 0 }: Family,
  table: ProcessEntry[] = listProcesses(marker.startsWith(OWNER) ? started : undefined),
): ProcessEntry[] {
  const others = table.filter(({ pid }) => pid !== process.pid);
  const members = new Set(
    others.filter((entry) => entry.session === leader || entry.readEnvironment().includes(`=${marker}`)),
  );
  return addDescendants(members, others);
}

function addDescendants(members: Set<ProcessEntry>, others: ProcessEntry[]): ProcessEntry[] {
  // A Set also visits what is added while it is being walked.
  for (const member of members) {
    for (const entry of others) if (entry.parent === member.pid || entry.session === member.pid) members.add(entry);
  }
  return [...members];
}

function send(pid: number, signal: NodeJS.Signals): void {
  // It may have ended by itself.
  ignoreFailure(() => process.kill(pid, signal));
}
