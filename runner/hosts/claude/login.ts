import { existsSync, lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { pickVariables } from '../../process/environment.ts';
import { type Cloud, linkCloudLogin } from '../cloud.ts';
import type { Environment } from '../environment.ts';
import { attempt, type Links, readFields, readSmallFile } from '../files.ts';
import type { HostRequest } from '../host.ts';
import { type Fields, fields, number, pick } from '../json.ts';
import { findSecretFields } from '../secrets.ts';
import { followKeyHelper } from './key-helper.ts';
import { findConfigFolder, type UserSettings } from './user.ts';

const CLOUDS: [string, Cloud][] = [
  ['CLAUDE_CODE_USE_BEDROCK', 'aws'],
  ['CLAUDE_CODE_USE_MANTLE', 'aws'],
  ['CLAUDE_CODE_USE_VERTEX', 'google'],
  ['CLAUDE_CODE_USE_FOUNDRY', 'azure'],
];

/** How sessions sign in. */
export interface Login {
  /** Only Claude Code can tell whether a stored login exists, since it may be in the Keychain. */
  isStored: boolean;
  cloud?: Cloud;
  settings: Fields;
  /** What a session with this HOME needs. */
  admit(home: string, isConfined: boolean): Admission;
  readSecrets(): string[];
  close(): Promise<void>;
}

interface Admission {
  links?: Links;
  env?: Environment;
  readable?: string[];
  writable?: string[];
  /** Called when the session has ended. */
  settle?(): void;
}

export const KEY_LOGIN: Login = {
  isStored: false,
  settings: {},
  admit: () => ({}),
  readSecrets: () => [],
  close: async () => {},
};

/** Follows Claude Code's own order. The user's files are within reach only when nothing else signs in. */
export async function findLogin({ env, apiKeyHelper }: UserSettings, request: HostRequest): Promise<Login> {
  const cloud = CLOUDS.find(([name]) => !/^(|0|false|no|off)$/i.test(env[name]?.trim() ?? ''))?.[1];
  if (cloud) {
    const admit = (home: string): Admission => {
      const links = linkCloudLogin(cloud, home);
      return { links, readable: links.map(([, target]) => target) };
    };
    return { ...KEY_LOGIN, cloud, admit };
  }
  if (env.ANTHROPIC_AUTH_TOKEN?.trim() || env.ANTHROPIC_API_KEY?.trim()) return KEY_LOGIN;
  if (apiKeyHelper) {
    const folder = join(request.scratch, 'key');
    mkdirSync(folder, { mode: 0o700 });
    const { keys, close } = await followKeyHelper(apiKeyHelper, folder, request);
    return {
      isStored: false,
      settings: { apiKeyHelper: 'cat "$TRIALBOOK_KEY_FILE"' },
      admit: () => ({ env: { TRIALBOOK_KEY_FILE: join(folder, 'key') }, readable: [folder] }),
      readSecrets: () => keys,
      close,
    };
  }
  return env.CLAUDE_CODE_OAUTH_TOKEN?.trim() ? KEY_LOGIN : useStoredLogin();
}

export function hasLoginFile(): boolean {
  return existsSync(join(findConfigFolder(), '.credentials.json'));
}

/** In place, because a refreshed token replaces the old one for good, and refreshes take turns by a lock beside it. */
function useStoredLogin(): Login {
  const folder = findConfigFolder();
  const credentials = join(folder, '.credentials.json');
  const profile = join(process.env.CLAUDE_CONFIG_DIR ? folder : homedir(), '.claude.json');
  const readKey = (): Fields => pick(readFields(profile), ['primaryApiKey']);
  return {
    ...KEY_LOGIN,
    isStored: true,
    readSecrets: () => findSecretFields([readFields(credentials), readKey()]),
    admit(home, isConfined) {
      const links: Links = readKey().primaryApiKey ? [[join(home, '.claude.json'), profile]] : [];
      if (isConfined) {
        const link = join(home, '.claude/.credentials.json');
        return {
          links: [...links, [link, credentials]],
          readable: links.map(([, target]) => target),
          writable: [credentials],
          settle: () => returnRefreshed(link, credentials),
        };
      }
      // The Keychain is found through HOME, and its entry is named after CLAUDE_CONFIG_DIR.
      links.push(
        [join(home, '.claude'), folder],
        [join(home, 'Library/Keychains'), join(homedir(), 'Library/Keychains')],
      );
      return { links, env: pickVariables(['USER', 'LOGNAME', 'CLAUDE_CONFIG_DIR']) };
    },
  };
}

/** A refresh may put a new file in the link's place. The user would be signed out if it stayed there. */
function returnRefreshed(link: string, credentials: string): void {
  const expiry = (file: string): number => number(fields(readFields(file), 'claudeAiOauth').expiresAt) ?? 0;
  const content = attempt(() => lstatSync(link).isFile()) ? readSmallFile(link) : undefined;
  if (content && expiry(link) > expiry(credentials)) writeFileSync(credentials, content, { mode: 0o600 });
}
