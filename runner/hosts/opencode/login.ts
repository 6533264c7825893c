import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parseJson, string } from '../../common/json.ts';
import { findSecretFields } from '../../secrets/find.ts';
import { type Links, readFields } from '../files.ts';
import { readCredentials } from './mirror.ts';
import { findUserDatabase, findUserFolder } from './user.ts';

/** The user's stored logins. A refreshed token replaces the old one for good, so sessions never have a mere copy. */
export interface Login {
  providers: string[];
  /** Version 2's database of logins. */
  database?: string;
  /** What a confined session must be able to write. */
  files: string[];
  link(home: string): Links;
  readSecrets(): string[];
}

export const NO_LOGIN: Login = { providers: [], files: [], link: () => [], readSecrets: () => [] };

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
  };
}

function findLoginDatabase(): Login | undefined {
  const database = findUserDatabase();
  const providers = readCredentials(database).flatMap((row) => string(row.integration_id) ?? []);
  const readSecrets = (): string[] =>
    readCredentials(database).flatMap(({ value }) => findSecretFields(parseJson(String(value))));
  return providers.length > 0 ? { ...NO_LOGIN, providers, database, readSecrets } : undefined;
}
