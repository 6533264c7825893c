import { existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Diagnostic } from '../common/diagnostic.ts';
import { isWithin } from '../common/safe-path.ts';
import { findRealPath } from '../disk/disk.ts';
import { readGit } from '../git/read.ts';
import type { Log, PastFormat } from '../hosts/past/format.ts';
import { PastReading, type PastSession } from '../hosts/past/reading.ts';
import { listLogs } from './logs.ts';

export interface SessionFilter {
  host?: string;
  /** Sessions that started before this, in milliseconds, are left out. */
  since?: number;
  /** A file or a folder of logs, in place of the hosts' own. */
  from?: string;
}

/** A session on disk, of which only the start has been read. */
export interface StoredSession {
  host: string;
  format: PastFormat;
  logs: [Log, ...Log[]];
  /** The checkout that it ran in, or its folder if that is none of this project's. */
  root: string;
  /** The older sessions that began with the very same record, as does the one that it was forked from. */
  elders: Unrelated[];
  /** Changes when one of its logs does. */
  stamp: string;
}

type Unrelated = Omit<StoredSession, 'elders'>;

export interface Found {
  /** The latest first. */
  sessions: StoredSession[];
  /** The project's folder, and the same in each of git's other worktrees. */
  checkouts: string[];
  /** They come from `from`, and none of them ran in this project. */
  isForeign: boolean;
  warnings: Diagnostic[];
}

/** Where Trialbook's own trials run. */
const SANDBOX = /\/[0-9a-z]{4}\/project$/;

export async function findSessions(root: string, { host, since = 0, from }: SessionFilter = {}): Promise<Found> {
  const { logs, warnings } = await listLogs(from, host);
  const checkouts = await listCheckouts(root);
  const children = Map.groupBy(logs, ({ parent }) => parent);
  const all = (children.get(undefined) ?? []).map((log) => {
    const folder = log.folder && (findRealPath(log.folder) ?? log.folder);
    const around = checkouts.find((one) => folder && isWithin(one, folder));
    // Git no longer lists a worktree that was removed.
    const checkout =
      around && folder?.slice(around.length).includes('worktrees/') && !existsSync(folder) ? folder : around;
    // Paths in the log are as the host saw them, which may be through a link.
    const own =
      checkout &&
      log.folder?.endsWith(folder?.slice(checkout.length) ?? '') &&
      log.folder.slice(0, log.folder.length - (folder ?? '').length + checkout.length);
    const family: [Log, ...Log[]] = [log, ...(children.get(log.id) ?? [])];
    const stamp = family.map((one) => one.stamp).join();
    const session = { host: log.host, format: log.format, logs: family, stamp };
    return { ...session, root: own || checkout || (log.folder ?? ''), isOwn: checkout !== undefined };
  });
  const isForeign = from !== undefined && !all.some(({ isOwn }) => isOwn);
  const others = all.filter(({ isOwn, root: folder }) => !isOwn && !SANDBOX.test(folder));
  const sessions = addElders([
    ...all.filter(({ isOwn }) => isOwn),
    ...(isForeign ? others : await pickRemoved(root, others)),
  ])
    .filter(({ host: name, logs: [{ startedAt = 0 }] }) => name === (host ?? name) && startedAt >= since)
    .sort((a, b) => (b.logs[0].startedAt ?? 0) - (a.logs[0].startedAt ?? 0));
  return { sessions, checkouts, isForeign, warnings };
}

export function readSession({ host, format, logs, root }: Unrelated): PastSession {
  const [{ id, startedAt = 0, folder }] = logs;
  const reading = new PastReading(root, startedAt, folder);
  format.read(logs, reading);
  return {
    id: reading.id ?? id,
    host,
    root,
    startedAt,
    ...reading.build(),
  };
}

/** The sessions of worktrees that have been removed: their folder is gone, and they began at one of this repository's commits. */
async function pickRemoved(root: string, sessions: Unrelated[]): Promise<Unrelated[]> {
  const gone = sessions.filter(
    ({ logs: [{ commit = '', folder = '' }] }) => /^[0-9a-f]+$/.test(commit) && !existsSync(folder),
  );
  if (gone.length === 0) return [];
  const commits = gone.map(({ logs: [{ commit }] }) => `${commit}\n`).join('');
  const [types = '', place = ''] = await Promise.all([
    readGit(root, ['cat-file', '--batch-check=%(objecttype)'], commits),
    readGit(root, ['rev-parse', '--show-prefix']),
  ]).catch(() => []);
  const lines = types.split('\n');
  return gone.flatMap((session, at) => {
    // Of a project in a subfolder, only the sessions in that folder.
    const start = `${session.root}/`.lastIndexOf(`/${place}`);
    return lines[at] === 'commit' && start >= 0
      ? { ...session, root: session.root.slice(0, start + place.length) }
      : [];
  });
}

function addElders(sessions: Unrelated[]): StoredSession[] {
  const compareAges = (a: Unrelated, b: Unrelated): number => {
    const [first, second] = [statSync(a.logs[0].file), statSync(b.logs[0].file)];
    return first.birthtimeMs - second.birthtimeMs || first.size - second.size;
  };
  return [...Map.groupBy(sessions, ({ host, logs: [log] }) => `${host} ${log.startedAt ?? log.id}`).values()].flatMap(
    (kin) =>
      kin.sort(compareAges).map((session, at) => ({
        ...session,
        elders: kin.slice(0, at).filter(({ logs: [{ id }] }) => id !== session.logs[0].id),
      })),
  );
}

/** The deepest first, since a worktree may lie inside the project. */
async function listCheckouts(root: string): Promise<string[]> {
  const ask = (...args: string[]): Promise<string> => readGit(root, args).catch(() => '');
  const [listing, place] = await Promise.all([
    ask('worktree', 'list', '--porcelain'),
    ask('rev-parse', '--show-prefix'),
  ]);
  const others = (listing.match(/(?<=^worktree ).+/gm) ?? []).map((folder) => resolve(join(folder, place)));
  return [...new Set([root, ...others])].sort((a, b) => b.length - a.length);
}
