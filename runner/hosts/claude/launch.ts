import type { Fields } from '../../common/json.ts';
import { type Launcher, LOCAL } from '../../machine/launcher.ts';
import { createHome, type Environment } from '../environment.ts';
import { placeLinks } from '../files.ts';
import type { SessionRequest } from '../host.ts';
import { createLauncher, listInstallation } from '../installation.ts';
import { HOST_RETRIES } from '../session/watch.ts';
import type { Login } from './login.ts';

/** What all of a run's sessions share. */
export interface LaunchSettings {
  program: string;
  /** The flags of every session. */
  flags: string[];
  env: Environment;
  settings: Fields;
  login: Login;
}

export interface Launch {
  env: Environment;
  launcher: Launcher;
  finish(): void;
}

const SWITCHES = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  DISABLE_AUTOUPDATER: '1',
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
  ENABLE_CLAUDEAI_MCP_SERVERS: 'false',
  CLAUDE_CODE_NO_MODEL_FALLBACK: '1',
  CLAUDE_CODE_FORWARD_SUBAGENT_TEXT: '1',
  // Its own ten retries take three minutes, on a rejected key too.
  CLAUDE_CODE_MAX_RETRIES: String(HOST_RETRIES),
};

/** `help` is the output of `--help`: early releases of version 2 lack a flag. */
export function listFlags(help: string): string[] {
  return [
    ...['-p', '--output-format', 'stream-json', '--verbose', '--include-partial-messages'],
    '--strict-mcp-config',
    ...['--no-session-persistence'].filter((flag) => help.includes(flag)),
  ];
}

/** Prepares a HOME in `folder` in which Claude Code finds the user's login. */
export function prepareLaunch(setup: LaunchSettings, folder: string, session?: SessionRequest): Launch {
  const home = createHome(folder);
  const { HOME, TMPDIR } = home;
  const isConfined = session?.machine.confines('session') ?? false;
  const { links = [], readable = [], writable, settle, ...admission } = setup.login.admit(HOME, isConfined);
  const unlink = placeLinks(links);
  const { CLAUDE_CONFIG_DIR: _, ...inherited } = setup.env;
  const env = { ...SWITCHES, ...inherited, ...home, CLAUDE_CODE_TMPDIR: TMPDIR, ...admission.env };
  // Node runs the hook that approves edits.
  const access = { readable: [process.execPath, ...listInstallation(setup.program), ...readable], writable };
  return {
    env,
    launcher: session ? createLauncher(session, access) : LOCAL,
    finish() {
      settle?.();
      unlink();
    },
  };
}
