import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ignoreFailure } from '../../common/failures.ts';
import { asFields, type Fields, parseJson, string } from '../../common/json.ts';
import { readDatabase } from './stored/sqlite.ts';
import { findUserDatabase, findUserFolder } from './user.ts';

const QUERY = "SELECT value ->> 'body' AS body FROM kv WHERE key = 'models-dev:v2:catalog'";

/**
 * The file with the list of models that the user's OpenCode last fetched. Trials fetch none, and the list that is built
 * in lacks models newer than the installation.
 */
export function findCatalogue(major: 1 | 2, scratch: string): string | undefined {
  const named = process.env.OPENCODE_MODELS_PATH;
  if (named && existsSync(named)) return resolve(named);
  if (major === 1) return [join(findUserFolder('cache'), 'models.json')].find((file) => existsSync(file));
  const body = readDatabase(findUserDatabase(), (database) => string(database.prepare(QUERY).get()?.body));
  if (!body) return undefined;
  writeFileSync(join(scratch, 'models.json'), body);
  return join(scratch, 'models.json');
}

export function readCatalogue(file: string | undefined): Fields | undefined {
  return file ? ignoreFailure(() => asFields(parseJson(readFileSync(file, 'utf8')))) : undefined;
}

/**
 * Writes the part of a catalogue that the connected providers need, since reading all of it takes most of OpenCode's start.
 * One provider may build on another, whose name then begins its own or stands in its `settings`.
 */
export function narrowCatalogue(whole: Fields, connected: string[], settings: Fields, scratch: string): string {
  const named = JSON.stringify([[...new Set(connected)], settings]);
  const kept = Object.entries(whole).filter(
    ([name]) => named.includes(name) || connected.some((other) => name.startsWith(other)),
  );
  const file = join(scratch, 'connected.json');
  writeFileSync(file, JSON.stringify(Object.fromEntries(kept)));
  return file;
}
