import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { parse, TomlError } from 'smol-toml';
import { EnvironmentError, error } from '../../common/diagnostic.ts';
import type { Fields } from '../../common/json.ts';
import { fields, list, number, pick, string, strings } from '../../common/json.ts';
import { decodeText } from '../../common/text.ts';
import { passVariables } from '../environment.ts';
import { parseVariables, readSmallFile } from '../files.ts';
import type { HostRequest } from '../host.ts';
import { followKeyHelper, type KeyFile } from '../key-helper.ts';
import type { Login } from '../logged/adapter.ts';
import { chooseModel, refuseSignIn } from '../logged/adapter.ts';

/** The settings that say where the model is, and how hard it thinks. */
const PROVIDER_KEYS = [
  ...['model_provider', 'model_providers', 'openai_base_url', 'chatgpt_base_url', 'oss_provider'],
  ...[
    'forced_login_method',
    'forced_chatgpt_workspace_id',
    'model_catalog_json',
    'model_context_window',
    'model_reasoning_effort',
  ],
];

/** Whether the model is told only the names of skills. */
const OMIT = 'omit_skill_descriptions';

const VARIABLES = /^(CODEX_(API_KEY|ACCESS_TOKEN|CA_CERTIFICATE)|OPENAI_(ORGANIZATION|PROJECT))$/;

const NETWORK = /^((https?|all|no)_proxy|SSL_CERT_FILE)$/i;

export async function findCodexLogin(request: HostRequest): Promise<Login> {
  const folder = process.env.CODEX_HOME || join(homedir(), '.codex');
  const written = readConfig(join(folder, 'config.toml'));
  const config = { ...written, ...fields(written, 'profiles', String(written.profile)) };
  const project = readConfig(join(request.root, '.codex/config.toml'));
  const name = string(config.model_provider) ?? 'openai';
  const provider = fields(config, 'model_providers', name);
  const key = string(provider.env_key);
  const named = [...request.env, ...strings([key, ...Object.values(fields(provider, 'env_http_headers'))])];
  const isBedrock = name.includes('bedrock');
  const patterns = [VARIABLES, ...(isBedrock ? [/^AWS_/] : [])];
  // Codex lets this file override the environment, apart from its own variables.
  const stored = parseVariables(
    readSmallFile(join(folder, '.env')),
    (variable) =>
      !variable.startsWith('CODEX_') &&
      (named.includes(variable) || [...patterns, NETWORK].some((pattern) => pattern.test(variable))),
  );
  const env = { ...passVariables(patterns, named), ...stored };
  const login = join(folder, 'auth.json');

  if (key && !env[key])
    throw refuseSignIn(`Codex's provider "${name}" takes its key from ${key}, which is not set.`, `Set ${key}.`);
  const needsLogin = name === 'openai' || provider.requires_openai_auth === true;
  if (needsLogin && !key && !env.CODEX_API_KEY && !env.CODEX_ACCESS_TOKEN && !readSmallFile(login)) {
    const next =
      'Run "codex login" with cli_auth_credentials_store = "file", or set CODEX_API_KEY. It ignores OPENAI_API_KEY.';
    throw refuseSignIn('Codex is not signed in.', next);
  }
  const effort = string(project.model_reasoning_effort) ?? string(config.model_reasoning_effort);
  const omitsDescriptions =
    fields(project, 'features')[OMIT] ?? fields(config, 'features')[OMIT] ?? fields(written, 'features')[OMIT];
  const keyFile = await followAuthCommand(fields(provider, 'auth'), folder, request);
  const auth = keyFile && { command: 'cat', args: [join(keyFile.folder, 'key')], refresh_interval_ms: 1000 };
  return {
    env,
    keyFile,
    settings: {
      ...pick(config, PROVIDER_KEYS),
      model_providers: auth ? { [name]: { ...provider, auth } } : pick(fields(config, 'model_providers'), [name]),
      features: { [OMIT]: omitsDescriptions },
      model_reasoning_effort: effort,
    },
    links: [['.codex/auth.json', login]],
    cloud: isBedrock ? 'aws' : undefined,
    effort,
    ...chooseModel(request, [
      ["the project's .codex/config.toml", project.model],
      ['your config.toml', config.model],
    ]),
  };
}

async function followAuthCommand(auth: Fields, folder: string, request: HostRequest): Promise<KeyFile | undefined> {
  const command = string(auth.command);
  if (!command) return undefined;
  const locate = (path: string, from: string): string => resolve(from, path.replace(/^~(?=\/|$)/, homedir()));
  const cwd = locate(string(auth.cwd) ?? '.', folder);
  const argv = [command.includes('/') ? locate(command, cwd) : command, ...list(auth.args).map(String)];
  const lifetimeMs = number(auth.refresh_interval_ms);
  return followKeyHelper(
    { argv, cwd, lifetimeMs, setting: 'auth.command', place: join(folder, 'config.toml') },
    request,
  );
}

/** A broken file is refused, since ignoring it could change the provider or the model. */
export function readConfig(file: string): Fields {
  try {
    return parse(decodeText(readSmallFile(file) ?? Buffer.alloc(0)));
  } catch (thrown) {
    if (!(thrown instanceof TomlError)) throw thrown;
    const details = {
      at: { file, line: thrown.line, column: thrown.column },
      next: 'Correct the file: trials take their provider and default model from it.',
    };
    throw new EnvironmentError(error('eval-host-settings', "The host's settings are not valid TOML.", details));
  }
}
