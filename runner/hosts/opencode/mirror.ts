import { chmodSync, copyFileSync, lstatSync, rmSync } from 'node:fs';
import type { SQLInputValue } from 'node:sqlite';
import { ignoreFailure } from '../../common/failures.ts';
import { fields, number, parseJson } from '../../common/json.ts';
import { readDatabase, writeDatabase } from './stored/sqlite.ts';

// Version 2 keeps logins in the same database as the user's sessions, which a trial must neither see nor add to.

type Row = Record<string, SQLInputValue>;

const POLL_MS = 250;

export function readCredentials(file: string): Row[] {
  return readDatabase(file, (database) => database.prepare('SELECT * FROM credential').all()) ?? [];
}

/**
 * Makes `own` from the `empty` database and the logins in `users`. A refreshed token replaces the old one for good, so it
 * is passed on at once in either direction. The function returned ends that, and deletes `own`.
 */
export function mirrorLogins(users: string, empty: string, own: string): () => void {
  const credentials = readCredentials(users);
  // The addresses of an organisation's settings belong to its login.
  const sources = readDatabase(users, (database) =>
    database.prepare("SELECT * FROM kv WHERE key GLOB 'wellknown:*'").all(),
  );
  copyFileSync(empty, own);
  chmodSync(own, 0o600);
  insert(own, 'credential', credentials);
  insert(own, 'kv', sources ?? []);
  const files = ['', '-wal', '-shm'].map((suffix) => own + suffix);
  const exchange = (): void => {
    // A link that the agent left could lead anywhere.
    if (files.some((file) => ignoreFailure(() => lstatSync(file).isSymbolicLink()))) return;
    const [theirs, ours] = [readCredentials(users), readCredentials(own)];
    renew(users, theirs, ours);
    renew(own, ours, theirs);
  };
  const timer = credentials.some(readExpiry) ? setInterval(exchange, POLL_MS).unref() : undefined;
  return () => {
    clearInterval(timer);
    if (timer) exchange();
    for (const file of files) ignoreFailure(() => rmSync(file));
  };
}

/** The user's database may be of another version, with other columns. */
function insert(file: string, table: string, rows: Row[]): void {
  writeDatabase(file, (database) => {
    const known = database.prepare(`PRAGMA table_info(${table})`).all();
    for (const row of rows) {
      const names = known.map(({ name }) => String(name)).filter((name) => name in row);
      const query = `INSERT OR REPLACE INTO ${table} ("${names.join('", "')}") VALUES (${names.map(() => '?')})`;
      database.prepare(query).run(...names.map((name) => row[name] ?? null));
    }
  });
}

/** Replaces each token in `file` that `others` has a later one for. */
function renew(file: string, rows: Row[], others: Row[]): void {
  for (const row of rows.filter(readExpiry)) {
    const later = others.find((other) => other.id === row.id && readExpiry(other) > readExpiry(row));
    if (!later) continue;
    const query = 'UPDATE credential SET value = ?, time_updated = ? WHERE id = ? AND value = ?';
    writeDatabase(file, (database) =>
      database.prepare(query).run(String(later.value), Date.now(), String(row.id), String(row.value)),
    );
  }
}

/** 0 for a key, which is never refreshed. */
function readExpiry({ value }: Row): number {
  return number(fields(parseJson(String(value))).expires) ?? 0;
}
