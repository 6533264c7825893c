import { existsSync, lstatSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { pickVariables } from '../../process/environment.ts';
import { EnvironmentError, error } from '../../schema/diagnostic.ts';
import { askHost } from '../ask.ts';
import type { Environment } from '../environment.ts';
import { attempt, type Links, readFields, readSmallFile } from '../files.ts';
import type { HostRequest } from '../host.ts';
import { fields, number, parseJson, string } from '../json.ts';
import { findSecretFields } from '../secrets.ts';
import { prepareLaunch, type Setup } from './launch.ts';
import { KEY_LOGIN, type Login } from './login.ts';
import { findConfigFolder } from './user.ts';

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
  // This shares the credentials alone. The Keychain, a Console login and early releases need the user's whole HOME.
  const narrow = describeLogin(credentials, { CLAUDE_SECURESTORAGE_CONFIG_DIR: folder });
  if (existsSync(credentials) && (await askStatus({ ...base, login: narrow }, request))) return narrow;
  const wide = describeLogin(credentials, {
    ...pickVariables(['USER', 'LOGNAME', 'CLAUDE_CONFIG_DIR']),
    HOME: homedir(),
    GIT_CONFIG_GLOBAL: '/dev/null',
  });
  const isSignedIn = await askStatus({ ...base, login: wide }, request);
  if (isSignedIn ?? (existsSync(credentials) || process.platform === 'darwin')) return wide;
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

function describeLogin(credentials: string, env: Environment): Login {
  return {
    ...KEY_LOGIN,
    admit(home, isConfined) {
      if (!isConfined) return { env };
      const link = join(home, '.claude/.credentials.json');
      const keyLinks: Links = readConsoleKey() ? [[join(home, '.claude.json'), findProfile()]] : [];
      return {
        links: [...keyLinks, [link, credentials]],
        readable: keyLinks.map(([, target]) => target),
        writable: [credentials],
        settle: () => attempt(() => returnRefreshed(link, credentials)),
      };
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
