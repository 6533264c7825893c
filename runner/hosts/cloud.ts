import { homedir } from 'node:os';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { parseJson } from '../common/json.ts';
import { decodeText } from '../common/text.ts';
import { listNamedFiles } from '../process/environment.ts';
import { findSecretFields, findSecretVariables } from '../secrets/find.ts';
import type { Environment } from './environment.ts';
import { type Links, readSmallFile } from './files.ts';

/** Where each cloud's tools keep their login, below HOME, and the files there that hold credentials. */
const CLOUDS = {
  aws: { folder: '.aws', files: ['credentials', 'config', '{sso,cli,login}/cache/*.json'] },
  google: { folder: '.config/gcloud', files: ['application_default_credentials.json'] },
  azure: { folder: '.azure', files: ['msal_token_cache.json', 'service_principal_entries.json'] },
};

export type Cloud = keyof typeof CLOUDS;

/** Puts the login of the cloud that serves the model into a session's HOME. */
export function linkCloudLogin(cloud: Cloud | undefined, home: string): Links {
  return cloud ? [[join(home, CLOUDS[cloud].folder), join(homedir(), CLOUDS[cloud].folder)]] : [];
}

/** The credentials in the cloud's login, and in the files that variables point at. */
export function findCloudSecrets(cloud: Cloud | undefined, env: Environment): string[] {
  const stored = cloud && globSync(CLOUDS[cloud].files, { cwd: join(homedir(), CLOUDS[cloud].folder), absolute: true });
  const bare = Object.keys(env).flatMap((name) => (/(TOKEN|KEY|SECRET|PASSWORD)_FILE$/.test(name) ? [env[name]] : []));
  return [...(stored ?? []), ...listNamedFiles(env)].flatMap((file) => {
    const text = decodeText(readSmallFile(file) ?? Buffer.alloc(0)).trim();
    const json = parseJson(text);
    if (typeof json === 'object') return findSecretFields(json);
    if (bare.includes(file)) return text ? [text] : [];
    const settings = [...text.matchAll(/^[ \t]*(\w+)[ \t]*=[ \t]*(\S+)/gm)];
    return settings.flatMap(([, name = '', value = '']) => findSecretVariables({ [name]: value }));
  });
}
