import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { ignoreFailure } from '../../common/failures.ts';
import type { Fields } from '../../common/json.ts';
import { fields, pick } from '../../common/json.ts';
import type { Adapter } from '../adapter.ts';
import type { Installation } from '../definition.ts';
import type { HostRequest, Session, SessionRequest } from '../host.ts';
import type { Home, Login } from '../logged/adapter.ts';
import { harnessHas, openLoggedHost } from '../logged/adapter.ts';
import { listMocks } from '../session/servers.ts';
import { Tail } from '../session/tail.ts';
import { runTurn } from '../session/turn.ts';
import { DIAGNOSTICS } from './diagnostics.ts';
import { findCodexLogin, readConfig } from './login.ts';
import { RESPONSES } from './protocol.ts';
import { CodexReader, type Threads } from './reader.ts';

const CONFIG = '.codex/config.toml';

const SWITCHES = {
  // A login shell would replace PATH.
  allow_login_shell: false,
  check_for_update_on_startup: false,
  analytics: { enabled: false },
};

const FEATURES = { plugins: false, apps: false, memories: false, image_generation: false };

const PINNED = [
  'approval_policy="never"',
  'web_search="disabled"',
  // Nobody would answer.
  'tools.experimental_request_user_input.enabled=false',
  // It would wait for the network until time ran out.
  'features.unbounded_connection_retries=false',
];

/** All that can be taken from a judge. It keeps `apply_patch`, which its read-only sandbox refuses. */
const JUDGE_FEATURES = ['shell_tool', 'view_image', 'goals', 'multi_agent', 'sleep_tool', 'tool_suggest'];

export function openCodex(request: HostRequest, installation: Installation): Promise<Adapter> {
  return openLoggedHost(
    {
      installation,
      protocol: RESPONSES,
      findLogin: () => findCodexLogin(request),
      createScriptedLogin: (url) => ({
        env: {},
        settings: {
          model_provider: 'loopback',
          model_providers: { loopback: { name: 'loopback', base_url: `${url}/v1` } },
        },
        // Its later models reach their tools only through a script.
        model: 'gpt-5.5',
      }),
      expect: (session) => ({
        instructions: [harnessHas(session, 'AGENTS.override.md') ? 'AGENTS.override.md' : 'AGENTS.md'],
      }),
      start: startSession,
    },
    request,
  );
}

function startSession({ settings, model }: Login, home: Home, request: SessionRequest): Session['send'] {
  // In a folder that it does not trust it leaves out settings and subagents, and may leave out AGENTS.md.
  const projects = { [request.sandbox]: { trust_level: 'trusted' } };
  const own = {
    projects,
    features: { ...fields(settings, 'features'), ...FEATURES },
    // Keeps keys, and what is meant for Codex alone, out of the agent's shell.
    shell_environment_policy: {
      exclude: ['CODEX_API_KEY', 'CODEX_ACCESS_TOKEN', 'RUST_LOG'],
      set: pick(home.env, ['RUST_LOG']),
    },
  };
  home.write(
    CONFIG,
    stringify({ ...settings, ...SWITCHES, ...own, ...(request.system && configureJudge(home, request.system)) }),
  );
  const env = { ...home.env, RUST_LOG: DIAGNOSTICS };
  const argv = [
    home.program,
    'exec',
    '--json',
    '--skip-git-repo-check',
    ...listFlags(request),
    ...(model ? [`--model=${model}`] : []),
  ];
  const log = new Tail(join(home.path, '.codex/sessions'), '**/rollout-*.jsonl');
  const threads: Threads = { byFile: new Map() };
  return (prompt, rest) => {
    const words = threads.main ? ['resume', threads.main, '-'] : [];
    return runTurn(
      { ...home, argv: [...argv, ...words], env, log },
      { ...request, ...rest, prompt },
      (reading) => new CodexReader(reading, threads),
    );
  };
}

/** Flags beat the sandbox's own settings. */
function listFlags(request: SessionRequest): string[] {
  if (request.system)
    return [
      '--sandbox=read-only',
      ...JUDGE_FEATURES.map((name) => `--disable=${name}`),
      ...PINNED.map((pair) => `--config=${pair}`),
    ];
  const fixtures = !harnessHas(request, CONFIG)
    ? ignoreFailure(() => readConfig(join(request.sandbox, CONFIG)))
    : undefined;
  const mocks = Object.entries(listMocks(request, { enabled: true, required: true }));
  const servers = [
    ...Object.keys(fields(fixtures, 'mcp_servers')).map((name) => `mcp_servers.${name}.enabled=false`),
    ...mocks.flatMap(([name, mock]) =>
      Object.entries(fields(mock)).map(([key, value]) => `mcp_servers.${name}.${key}=${JSON.stringify(value)}`),
    ),
  ];
  return [
    // Its own sandbox keeps .git read-only, and cannot start inside ours.
    '--sandbox=danger-full-access',
    ...[...PINNED, ...servers].map((pair) => `--config=${pair}`),
    ...(harnessHas(request, CONFIG, '.codex/hooks.json') ? ['--dangerously-bypass-hook-trust'] : []),
  ];
}

function configureJudge(home: Home, system: string): Fields {
  return {
    model_instructions_file: home.write('system.md', system),
    project_doc_max_bytes: 0,
    skills: { include_instructions: false },
    agents: { enabled: false },
  };
}
