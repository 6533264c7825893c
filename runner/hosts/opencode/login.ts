import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { findSecretFields } from '../../secrets/find.ts';
import { type Links, readFields } from '../files.ts';
import { parseJson, string } from '../json.ts';
import { openDatabase, readDatabase } from './sqlite.ts';
import { findUserDatabase, findUserFolder } from './user.ts';

/** The user's stored logins. They are used in place, because a refreshed token replaces the old one for good. */
export interface Login {
  providers: string[];
  /** Version 2 keeps logins beside its sessions, so trials have to share this database. */
  database?: string;
  /** What a confined session must be able to write. */
  files: string[];
  /** Puts the logins into a database that a session has to itself. */
  fill?(database: string): void;
  link(home: string): Links;
  readSecrets(): string[];
  close(): void;
}

export const NO_LOGIN: Login = { providers: [], files: [], link: () => [], readSecrets: () => [], close() {} };

export function findLogin(major: 1 | 2): Login {
  return (major === 1 ? findLoginFile() : findLoginDatabase()) ?? NO_LOGIN;
}

function findLoginFile(): Login | undefined {
  const file = join(findUserFolder('data'), 'auth.json');
  if (!existsSync(file)) return undefined;
  return {
    providers: Object.keys(readFields(file)),
    files: [file],
    link: (home) => [[join(home, '.local/share/opencode/auth.json'), file]],
    readSecrets: () => findSecretFields(readFields(file)),
    close() {},
  };
}

/** Never makes the database: version 1 could not open one that version 2 had made. */
function findLoginDatabase(): Login | undefined {
  const database = findUserDatabase();
  const read = (): Record<string, unknown>[] =>
    readDatabase(database, (open) => open.prepare('SELECT integration_id, value FROM credential').all()) ?? [];
  const providers = read().flatMap((row) => string(row.integration_id) ?? []);
  if (providers.length === 0) return undefined;
  // While this connection lasts, SQLite keeps its two side files, so a confined session needs no more of the folder.
  const held = openDatabase(database);
  held?.prepare('SELECT count(*) FROM credential').get();
  return {
    providers,
    database,
    files: ['', '-wal', '-shm'].map((suffix) => database + suffix),
    link: () => [],
    readSecrets: () => read().flatMap((row) => findSecretFields(parseJson(String(row.value)))),
    close: () => held?.isOpen && held.close(),
  };
}
