import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { EnvironmentError, error } from '../../common/diagnostic.ts';
import { ignoreFailure } from '../../common/failures.ts';
import { fields, parseJson, string } from '../../common/json.ts';
import { pickVariables } from '../../process/environment.ts';
import { findSecretFields } from '../../secrets/find.ts';
import { askHost } from '../ask.ts';
import type { Environment } from '../environment.ts';
import { type Links, linkKeychain, readFields } from '../files.ts';
import type { HostRequest } from '../host.ts';
import { type LaunchSettings, prepareLaunch } from './launch.ts';
import { KEY_LOGIN, type Login } from './login.ts';
import { SharedLogin } from './shared-login.ts';
import { findConfigFolder } from './user.ts';

const SIGN_IN =
  'Run "claude auth login", set ANTHROPIC_API_KEY, or set CLAUDE_CODE_OAUTH_TOKEN to a token from ' +
  '"claude setup-token". --model scripted needs no account.';

/**
 * The login of `claude auth login`, used in place: a refreshed token replaces the old one for good, and refreshes take
 * turns by a lock beside it. Only Claude Code can tell whether there is one, since it may be in the Keychain.
 */
export async function findStoredLogin(base: Omit<LaunchSettings, 'login'>, request: HostRequest): Promise<Login> {
  const folder = findConfigFolder();
  const credentials = join(folder, '.credentials.json');
  const isMac = process.platform === 'darwin';
  const account = pickVariables(['USER', 'LOGNAME', 'CLAUDE_CONFIG_DIR']);
  const shared: Links = [['.claude', folder], ...linkKeychain()];
  const narrow = describeLogin(credentials, request, { CLAUDE_SECURESTORAGE_CONFIG_DIR: folder });
  // This shares the file alone. On a Mac it would pass over the Keychain, where Claude Code looks first.
  if (!isMac && existsSync(credentials) && (await askStatus({ ...base, login: narrow }, request))) return narrow;
  // With these links it searches as it does for the user, in a HOME that has none of their shell's files.
  const linked = describeLogin(credentials, request, account, shared);
  if ((await askStatus({ ...base, login: linked }, request)) ?? (existsSync(credentials) || isMac)) return linked;
  // The last resort, for a Keychain that is kept elsewhere.
  const whole = describeLogin(credentials, request, { ...account, HOME: homedir(), GIT_CONFIG_GLOBAL: '/dev/null' });
  if (isMac && (await askStatus({ ...base, login: whole }, request))) return whole;
  throw new EnvironmentError(error('eval-host-unauthenticated', 'Claude Code is not signed in.', { next: SIGN_IN }));
}

/** An unconfined agent can read these files even when a key signs it in. */
export function readLoginSecrets(): string[] {
  return findSecretFields([readFields(join(findConfigFolder(), '.credentials.json')), { key: readConsoleKey() }]);
}

/** Undefined from an early release, which has no such command. */
async function askStatus(setup: LaunchSettings, { scratch: cwd, signal }: HostRequest): Promise<unknown> {
  const { env, finish } = prepareLaunch(setup, cwd);
  const { stdout } = await askHost([setup.program, 'auth', 'status', '--json'], { cwd, env, signal });
  finish();
  signal.throwIfAborted();
  return fields(parseJson(stdout)).loggedIn;
}

/** The links of `shared` are relative to a session's HOME. A confined session gets the credentials alone. */
function describeLogin(credentials: string, { scratch }: HostRequest, env: Environment, shared: Links = []): Login {
  let copy: SharedLogin | undefined;
  return {
    ...KEY_LOGIN,
    close: async () => copy?.close(),
    admit(home, isConfined) {
      const [link, profile] = [join(home, '.claude/.credentials.json'), join(home, '.claude.json')];
      const primaryApiKey = readConsoleKey();
      if (primaryApiKey) writeFileSync(profile, JSON.stringify({ primaryApiKey }), { mode: 0o600 });
      const settle = (): void => {
        // An early release puts a refreshed file in the link's place.
        copy?.update(link);
        copy?.update();
        ignoreFailure(() => rmSync(profile));
      };
      if (!isConfined) return { env, links: shared.map(([path, target]) => [join(home, path), target]), settle };
      copy ??= new SharedLogin(credentials, scratch);
      const own = { CLAUDE_SECURESTORAGE_CONFIG_DIR: dirname(copy.file) };
      return { env: own, links: [[link, copy.file]], writable: [copy.root], settle };
    },
  };
}

function readConsoleKey(): string | undefined {
  return string(readFields(findProfile()).primaryApiKey);
}

function findProfile(): string {
  return join(process.env.CLAUDE_CONFIG_DIR ? findConfigFolder() : homedir(), '.claude.json');
}
