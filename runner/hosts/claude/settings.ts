import { basename, dirname, join } from 'node:path';
import { escapePath } from 'tinyglobby';
import { type Fields, fields, list } from '../../common/json.ts';
import { findSecretFields } from '../../secrets/find.ts';
import { findFile } from '../agent-files.ts';
import type { Environment } from '../environment.ts';
import { parseFields, readFields } from '../files.ts';
import type { SessionRequest } from '../host.ts';
import { describeApproval } from './approve.ts';
import { listPluginServers, listPlugins } from './plugins.ts';
import { openQuestionHook, QUESTION_TOOL } from './questions.ts';
import { isProviderVariable } from './user.ts';

const SETTINGS = '.claude/settings.json';
const LOCAL_SETTINGS = '.claude/settings.local.json';

/** The web, and whatever would wait for a person or reach beyond the trial. */
const DENIED = [
  ...['WebFetch', 'WebSearch', 'EnterWorktree', 'ListAgents', 'PushNotification'],
  ...['RemoteTrigger', 'CronCreate', 'ScheduleWakeup'],
];

/** The watch would stop the session too, but perhaps after its next request had been paid for. */
const STOP_AT_SKILL = {
  PostToolUse: [{ matcher: 'Skill', hooks: [{ type: 'command', command: `echo '{"continue":false}'` }] }],
};

/** The credentials that the harness itself gives to its hooks and MCP servers. */
export function findHarnessSecrets(request: SessionRequest): string[] {
  return findSecretFields([
    listServers(request),
    listPluginServers(request),
    ...[SETTINGS, LOCAL_SETTINGS].map((path) => parseFields(findFile(request.harness, path)).env),
  ]);
}

/** They come with the question tool, and nobody could approve a plan. */
const PLANNING = ['EnterPlanMode', 'ExitPlanMode'];

/** Flags beat both the sandbox's settings and an agent's own list of tools. */
export function listToolFlags(request: SessionRequest): string[] {
  if (request.system)
    return ['--tools', '', '--setting-sources', '', '--disable-slash-commands', `--system-prompt=${request.system}`];
  const [own, ofPlugins] = [listServers(request), listPluginServers(request)].map((declared) =>
    Object.keys(declared),
  ) as [string[], string[]];
  const servers = [...own, ...ofPlugins].map((name) => `mcp__${name.replace(/[^\w-]/g, '_')}`);
  return [
    ...['--setting-sources', hasPersonalFiles(request) ? 'project,local' : 'project'],
    // Root may not bypass permissions, and this mode keeps the file tools inside the sandbox.
    ...['--permission-mode', 'acceptEdits'],
    `--allowedTools=${['Bash', 'Skill', ...servers].join(',')}`,
    `--disallowedTools=${[...DENIED, ...(request.standIns?.openHook ? PLANNING : [QUESTION_TOOL])].join(',')}`,
    // Its question tool is on only when someone could be asked. Input is closed by then, so any other prompt is a denial.
    ...(request.standIns?.openHook ? ['--permission-prompt-tool=stdio'] : []),
    ...(request.maxCostUsd ? [`--max-budget-usd=${request.maxCostUsd}`] : []),
    ...(own.length > 0 ? [`--mcp-config=${join(request.sandbox, '.mcp.json')}`] : []),
    ...(ofPlugins.length > 0 ? [`--mcp-config=${locatePluginServers(request)}`] : []),
    ...listPlugins(request.harness).map(({ folder }) => `--plugin-dir=${join(request.sandbox, folder)}`),
  ];
}

export function locatePluginServers({ state }: SessionRequest): string {
  return join(state, 'claude-servers.json');
}

/** Settings that override the sandbox's own. `env` is the session's environment. */
export function overrideSettings(request: SessionRequest, env: Environment): Fields {
  const { sandbox, harness } = request;
  const files = [SETTINGS, ...(hasPersonalFiles(request) ? [LOCAL_SETTINGS] : [])].map((path) => ({
    own: readFields(join(sandbox, path)),
    isHarness: findFile(harness, path) !== undefined,
  }));
  // The provider is the run's choice, so no file in the sandbox may send requests elsewhere.
  const pinned = files.flatMap(({ own }) => Object.keys(fields(own, 'env'))).filter(isProviderVariable);
  return {
    claudeMdExcludes: listParents(sandbox).flatMap((parent) =>
      ['CLAUDE.md', 'CLAUDE.local.md', 'AGENTS.md', '.claude/**'].map((name) => join(escapePath(parent), name)),
    ),
    env: Object.fromEntries(pinned.map((name) => [name, env[name] ?? ''])),
    hooks: {
      ...describeApproval(
        sandbox,
        files.some(({ own }) => list(fields(own, 'permissions').ask).length > 0),
      ),
      ...openQuestionHook(request.standIns),
      ...(request.stopAtSkill && STOP_AT_SKILL),
    },
    ...(files.some(({ own }) => own.apiKeyHelper !== undefined) && { apiKeyHelper: '' }),
    ...(files.some(({ own, isHarness }) => own.hooks !== undefined && !isHarness) && { disableAllHooks: true }),
  };
}

/** One switch has Claude Code read both kinds. */
function hasPersonalFiles({ harness }: SessionRequest): boolean {
  return harness.files.some(({ path }) => path === LOCAL_SETTINGS || basename(path) === 'CLAUDE.local.md');
}

/** The harness's MCP servers. A fixture's are never started. */
function listServers({ harness }: SessionRequest): Fields {
  return fields(parseFields(findFile(harness, '.mcp.json')), 'mcpServers');
}

/** Claude Code reads instructions from every folder above, past the root of the repository. */
function listParents(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [] : [parent, ...listParents(parent)];
}
