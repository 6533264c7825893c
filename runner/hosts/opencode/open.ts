import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { EnvironmentError, error } from '../../common/diagnostic.ts';
import { type Fields, fields, pick, string, strings } from '../../common/json.ts';
import { addSecrets, findSecretFields, findSecretVariables } from '../../secrets/find.ts';
import type { Adapter, Expectation } from '../adapter.ts';
import { findFile } from '../agent-files.ts';
import { askHost } from '../ask.ts';
import { type Cloud, findCloudSecrets } from '../cloud.ts';
import type { Installation } from '../definition.ts';
import { ANTHROPIC_VARIABLES, passVariables, passWithoutProviders, VENDOR_VARIABLES } from '../environment.ts';
import type { HostRequest, Session, SessionRequest } from '../host.ts';
import { MESSAGES } from '../scripted/messages.ts';
import { isScripted, SCRIPTED_KEY } from '../scripted/name.ts';
import { lastWords } from '../session/words.ts';
import { listAgents } from './agents.ts';
import { findCatalogue, narrowCatalogue, readCatalogue } from './catalogue.ts';
import { findInstructions, listProjectConfigs, runsCode } from './config.ts';
import { type LaunchSettings, prepareLaunch } from './launch.ts';
import { findLogin, NO_LOGIN } from './login.ts';
import { checkModel, findProvider, listModels, nameKeyVariable } from './model.ts';
import { openOpenCodeSession } from './session.ts';
import type { SkillLists } from './skills.ts';
import { writeDatabase } from './stored/sqlite.ts';
import { merge, readUserConfig, readVariant } from './user.ts';

const CLOUDS: [RegExp, Cloud][] = [
  [/bedrock/, 'aws'],
  [/vertex/, 'google'],
  [/azure/, 'azure'],
];

type Choice = Pick<LaunchSettings, 'env' | 'providers' | 'login' | 'cloud' | 'catalogue'> & {
  model?: string;
  source?: string;
  effort?: string;
};

export async function openOpenCode(request: HostRequest, { program, version }: Installation): Promise<Adapter> {
  const major = version.startsWith('1.') ? 1 : 2;
  const scripted = isScripted(request.model);
  const choice: Choice = scripted
    ? { env: passWithoutProviders(request.env), providers: {}, login: NO_LOGIN }
    : chooseProvider(request, major);
  const setup: LaunchSettings = { program, major, root: request.root, ...choice };
  const { env, login, cloud } = setup;
  if (login.database) setup.emptyDatabase = await createEmptyDatabase(setup, request);
  const models = scripted ? [] : await listModels(setup, request);
  const model = scripted ? 'scripted/scripted' : checkModel(setup, choice.model, models);
  const whole = scripted ? {} : readCatalogue(setup.catalogue);
  const narrow = whole && models && narrowCatalogue(whole, models.map(findProvider), setup.providers, request.scratch);

  const secrets: string[] = [];
  const readStoredSecrets = (): void => addSecrets(secrets, [...login.readSecrets(), ...findCloudSecrets(cloud, env)]);
  addSecrets(secrets, [...findSecretVariables(env, request.env), ...findSecretFields(setup.providers)]);
  readStoredSecrets();
  const skillLists: SkillLists = new Map();
  const openSession = async (session: SessionRequest, providers: Fields): Promise<Session> => {
    const own = listProjectConfigs(session).map(({ config }) => pick(config, ['mcp', 'provider', 'providers']));
    addSecrets(secrets, findSecretFields(own));
    const chosen = choice.effort ? `${model}#${choice.effort}` : model;
    // A project's settings or plugins may connect another provider.
    const mayConnect = !scripted && (own.length > 0 || runsCode(session));
    const catalogue = narrow && !mayConnect ? narrow : setup.catalogue;
    const { send, close } = openOpenCodeSession({ ...setup, providers, catalogue }, chosen, session, skillLists);
    return { send, close: () => close().then(readStoredSecrets) };
  };
  return {
    model,
    modelSource: choice.source,
    effort: choice.effort,
    secrets,
    warnings: [],
    // All else that version 1 writes is undone after the session.
    isBookkeeping: (path) => major === 1 && path.startsWith('.opencode/node_modules/'),
    close: async () => {},
    openSession: (session) => openSession(session, setup.providers),
    scripted: {
      protocol: MESSAGES,
      openSession: (session, url) => openSession(session, describeScripted(url)),
      expect: (session) => expect(session, major),
    },
  };
}

