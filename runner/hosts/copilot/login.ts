import { homedir } from 'node:os';
import { join } from 'node:path';
import { EnvironmentError, error } from '../../common/diagnostic.ts';
import { list, pick, string } from '../../common/json.ts';
import { pickVariables } from '../../process/environment.ts';
import { askHost } from '../ask.ts';
import { passVariables } from '../environment.ts';
import { readUserSettings } from '../files.ts';
import type { HostRequest } from '../host.ts';
import type { Login } from '../logged/adapter.ts';
import { chooseModel, refuseSignIn } from '../logged/adapter.ts';

const VARIABLES = /^(COPILOT_(PROVIDER_\w+|MODEL|OFFLINE|GH_HOST)|GH_HOST)$/;

const TOKENS = ['COPILOT_GITHUB_TOKEN', 'GH_TOKEN', 'GITHUB_TOKEN'];

/** The rest of its config.json lists the user's plugins and folders. The tokens do not expire, so a copy is as good. */
const LOGIN_KEYS = ['loggedInUsers', 'lastLoggedInUser', 'copilotTokens', 'authTokens'];

export async function findCopilotLogin(request: HostRequest): Promise<Login> {
  const folder = process.env.COPILOT_HOME || join(homedir(), '.copilot');
  const [config = {}, settings] = ['config.json', 'settings.json'].map((name) => readUserSettings(join(folder, name)));
  const user = { ...config, ...settings };
  const env = passVariables([VARIABLES], request.env);
  const model = chooseModel(request, [
    ['COPILOT_MODEL', env.COPILOT_MODEL],
    ['your settings.json', user.model],
  ]);
  if (env.COPILOT_PROVIDER_BASE_URL) {
    // It applies no stored effort level to a provider of the user's own.
    if (model.model) return { ...model, env, settings: {}, links: [] };
    const next = 'Pass --model, or set eval.model or COPILOT_MODEL.';
    throw new EnvironmentError(
      error('eval-model-not-set', 'No model is set, and Copilot CLI needs one for a provider of your own.', { next }),
    );
  }

  const common = { links: [], effort: string(user.effortLevel), ...model };
  const isStored = list(config.loggedInUsers).length > 0;
  const given = TOKENS.map((name) => process.env[name]).find(isUsable);
  const token = given ?? (isStored ? undefined : await askGitHubCli(request));
  // Under this name the agent's own `gh` and `git` do not use it.
  if (isUsable(token)) return { ...common, env: { ...env, COPILOT_GITHUB_TOKEN: token }, settings: {} };
  if (!isStored) {
    const classic = TOKENS.find((name) => process.env[name]);
    const message = `Copilot CLI is not signed in${classic ? `, and does not accept the classic token in ${classic}` : ''}.`;
    throw refuseSignIn(message, 'Run "copilot login", or set COPILOT_GITHUB_TOKEN to a fine-grained token.');
  }
  // The token may lie in the keychain, which Linux reaches through this address.
  return {
    ...common,
    env: { ...env, ...pickVariables(['DBUS_SESSION_BUS_ADDRESS']) },
    settings: pick(config, LOGIN_KEYS),
    usesKeychain: true,
  };
}

/** Copilot CLI passes over a classic token. */
function isUsable(token: string | undefined): token is string {
  return Boolean(token) && !token?.startsWith('ghp_');
}

/** Copilot CLI falls back on this login too, but would not find it in a session's HOME. */
async function askGitHubCli({ scratch, signal }: HostRequest): Promise<string | undefined> {
  const env = passVariables([/^(HOME|XDG_CONFIG_HOME|GH_CONFIG_DIR|GH_HOST|DBUS_SESSION_BUS_ADDRESS)$/], []);
  const { exitCode, stdout } = await askHost(['gh', 'auth', 'token'], { cwd: scratch, env, signal });
  return exitCode === 0 ? string(stdout.trim()) : undefined;
}
