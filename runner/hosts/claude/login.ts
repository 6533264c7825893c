import { join } from 'node:path';
import type { Fields } from '../../common/json.ts';
import { formatCommand } from '../../common/units.ts';
import { type Cloud, linkCloudLogin } from '../cloud.ts';
import type { Environment } from '../environment.ts';
import type { Links } from '../files.ts';
import type { HostRequest } from '../host.ts';
import { followKeyHelper } from '../key-helper.ts';
import type { UserSettings } from './user.ts';

const CLOUDS: [string, Cloud][] = [
  ['CLAUDE_CODE_USE_BEDROCK', 'aws'],
  ['CLAUDE_CODE_USE_MANTLE', 'aws'],
  ['CLAUDE_CODE_USE_ANTHROPIC_AWS', 'aws'],
  ['CLAUDE_CODE_USE_VERTEX', 'google'],
  ['CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD', 'google'],
  ['CLAUDE_CODE_USE_FOUNDRY', 'azure'],
];

/** How sessions sign in. */
export interface Login {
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
  settings: {},
  admit: () => ({}),
  readSecrets: () => [],
  close: async () => {},
};

/** Follows Claude Code's own order. Undefined when only a stored login is left. */
export async function findLogin({ env, apiKeyHelper }: UserSettings, request: HostRequest): Promise<Login | undefined> {
  const cloud = CLOUDS.find(([name]) => !/^(|0|false|no|off)$/i.test(env[name]?.trim() ?? ''))?.[1];
  if (cloud) {
    const admit = (home: string): Admission => {
      const links = linkCloudLogin(cloud, home);
      return { links, writable: links.map(([, target]) => target) };
    };
    return { ...KEY_LOGIN, cloud, admit };
  }
  if (env.ANTHROPIC_AUTH_TOKEN?.trim() || env.ANTHROPIC_API_KEY?.trim()) return KEY_LOGIN;
  if (apiKeyHelper) {
    const helper = {
      argv: ['/bin/sh', '-c', apiKeyHelper],
      cwd: request.root,
      lifetimeMs: Number(process.env.CLAUDE_CODE_API_KEY_HELPER_TTL_MS),
      setting: 'apiKeyHelper',
      place: 'the settings of Claude Code',
    };
    const { folder, keys, close } = await followKeyHelper(helper, request);
    return {
      settings: { apiKeyHelper: formatCommand(['cat', join(folder, 'key')]) },
      admit: () => ({ readable: [folder] }),
      readSecrets: () => keys,
      close,
    };
  }
  return env.CLAUDE_CODE_OAUTH_TOKEN?.trim() ? KEY_LOGIN : undefined;
}
