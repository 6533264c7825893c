import { basename, dirname } from 'node:path';
import { escapePath } from 'tinyglobby';
import { type Fields, fields, list, number, string } from '../../../common/json.ts';
import type { Head, Log, PastFormat } from '../../past/format.ts';
import type { PastReading } from '../../past/reading.ts';
import { Parts } from '../parts.ts';
import { readGiven } from '../reader.ts';
import { findUserDatabase } from '../user.ts';
import { readRows } from './database.ts';
import { readDatabase } from './sqlite.ts';

/** The same file has tables of logins, which are never asked for. */
const TABLES = [
  { major: 2, sessions: 'session_v2', steps: 'session_message' },
  { major: 1, sessions: 'session', steps: 'part' },
] as const;

const KNOWN = /^(user|assistant|compaction|given|system|synthetic|idle|.*-switched)$/;

export const PAST: PastFormat = {
  locate: () => ({ folder: dirname(findUserDatabase()), patterns: [escapePath(basename(findUserDatabase()))] }),
  readHeads([first], file) {
    if (isDatabase(file)) return listSessions(file);
    const { id, directory, parentID, time } = fields(first, 'info');
    const head = {
      id: String(id),
      parent: string(parentID),
      folder: string(directory),
      startedAt: number(fields(time).created),
    };
    return id && first?.messages ? [head] : [];
  },
  read(logs, reading) {
    const parts = new Parts(reading.recorder);
    const rows = logs.flatMap((log) => listRows(log, reading));
    // Version 1 dates the parts that a fork copies anew, but not their messages.
    for (const row of rows) {
      const created = number(fields(row, 'message', 'time').created);
      if (created && created < reading.startedAt) row.time = created;
    }
    // The instructions are stored with no time, and count from the start.
    for (const row of rows) if (row.type === 'given') readGiven(reading, row);
    for (const row of rows.filter(({ type }) => type !== 'given')) {
      const [message, part] = [fields(row, 'message'), fields(row, 'part')];
      const text = string(message.text) ?? (part.type === 'text' && !part.synthetic && string(part.text));
      if (row.type === 'user' && text && !row.parent) reading.prompt(text, row.time);
      else if (KNOWN.test(String(row.type))) parts.addRow(row, (time, subagent) => reading.place(time, subagent));
      else reading.skip(row.type);
    }
  },
};

function isDatabase(file: string): boolean {
  return file.endsWith('.db') || file === findUserDatabase();
}

/** Version 2 keeps a session of version 1 under the same id, and its own is the one that goes on. */
function listSessions(file: string): Head[] {
  const heads = TABLES.flatMap(({ major, sessions, steps }) => {
    const query = `SELECT id, directory, time_created AS time,
      (SELECT count(*) || ' ' || max(time_updated) FROM ${steps} WHERE session_id = s.id) AS latest
      FROM ${sessions} s WHERE parent_id IS NULL`;
    const rows = readDatabase(file, (database) => database.prepare(query).all()) ?? [];
    return rows.flatMap(({ id, directory, time, latest }) =>
      latest ? { id: String(id), folder: string(directory), startedAt: number(time), stamp: `${major} ${latest}` } : [],
    );
  });
  return [...new Map(heads.toReversed().map((head) => [head.id, head])).values()];
}

/** What `opencode export` writes has the same messages and parts as the database. */
function listRows({ file, id, parent, stamp }: Log, reading: PastReading): Fields[] {
  if (isDatabase(file)) return readRows({ file, title: id, major: stamp?.startsWith('1') ? 1 : 2 }, 0);
  return [...reading.readRecords(file)]
    .flatMap(({ messages }) => list(messages))
    .flatMap((one) => {
      const { info: message = one, parts = [{}] } = fields(one);
      const { id: step, role, type = role, time } = fields(message);
      return list(parts).map((part) => ({ parent, step, type, message, part, time: fields(time).created }));
    });
}
