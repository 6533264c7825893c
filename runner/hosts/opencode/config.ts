import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { type Fields, fields, strings } from '../../common/json.ts';
import { findFile } from '../agent-files.ts';
import type { Environment } from '../environment.ts';
import { readFields } from '../files.ts';
import type { SessionRequest } from '../host.ts';
import { listAgents } from './agents.ts';
import { prepareConfigFolder } from './folder.ts';
import type { LaunchSettings } from './launch.ts';
import { listPermissions } from './permissions.ts';
import { seedFolder } from './seed.ts';
import { writeWaitPlugin } from './servers.ts';
import { CONFIG_FILES } from './user.ts';

const HARNESS_CODE = /^(\.opencode\/((plugins?|tools?)\/|package\.json$)|(\.opencode\/)?opencode\.jsonc?$)/;

/** The agent that answers a plain question. */
export const PLAIN_AGENT = 'judge';

export interface ProjectConfig {
  path: string;
  isHarness: boolean;
  config: Fields;
}

/** What the host will read: the root's file when the harness lists it, and any in `.opencode`. */
export function listProjectConfigs({ sandbox, harness }: SessionRequest): ProjectConfig[] {
  const isHarness = (path: string): boolean => findFile(harness, path) !== undefined;
  const inner = CONFIG_FILES.map((name) => `.opencode/${name}`).filter((path) => existsSync(join(sandbox, path)));
  return [...CONFIG_FILES.filter(isHarness).slice(-1), ...inner].map((path) => ({
    path,
    isHarness: isHarness(path),
    config: readFields(join(sandbox, path)),
  }));
}

/** Whether the harness lists anything that may bring plugins or tools. */
export function runsCode({ harness }: SessionRequest): boolean {
  return harness.files.some(({ path }) => HARNESS_CODE.test(path));
}

/** The instruction file that OpenCode would take from the sandbox's root. */
export function findInstructions(sandbox: string, major: 1 | 2): string[] {
  const names = major === 1 ? ['AGENTS.md', 'CLAUDE.md'] : ['AGENTS.md'];
  return names.filter((name) => existsSync(join(sandbox, name))).slice(0, 1);
}

/** The search for project configuration is off, so these variables hand the host the sandbox's own. */
export function configureSession(setup: LaunchSettings, request: SessionRequest, env: Environment): Environment {
  const { sandbox } = request;
  const configs = listProjectConfigs(request);
  const collect = (read: (config: Fields) => string[], from = configs): string[] =>
    from.flatMap(({ config }) => read(config));
  const locate = (paths: string[]): string[] =>
    paths.filter((path) => !isAbsolute(path) && !/^(~|https?:)/.test(path)).map((path) => join(sandbox, path));

  const folder = prepareConfigFolder(request, setup.major);
  if (setup.major === 1 && folder?.skills.length && !runsCode(request)) seedFolder(folder.path);
  const mocks = Object.entries(request.standIns?.servers ?? {}).map(([name, command]) => [
    name,
    { type: 'local', command, enabled: true },
  ]);
  const hasServers = mocks.length > 0 || configs.some(({ isHarness, config }) => isHarness && config.mcp);
  const skills = [
    ...['.claude/skills', '.agents/skills', ...(folder?.skills ?? [])].filter((path) =>
      existsSync(join(sandbox, path)),
    ),
    ...collect((config) => [...strings(config.skills), ...strings(fields(config, 'skills').paths)]),
  ];
  // Naming an agent defines it, which would hide a file that version 2 cannot parse.
  const agents = [
    ...listAgents(sandbox, setup.major)
      .filter(({ head, data }) => /\b(permissions?|tools)\b/.test(head) && (data || setup.major === 1))
      .map(({ name }) => name),
    ...collect((config) => ['agent', 'agents'].flatMap((key) => Object.keys(fields(config, key)))),
  ];
  const unlisted = configs
    .filter(({ isHarness }) => !isHarness)
    .flatMap(({ config }) => Object.entries({ ...fields(config, 'mcp'), ...fields(config, 'mcp', 'servers') }))
    .filter(([, server]) => fields(server).type);

  const modes = collect((config) => Object.keys(fields(config, 'mode')));
  const rules = [JSON.stringify(configs), ...listAgents(sandbox, setup.major).map(({ head }) => head)];
  const permission = listPermissions(request, env, setup.root, rules.join().includes('external_directory'));
  const restrictEach = (names: string[]): Fields => Object.fromEntries(names.map((name) => [name, { permission }]));

  const config = {
    ...setup.providers,
    snapshot: false,
    share: 'disabled',
    instructions: locate([...findInstructions(sandbox, setup.major), ...collect((one) => strings(one.instructions))]),
    skills: { paths: locate(skills) },
    permission,
    // An agent's own rules beat the general ones.
    agent: request.system
      ? { [PLAIN_AGENT]: { mode: 'primary', prompt: request.system, permission: { '*': 'deny', skill: 'deny' } } }
      : restrictEach(agents),
    ...(modes.length > 0 && { mode: restrictEach(modes) }),
    ...(setup.major === 2 && hasServers && { plugin: [writeWaitPlugin(request.state)] }),
    mcp: Object.fromEntries([
      ...unlisted.map(([name]) => [name, { type: 'local', command: ['true'], enabled: false }]),
      ...mocks,
    ]),
  };
  const root = configs.find(({ path }) => CONFIG_FILES.includes(path));
  return {
    OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
    ...(root && { OPENCODE_CONFIG: join(sandbox, root.path) }),
    ...(folder && { OPENCODE_CONFIG_DIR: folder.path }),
    ...(!runsCode(request) && { OPENCODE_PURE: '1' }),
  };
}
