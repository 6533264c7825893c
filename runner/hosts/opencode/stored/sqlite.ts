import { statSync } from 'node:fs';
import type { DatabaseSync } from 'node:sqlite';
import { pathToFileURL } from 'node:url';
import { ignoreFailure } from '../../../common/failures.ts';
import { loadSqlite } from '../../../disk/sqlite.ts';

/** Undefined if the database cannot be opened, or is not laid out as `read` expects. */
export function readDatabase<Result>(file: string, read: (database: DatabaseSync) => Result): Result | undefined {
  return useDatabase(file, true, read);
}

export function writeDatabase(file: string, write: (database: DatabaseSync) => void): void {
  useDatabase(file, false, write);
}

/** Never makes the database: version 1 could not open one that version 2 had made. */
function useDatabase<Result>(
  file: string,
  readOnly: boolean,
  use: (database: DatabaseSync) => Result,
): Result | undefined {
  const database = ignoreFailure(() => {
    // An agent can put a FIFO in the place of any of them, and opening that would hang.
    const parts = ['', '-wal', '-shm'].map((suffix) => statSync(file + suffix, { throwIfNoEntry: false }));
    if (!parts[0] || parts.some((part) => part && !part.isFile())) return undefined;
    // With no log beside it nobody is writing, and even a reader would otherwise leave one there.
    const path = readOnly && !parts[1] ? new URL(`${pathToFileURL(file)}?immutable=1`) : file;
    return new (loadSqlite().DatabaseSync)(path, { readOnly, timeout: 1000 });
  });
  if (!database) return undefined;
  const result = ignoreFailure(() => use(database));
  database.close();
  return result;
}
