import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { type Fields, fields, pick, string } from '../../common/json.ts';
import { ANTHROPIC_VARIABLES, type Environment, passVariables } from '../environment.ts';
import { readUserSettings } from '../files.ts';

const CLAUDE_VARIABLES =
  /^(CLAUDE_CODE_(USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_\w+)|SKIP_\w+_AUTH|OAUTH_TOKEN|CLIENT_(CERT|KEY|KEY_PASSPHRASE)|CERT_STORE|SUBAGENT_MODEL|EFFORT_LEVEL|MAX_OUTPUT_TOKENS|DISABLE_EXPERIMENTAL_BETAS|EXTRA_BODY)|API_TIMEOUT_MS|DISABLE_PROMPT_CACHING\w*)$/;
const NETWORK_VARIABLES = /^((HTTPS?|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR))$/i;

/** All else in the user's settings stays out of a trial. */
const PROVIDER_KEYS = ['awsAuthRefresh', 'awsCredentialExport', 'gcpAuthRefresh', 'modelOverrides'];

export interface UserSettings {
  /** The user's variables, with those of their settings on top, as Claude Code has it. */
  env: Environment;
  providerSettings: Fields;
  apiKeyHelper?: string;
  /** The model that Claude Code would start with in this project. */
  model?: { name: string; source: string };
}

export function findConfigFolder(): string {
  return resolve(process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'));
}

/** Whether a variable has a say in where requests go, or in whose name. */
export function isProviderVariable(name: string): boolean {
  return [ANTHROPIC_VARIABLES, CLAUDE_VARIABLES, NETWORK_VARIABLES].some((pattern) => pattern.test(name));
}

/** A later file overrides an earlier one. */
export function listSettingsFiles(root: string, configFolder: string): string[] {
  const project = ['settings.json', 'settings.local.json'].map((name) => join(root, '.claude', name));
  return [join(configFolder, 'settings.json'), ...project];
}

/** Reads the settings that Claude Code would use in `root`. */
export function readUserConfig(root: string, names: string[]): UserSettings {
  const user: UserSettings = {
    env: passVariables([ANTHROPIC_VARIABLES, CLAUDE_VARIABLES], names),
    providerSettings: {},
  };
  for (const file of listSettingsFiles(root, findConfigFolder())) {
    const settings = readUserSettings(file);
    for (const [name, value] of Object.entries(fields(settings, 'env'))) {
      if (isProviderVariable(name) || names.includes(name)) user.env[name] = String(value);
    }
    Object.assign(user.providerSettings, pick(settings, PROVIDER_KEYS));
    user.apiKeyHelper = string(settings.apiKeyHelper) ?? user.apiKeyHelper;
    const name = string(settings.model);
    if (name) user.model = { name, source: file };
  }
  if (user.env.ANTHROPIC_MODEL) user.model = { name: user.env.ANTHROPIC_MODEL, source: 'ANTHROPIC_MODEL' };
  return user;
}
