import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { string } from '../../common/json.ts';
import { readDatabase } from './stored/sqlite.ts';
import { findUserDatabase, findUserFolder } from './user.ts';

const QUERY = "SELECT value ->> 'body' AS body FROM kv WHERE key = 'models-dev:v2:catalog'";

/**
 * The file with the list of models that the user's OpenCode last fetched. Trials fetch none, and the list that is built
 * in lacks models newer than the installation.
 */
export function findCatalogue(major: 1 | 2, scratch: string): string | undefined {
  if (major === 1) return [join(findUserFolder('cache'), 'models.json')].find((file) => existsSync(file));
  const body = readDatabase(findUserDatabase(), (database) => string(database.prepare(QUERY).get()?.body));
  if (!body) return undefined;
  writeFileSync(join(scratch, 'models.json'), body);
  return join(scratch, 'models.json');
}
