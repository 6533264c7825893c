import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { asFields, type Fields, fields, list, pick, string } from '../../common/json.ts';
import { decodeText } from '../../common/text.ts';
import { parseFields, readFields, readSmallFile, readUserSettings } from '../files.ts';

export const CONFIG_FILES = ['opencode.json', 'opencode.jsonc'];

/** Both versions' keys. All else in the user's configuration stays out of a trial. */
const PROVIDER_KEYS = ['provider', 'providers', 'enabled_providers', 'disabled_providers'];

export interface UserSettings {
  /** With `{env:…}` and `{file:…}` filled in, since a session has neither the variables nor the files. */
  providers: Fields;
  /** The model that OpenCode would start with in this project. */
  model?: { name: string; source: string };
}

/** One of OpenCode's own folders in the user's home. */
export function findUserFolder(kind: 'config' | 'data' | 'state' | 'cache'): string {
  const usual = { config: '.config', data: '.local/share', state: '.local/state', cache: '.cache' }[kind];
  return join(process.env[`XDG_${kind.toUpperCase()}_HOME`] || join(homedir(), usual), 'opencode');
}

export function findUserDatabase(): string {
  return resolve(findUserFolder('data'), process.env.OPENCODE_DB || 'opencode.db');
}

/** Reads the configuration that OpenCode would use in `root`. A later source overrides an earlier one. */
export function readUserConfig(root: string): UserSettings {
  const { OPENCODE_CONFIG, OPENCODE_CONFIG_DIR, OPENCODE_CONFIG_CONTENT } = process.env;
  const within = (folder?: string): string[] => (folder ? CONFIG_FILES.map((name) => resolve(folder, name)) : []);
  const files = [
    join(findUserFolder('config'), 'config.json'),
    ...within(findUserFolder('config')),
    ...(OPENCODE_CONFIG ? [resolve(OPENCODE_CONFIG)] : []),
    ...[root, join(root, '.opencode'), join(homedir(), '.opencode'), OPENCODE_CONFIG_DIR].flatMap(within),
  ];
  const sources = [
    ...files.map((file) => ({ source: file, folder: dirname(file), config: readUserSettings(file) })),
    { source: 'OPENCODE_CONFIG_CONTENT', folder: root, config: parseFields(OPENCODE_CONFIG_CONTENT) },
  ];
  const settings: UserSettings = { providers: {}, model: readRecentModel() };
  for (const { source, folder, config } of sources) {
    settings.providers = merge(settings.providers, fields(fillIn(pick(config, PROVIDER_KEYS), folder)));
    const name = nameModel(fillIn(config.model, folder));
    if (name) settings.model = { name, source };
  }
  return settings;
}

export function merge(base: Fields, over: Fields): Fields {
  const merged = Object.entries(over).map(([key, value]) => [
    key,
    asFields(value) ? merge(fields(base, key), fields(value)) : value,
  ]);
  return { ...base, ...Object.fromEntries(merged) };
}

/** The variant, OpenCode's name for an effort level, that the user last chose for a model. */
export function readVariant(model: string): string | undefined {
  const variant = string(fields(readChoices(), 'variant')[model]);
  return variant === 'default' ? undefined : variant;
}

function readChoices(): Fields {
  return readFields(join(findUserFolder('state'), 'model.json'));
}

function readRecentModel(): UserSettings['model'] {
  const name = nameModel(list(readChoices().recent)[0]);
  return name ? { name, source: 'the model that you last chose in OpenCode' } : undefined;
}

function nameModel(value: unknown): string | undefined {
  const { providerID, modelID, model, id } = fields(value);
  const name = string(modelID ?? model ?? id);
  return string(value) ?? (string(providerID) && name && `${providerID}/${name}`);
}

function fillIn(value: unknown, folder: string): unknown {
  if (Array.isArray(value)) return value.map((item) => fillIn(item, folder));
  if (asFields(value)) {
    return Object.fromEntries(Object.entries(fields(value)).map(([key, item]) => [key, fillIn(item, folder)]));
  }
  if (typeof value !== 'string') return value;
  return value
    .replace(/\{env:([^}]+)\}/g, (_, name: string) => string(process.env[name]) ?? '')
    .replace(/\{file:([^}]+)\}/g, (_, path: string) => {
      const file = path.startsWith('~/') ? join(homedir(), path.slice(2)) : resolve(folder, path);
      return decodeText(readSmallFile(file) ?? Buffer.alloc(0)).trim();
    });
}
