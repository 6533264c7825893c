import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { warning } from '../../common/diagnostic.ts';
import type { Fields } from '../../common/json.ts';
import { fields, string } from '../../common/json.ts';
import { pickVariables } from '../../process/environment.ts';
import type { Environment } from '../environment.ts';
import { passVariables } from '../environment.ts';
import { parseVariables, readSmallFile, readUserSettings } from '../files.ts';
import type { HostRequest } from '../host.ts';
import type { Login } from '../logged/adapter.ts';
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

/** The variable that can stand in for a method's stored login. */
const CREDENTIALS = new Map<unknown, string>([
  ['gemini-api-key', 'GEMINI_API_KEY'],
  ['oauth-personal', 'GOOGLE_CLOUD_ACCESS_TOKEN'],
]);

export const SIGN_IN =
  'Set GEMINI_API_KEY to a paid key, and choose it with /auth in "gemini" if GOOGLE_CLOUD_PROJECT is set. ' +
  'A Google login works only with a Code Assist licence and its GOOGLE_CLOUD_PROJECT.';

const KEY_USED = warning(
  'login-passed-over',
  'Gemini CLI no longer serves personal Google logins, so trials use GEMINI_API_KEY.',
  {
    next: 'To use a Code Assist licence, set GOOGLE_CLOUD_PROJECT.',
  },
);

export function findGeminiLogin(request: HostRequest): Login {
  const home = process.env.GEMINI_CLI_HOME || homedir();
  const folder = join(home, '.gemini');
  const [user, project] = [folder, join(request.root, '.gemini')].map((place) =>
    readUserSettings(join(place, 'settings.json')),
  );
  const env = { ...readEnvFile([request.root, home]), ...passVariables([VARIABLES], request.env) };
  const chosen = string(fields(user, 'security', 'auth').selectedType);
  const offered = METHODS.flatMap(([name, method]) => (env[name] && env[name] !== 'false' ? method : []));
  // A Google login is served only with a Code Assist licence, which goes with a project.
  const isPersonal =
    (chosen ?? offered[0]) === 'oauth-personal' && !env.GOOGLE_CLOUD_PROJECT && !env.GOOGLE_CLOUD_PROJECT_ID;
  const replacement = isPersonal && env.GEMINI_API_KEY ? 'gemini-api-key' : undefined;
  const method = replacement ?? chosen ?? offered[0];
  const variable = CREDENTIALS.get(method);
  const needsStored = variable !== undefined && !env[variable];
  // The login may lie in the keychain, which Linux reaches through this address.
  const bus = needsStored ? pickVariables(['DBUS_SESSION_BUS_ADDRESS']) : {};
  const mayBeStored =
    process.platform === 'darwin' ||
    Boolean(bus.DBUS_SESSION_BUS_ADDRESS) ||
    LOGIN_FILES.slice(0, 2).some((name) => existsSync(join(folder, name)));
  if (!method || (needsStored && !mayBeStored)) throw refuseSignIn('Gemini CLI is not signed in.', SIGN_IN);
  return {
    env: { ...env, ...bus },
    settings: signInWith(method),
    links: LOGIN_FILES.map((name) => [`.gemini/${name}`, join(folder, name)]),
    usesKeychain: needsStored,
    warnings: replacement ? [KEY_USED] : [],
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
  return parseVariables(content, (name) => VARIABLES.test(name));
}
