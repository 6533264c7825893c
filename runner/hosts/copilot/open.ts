import { randomUUID } from 'node:crypto';
import { basename, join } from 'node:path';
import { fields, strings } from '../../common/json.ts';
import type { Adapter, Expectation } from '../adapter.ts';
import { listAgentFiles } from '../agent-files.ts';
import type { Installation } from '../definition.ts';
import { readFields } from '../files.ts';
import type { HostRequest, Session, SessionRequest } from '../host.ts';
import type { Home, Login } from '../logged/adapter.ts';
import { harnessHas, openLoggedHost } from '../logged/adapter.ts';
import { SCRIPTED_KEY } from '../scripted/name.ts';
import { listMocks } from '../session/servers.ts';
import { Tail } from '../session/tail.ts';
import { runTurn } from '../session/turn.ts';
import { findCopilotLogin } from './login.ts';
import { CHAT_COMPLETIONS } from './protocol.ts';
import { CopilotReader } from './reader.ts';

const HOOKS = ['.github/hooks', '.claude/settings.json'];
const SERVERS = '.mcp.json';

const FLAGS = [
  '--output-format=json',
  '--no-ask-user',
  '--no-auto-update',
  '--disable-builtin-mcps',
  '--disable-client-telemetry',
  '--no-remote-export',
];

export function openCopilot(request: HostRequest, installation: Installation): Promise<Adapter> {
  return openLoggedHost(
    {
      installation,
      protocol: CHAT_COMPLETIONS,
      findLogin: () => findCopilotLogin(request),
      createScriptedLogin: (url) => ({
        env: {
          COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
          COPILOT_PROVIDER_API_KEY: SCRIPTED_KEY,
          COPILOT_OFFLINE: 'true',
        },
        settings: {},
        model: 'scripted',
      }),
      expect,
      readable: strings([installation.env?.COPILOT_PKG_CACHE_HOME]),
      start: startSession,
    },
    request,
  );
}

function startSession({ settings, model, effort }: Login, home: Home, request: SessionRequest): Session['send'] {
  // Only a trusted folder has its hooks and servers started. `--trust-folder` would allow no second turn.
  const trustedFolders = harnessHas(request, SERVERS, ...HOOKS) ? [request.sandbox] : [];
  home.write('.copilot/config.json', JSON.stringify({ ...settings, trustedFolders }));
  // As a setting, the effort level is passed over for a model that has none. As a flag it would be refused.
  home.write(
    '.copilot/settings.json',
    JSON.stringify({ memory: false, effortLevel: effort, disableAllHooks: !harnessHas(request, ...HOOKS) }),
  );
  const chosen = Object.entries({
    model,
    agent: request.agent,
    'session-id': randomUUID(),
  });
  const argv = [
    home.program,
    ...FLAGS,
    ...listToolFlags(request),
    ...chosen.flatMap(([flag, value]) => (value ? `--${flag}=${value}` : [])),
  ];
  const log = new Tail(join(home.path, '.copilot/session-state'), '*/events.jsonl');
  return (typed, rest) => {
    // Its own system prompt cannot be replaced.
    const prompt = request.system ? `${request.system}\n\n${typed}` : typed;
    return runTurn({ ...home, argv, log }, { ...request, ...rest, prompt }, (reading) => new CopilotReader(reading));
  };
}

function listToolFlags(request: SessionRequest): string[] {
  // An empty list would leave every tool on.
  if (request.system) return ['--no-custom-instructions', '--available-tools=none'];
  const mocks = listMocks(request, { type: 'local', tools: ['*'] });
  const fixtures =
    harnessHas(request, ...HOOKS) && !harnessHas(request, SERVERS)
      ? fields(readFields(join(request.sandbox, SERVERS)), 'mcpServers')
      : {};
  return [
    // Without these, a command that names a path or an address outside the sandbox is denied.
    ...['--allow-all-tools', '--allow-all-paths', '--allow-all-urls'],
    '--excluded-tools=web_fetch,web_search',
    ...(request.standIns ? ['--bash-env=on'] : []),
    ...(Object.keys(mocks).length > 0 ? [`--additional-mcp-config=${JSON.stringify({ mcpServers: mocks })}`] : []),
    ...Object.keys(fixtures)
      .filter((name) => !Object.hasOwn(mocks, name))
      .map((name) => `--disable-mcp-server=${name}`),
  ];
}

function expect({ harness, agent }: SessionRequest): Expectation {
  const definition = listAgentFiles(harness, /^\.(github|claude)\/agents\/.+\.md$/).find(
    ({ path, data }) =>
      agent !== undefined && [data?.name, basename(path).replace(/(\.agent)?\.md$/, '')].includes(agent),
  );
  return {
    agentPrompt: definition?.body,
    instructions: ['AGENTS.md', 'CLAUDE.md', 'GEMINI.md', '.github/copilot-instructions.md'],
  };
}
