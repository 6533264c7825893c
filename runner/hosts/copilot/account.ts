import { homedir } from 'node:os';
import { join } from 'node:path';
import { EnvironmentError, error } from '../../common/diagnostic.ts';
import { pickVariables } from '../../process/environment.ts';
import { askHost } from '../ask.ts';
import { passVariables } from '../environment.ts';
import { readUserSettings } from '../files.ts';
import type { HostRequest } from '../host.ts';
import { list, pick, string } from '../json.ts';
import type { Account } from '../logged/adapter.ts';
import { chooseModel, refuseSignIn } from '../logged/adapter.ts';

const VARIABLES = /^(COPILOT_(PROVIDER_\w+|MODEL|OFFLINE|GH_HOST)|GH_HOST)$/;

/** The rest of its config.json lists the user's plugins and folders. The tokens do not expire, so a copy is as good. */
const LOGIN_KEYS = ['loggedInUsers', 'lastLoggedInUser', 'copilotTokens', 'authTokens'];

export async function findCopilotAccount(request: HostRequest): Promise<Account> {
  const folder = process.env.COPILOT_HOME || join(homedir(), '.copilot');
  const [config = {}, settings] = ['config.json', 'settings.json'].map((name) => readUserSettings(join(folder, name)));
  const user = { ...config, ...settings };
  const env = passVariables([VARIABLES], request.env);
  const model = chooseModel(request, [
    ['COPILOT_MODEL', env.COPILOT_MODEL],
    ['your settings.json', user.model],
  ]);
  const common = { login: [], effort: string(user.effortLevel), ...model };
  if (env.COPILOT_PROVIDER_BASE_URL) {
    if (model.model) return { ...common, env, settings: {} };
    const next = 'Pass --model, or set eval.model or COPILOT_MODEL.';
    throw new EnvironmentError(
      error('eval-model-not-set', 'No model is set, and Copilot CLI needs one for a provider of your own.', { next }),
    );
  }

  const isStored = list(config.loggedInUsers).length > 0;
  const given = ['COPILOT_GITHUB_TOKEN', 'GH_TOKEN', 'GITHUB_TOKEN'].map((name) => process.env[name]).find(Boolean);
  const token = given ?? (isStored ? undefined : await askGitHubCli(request));
  // Under this name the agent's own `gh` and `git` do not use it.
  if (token) return { ...common, env: { ...env, COPILOT_GITHUB_TOKEN: token }, settings: {} };
  if (!isStored)
    throw refuseSignIn('Copilot CLI is not signed in.', 'Run "copilot login", or set COPILOT_GITHUB_TOKEN.');
  // The token may lie in the keychain, which Linux reaches through this address.
  return {
    ...common,
    env: { ...env, ...pickVariables(['DBUS_SESSION_BUS_ADDRESS']) },
    settings: pick(config, LOGIN_KEYS),
  };
}

/** Copilot CLI falls back on this login too, but would not find it in a session's HOME. */
async function askGitHubCli({ scratch, signal }: HostRequest): Promise<string | undefined> {
  const env = passVariables([/^(HOME|XDG_CONFIG_HOME|GH_CONFIG_DIR|GH_HOST|DBUS_SESSION_BUS_ADDRESS)$/], []);
  const { exitCode, stdout } = await askHost(['gh', 'auth', 'token'], { cwd: scratch, env, signal });
  return exitCode === 0 ? string(stdout.trim()) : undefined;
}
