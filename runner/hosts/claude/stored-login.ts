import { existsSync, lstatSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { EnvironmentError, error } from '../../common/diagnostic.ts';
import { pickVariables } from '../../process/environment.ts';
import { askHost } from '../ask.ts';
import type { Environment } from '../environment.ts';
import { ignoreFailure, type Links, readFields, readSmallFile } from '../files.ts';
import type { HostRequest } from '../host.ts';
import { fields, number, parseJson, string } from '../json.ts';
import { findSecretFields } from '../secrets.ts';
import { prepareLaunch, type Setup } from './launch.ts';
import { KEY_LOGIN, type Login } from './login.ts';
import { findConfigFolder } from './user.ts';

const KEYCHAIN = ['Library/Keychains', 'Library/Preferences/com.apple.security.plist'];

const SIGN_IN =
  'Run "claude auth login", set ANTHROPIC_API_KEY, or set CLAUDE_CODE_OAUTH_TOKEN to a token from ' +
  '"claude setup-token". --model scripted needs no account.';

/**
 * The login of `claude auth login`, used in place: a refreshed token replaces the old one for good, and refreshes take
 * turns by a lock beside it. Only Claude Code can tell whether there is one, since it may be in the Keychain.
 */
export async function findStoredLogin(base: Omit<Setup, 'login'>, request: HostRequest): Promise<Login> {
  const folder = findConfigFolder();
  const credentials = join(folder, '.credentials.json');
  const isMac = process.platform === 'darwin';
  const account = pickVariables(['USER', 'LOGNAME', 'CLAUDE_CONFIG_DIR']);
  const shared: Links = [['.claude', folder], ...KEYCHAIN.map((path): Links[0] => [path, join(homedir(), path)])];
  const narrow = describeLogin(credentials, { CLAUDE_SECURESTORAGE_CONFIG_DIR: folder });
  // This shares the file alone. On a Mac it would pass over the Keychain, where Claude Code looks first.
  if (!isMac && existsSync(credentials) && (await askStatus({ ...base, login: narrow }, request))) return narrow;
  // With these links it searches as it does for the user, in a HOME that has none of their shell's files.
  const linked = describeLogin(credentials, account, shared);
  if ((await askStatus({ ...base, login: linked }, request)) ?? (existsSync(credentials) || isMac)) return linked;
  // The last resort, for a Keychain that is kept elsewhere.
  const whole = describeLogin(credentials, { ...account, HOME: homedir(), GIT_CONFIG_GLOBAL: '/dev/null' });
  if (isMac && (await askStatus({ ...base, login: whole }, request))) return whole;
  throw new EnvironmentError(error('eval-host-unauthenticated', 'Claude Code is not signed in.', { next: SIGN_IN }));
}

/** An unconfined agent can read these files even when a key signs it in. */
export function readLoginSecrets(): string[] {
  return findSecretFields([readFields(join(findConfigFolder(), '.credentials.json')), { key: readConsoleKey() }]);
}

/** Undefined from an early release, which has no such command. */
async function askStatus(setup: Setup, { scratch: cwd, signal }: HostRequest): Promise<unknown> {
  const { env, finish } = prepareLaunch(setup, cwd);
  const { stdout } = await askHost([setup.program, 'auth', 'status', '--json'], { cwd, env, signal });
  finish();
  signal.throwIfAborted();
  return fields(parseJson(stdout)).loggedIn;
}

/** The links of `shared` are relative to a session's HOME. A confined session gets the file of credentials alone. */
function describeLogin(credentials: string, env: Environment, shared: Links = []): Login {
  return {
    ...KEY_LOGIN,
    admit(home, isConfined) {
      const [link, profile] = [join(home, '.claude/.credentials.json'), join(home, '.claude.json')];
      const primaryApiKey = readConsoleKey();
      if (primaryApiKey) writeFileSync(profile, JSON.stringify({ primaryApiKey }), { mode: 0o600 });
      const settle = (): void => {
        if (isConfined) ignoreFailure(() => returnRefreshed(link, credentials));
        ignoreFailure(() => rmSync(profile));
      };
      if (isConfined) return { links: [[link, credentials]], writable: [credentials], settle };
      return { env, links: shared.map(([path, target]) => [join(home, path), target]), settle };
    },
  };
}

/** A refresh may put a new file in the link's place. The user would be signed out if it stayed there. */
function returnRefreshed(link: string, credentials: string): void {
  const expiry = (file: string): number => number(fields(readFields(file), 'claudeAiOauth').expiresAt) ?? 0;
  const content = lstatSync(link).isFile() ? readSmallFile(link) : undefined;
  if (content && expiry(link) > expiry(credentials)) writeFileSync(credentials, content, { mode: 0o600 });
}

function readConsoleKey(): string | undefined {
  return string(readFields(findProfile()).primaryApiKey);
}

function findProfile(): string {
  return join(process.env.CLAUDE_CONFIG_DIR ? findConfigFolder() : homedir(), '.claude.json');
}
