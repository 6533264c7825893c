import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { decodeText } from '../../common/text.ts';
import type { Environment } from '../environment.ts';
import { passVariables } from '../environment.ts';
import { readSmallFile, readUserSettings } from '../files.ts';
import type { HostRequest } from '../host.ts';
import type { Fields } from '../json.ts';
import { fields, string } from '../json.ts';
import type { Account } from '../logged/adapter.ts';
import { chooseModel, refuseSignIn } from '../logged/adapter.ts';

const VARIABLES =
  /^(GEMINI_(API_KEY\w*|MODEL|CLI_CUSTOM_HEADERS|FORCE_\w+)|GOOGLE_(API_KEY|APPLICATION_CREDENTIALS|(CLOUD|GENAI|GEMINI|VERTEX)_\w+)|CODE_ASSIST_\w+)$/;

const LOGIN_FILES = ['oauth_creds.json', 'gemini-credentials.json', 'google_accounts.json'];

/** The ways to sign in that a variable chooses, in Gemini CLI's own order. */
const METHODS = [
  ['GOOGLE_GENAI_USE_GCA', 'oauth-personal'],
  ['GOOGLE_GENAI_USE_VERTEXAI', 'vertex-ai'],
  ['GEMINI_API_KEY', 'gemini-api-key'],
] as const;

export function findGeminiAccount(request: HostRequest): Account {
  const home = process.env.GEMINI_CLI_HOME || homedir();
  const folder = join(home, '.gemini');
  const [user, project] = [folder, join(request.root, '.gemini')].map((place) =>
    readUserSettings(join(place, 'settings.json')),
  );
  const env = { ...readEnvFile([request.root, home]), ...passVariables([VARIABLES], request.env) };
  const method =
    string(fields(user, 'security', 'auth').selectedType) ??
    METHODS.find(([name]) => env[name] && env[name] !== 'false')?.[1];
  // On macOS the login may lie in the Keychain.
  const isStored =
    process.platform === 'darwin' || LOGIN_FILES.slice(0, 2).some((name) => existsSync(join(folder, name)));
  const hasCredential = {
    'gemini-api-key': isStored || env.GEMINI_API_KEY,
    'oauth-personal': isStored || env.GOOGLE_CLOUD_ACCESS_TOKEN,
  }[method ?? ''];
  if (!method || (['gemini-api-key', 'oauth-personal'].includes(method) && !hasCredential)) {
    throw refuseSignIn('Gemini CLI is not signed in.', 'Run "gemini" and sign in, or set GEMINI_API_KEY.');
  }
  return {
    env,
    settings: signInWith(method),
    login: LOGIN_FILES.map((name) => [`.gemini/${name}`, join(folder, name)]),
    cloud: method === 'vertex-ai' ? 'google' : undefined,
    ...chooseModel(request, [
      ['GEMINI_MODEL', env.GEMINI_MODEL],
      ["the project's .gemini/settings.json", fields(project, 'model').name],
      ['your settings.json', fields(user, 'model').name],
      ["Gemini CLI's default", 'auto'],
    ]),
  };
}

export function signInWith(method: string): Fields {
  return { security: { auth: { selectedType: method } } };
}

/** Gemini CLI takes variables from the first such file that it finds, and many keep their key there. */
function readEnvFile(folders: string[]): Environment {
  const content = folders
    .flatMap((folder) => ['.gemini/.env', '.env'].map((name) => readSmallFile(join(folder, name))))
    .find(Boolean);
  const variables = Object.entries(parseEnv(decodeText(content ?? Buffer.alloc(0))));
  return Object.fromEntries(
    variables.flatMap(([name, value]) => (VARIABLES.test(name) && value ? [[name, value]] : [])),
  );
}