/** Only OpenCode can lay out a database for its version. */
async function createEmptyDatabase(setup: LaunchSettings, { scratch, signal }: HostRequest): Promise<string> {
  const cwd = join(scratch, 'empty');
  const { command, env, database } = prepareLaunch({ ...setup, login: NO_LOGIN }, cwd);
  const { stderr } = await askHost(command('auth', 'import'), { cwd, env, signal, input: '[]' });
  signal.throwIfAborted();
  // This leaves it whole in one file.
  writeDatabase(database, (open) => open.exec('PRAGMA wal_checkpoint(TRUNCATE)'));
  if (existsSync(database)) return database;
  const message = `OpenCode could not make a database: ${lastWords(stderr, 1000)}`;
  throw new EnvironmentError(
    error('eval-host-unavailable', message, { next: 'Run "opencode auth list", and correct what it reports.' }),
  );
}

function chooseProvider(request: HostRequest, major: 1 | 2): Choice {
  const user = readUserConfig(request.root);
  const model = request.model ?? user.model?.name;
  const provider = findProvider(model ?? '');
  const declared = ['provider', 'providers'].flatMap((key) => strings(fields(user.providers, key, provider).env));
  const github = provider.startsWith('github-') ? ['GITHUB_TOKEN'] : [];
  const names = [nameKeyVariable(provider), ...github, ...declared, ...request.env];
  const env = passVariables([ANTHROPIC_VARIABLES, VENDOR_VARIABLES], names);
  return {
    model,
    source: request.model ? undefined : user.model?.source,
    effort: readVariant(model ?? ''),
    env,
    providers: merge(describeBaseUrl(provider, env, user.providers), user.providers),
    login: findLogin(major),
    cloud: CLOUDS.find(([pattern]) => pattern.test(provider))?.[1],
    catalogue: findCatalogue(major, request.scratch),
  };
}

/** Version 2 ignores these variables, and would send the key to the vendor instead. */
function describeBaseUrl(provider: string, env: Record<string, string>, settings: Fields): Fields {
  const given = string(env[nameKeyVariable(provider).replace(/API_KEY$/, 'BASE_URL')]);
  if (!given || fields(settings, 'providers', provider, 'settings').baseURL) return {};
  // Claude Code takes the same variable without the /v1 that OpenCode needs.
  const isBare = provider === 'anthropic' && !/\/v\d+\/?$/.test(given);
  return { provider: { [provider]: { options: { baseURL: isBare ? given.replace(/\/?$/, '/v1') : given } } } };
}

function describeScripted(url: string): Fields {
  const options = { baseURL: `${url}/v1`, apiKey: SCRIPTED_KEY };
  return {
    enabled_providers: ['scripted'],
    provider: { scripted: { npm: '@ai-sdk/anthropic', options, models: { scripted: {} } } },
  };
}

function expect(session: SessionRequest, major: 1 | 2): Expectation {
  const { sandbox, harness, agent } = session;
  const written = listAgents(sandbox, major).find(({ name }) => name === agent)?.body;
  const configured = listProjectConfigs(session).map(({ path, config }) => {
    const text = string(fields(config, 'agent', agent ?? '').prompt ?? fields(config, 'agents', agent ?? '').system);
    const file = /^\{file:(.+)\}$/.exec(text ?? '')?.[1];
    if (file) return findFile(harness, join(dirname(path), file));
    return /\{(env|file):/.test(text ?? '') ? undefined : text;
  });
  const own = findInstructions(sandbox, major);
  // Version 2 never reads CLAUDE.md, which a harness with nothing else should hear of.
  return { agentPrompt: written ?? configured.findLast(Boolean), instructions: own.length > 0 ? own : ['CLAUDE.md'] };
}
