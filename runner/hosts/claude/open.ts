import { mkdtempSync } from 'node:fs';
import { basename, join } from 'node:path';
import lessThan from 'semver/functions/lt.js';
import type { Diagnostic } from '../../common/diagnostic.ts';
import { EnvironmentError, error, warning } from '../../common/diagnostic.ts';
import { fields, parseJson, string } from '../../common/json.ts';
import { baseEnvironment } from '../../process/environment.ts';
import type { ProcessResult } from '../../process/run.ts';
import { addSecrets, findSecretVariables } from '../../secrets/find.ts';
import type { Adapter, Expectation } from '../adapter.ts';
import { findFile, listAgentFiles } from '../agent-files.ts';
import { askHost } from '../ask.ts';
import { findCloudSecrets } from '../cloud.ts';
import type { Installation } from '../definition.ts';
import { createHome, passWithoutProviders } from '../environment.ts';
import type { HostRequest, Session, SessionRequest } from '../host.ts';
import { MESSAGES } from '../scripted/messages.ts';
import { isScripted, SCRIPTED_KEY } from '../scripted/name.ts';
import { findEffort } from './effort.ts';
import { type LaunchSettings, listFlags, prepareLaunch } from './launch.ts';
import { findLogin, KEY_LOGIN } from './login.ts';
import { AGENT_PATHS } from './notes.ts';
import { openClaudeSession } from './session.ts';
import { findHarnessSecrets } from './settings.ts';
import { findStoredLogin, readLoginSecrets } from './stored-login.ts';
import { readUserConfig, type UserSettings } from './user.ts';

export async function openClaudeCode(request: HostRequest, { program, version }: Installation): Promise<Adapter> {
  const { scratch, signal } = request;
  if (request.namesAgent) requireAgentSupport(version);
  const scripted = isScripted(request.model);
  const user: UserSettings = scripted
    ? { env: passWithoutProviders(request.env), providerSettings: {} }
    : readUserConfig(request.root, request.env);
  const { env } = user;
  const help = await askHost([program, '--help'], {
    cwd: scratch,
    env: { ...baseEnvironment(), ...createHome(scratch) },
    signal,
  });
  const base = { program, flags: listFlags(help.stdout), env, settings: user.providerSettings };
  const login = scripted ? KEY_LOGIN : ((await findLogin(user, request)) ?? (await findStoredLogin(base, request)));
  const setup: LaunchSettings = { ...base, settings: { ...base.settings, ...login.settings }, login };
  const model = request.model ? { name: request.model } : (user.model ?? (await askForDefault(setup, request)));
  const effort =
    !scripted && help.stdout.includes('--effort') ? await findEffort(setup, model.name, request) : undefined;
  if (effort) setup.flags.push(`--effort=${effort}`);

  const secrets = findSecretVariables(env, request.env);
  const readStoredSecrets = (): void =>
    addSecrets(secrets, [
      ...(scripted ? [] : readLoginSecrets()),
      ...login.readSecrets(),
      ...findCloudSecrets(login.cloud, env),
    ]);
  readStoredSecrets();
  const openSession = async (chosen: LaunchSettings, name: string, session: SessionRequest): Promise<Session> => {
    addSecrets(secrets, findHarnessSecrets(session));
    const { send, close } = openClaudeSession(chosen, name, session);
    return { send, close: () => close().then(readStoredSecrets) };
  };
  return {
    model: model.name,
    modelSource: 'source' in model ? model.source : undefined,
    effort,
    secrets,
    warnings: scripted ? [] : await askForWarnings(setup, model.name, request),
    isBookkeeping: () => false,
    close: login.close,
    openSession: (session) => openSession(setup, model.name, session),
    scripted: {
      protocol: MESSAGES,
      openSession: (session, url) =>
        openSession(
          { ...setup, env: { ...env, ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: SCRIPTED_KEY } },
          'scripted',
          session,
        ),
      expect,
    },
  };
}

/** Earlier releases lack `--agent`, or accept it and leave the agent's prompt out of the request without a word. */
function requireAgentSupport(version: string): void {
  if (!lessThan(version, '2.1.9')) return;
  const message = `Claude Code ${version} would not run the prompt of task.agent, which needs 2.1.9 or later.`;
  throw new EnvironmentError(error('eval-host-unsupported-version', message, { next: 'Run "claude update".' }));
}

/** A session that only clears itself calls no model. */
async function askWithoutModel(setup: LaunchSettings, flags: string[], request: HostRequest): Promise<ProcessResult> {
  const cwd = mkdtempSync(join(request.scratch, 'ask'));
  const { env, finish } = prepareLaunch(setup, cwd);
  const argv = [setup.program, ...flags, '--setting-sources', 'project'];
  const result = await askHost(argv, { cwd, env, signal: request.signal, input: '/clear' }).finally(finish);
  request.signal.throwIfAborted();
  return result;
}

/** Such as that the model is retired. It prints these only in plain text, never among a session's events. */
async function askForWarnings(setup: LaunchSettings, model: string, request: HostRequest): Promise<Diagnostic[]> {
  const flags = setup.flags.filter((flag) => /^(-p|--strict-mcp-config|--no-session-persistence)$/.test(flag));
  const { stderr } = await askWithoutModel(setup, [...flags, `--model=${model}`], request);
  return [...stderr.matchAll(/^⚠ (.+)/gm)].map(([, words]) => warning('host-warning', `Claude Code warns: ${words}`));
}

/** The default depends on the account. */
async function askForDefault(setup: LaunchSettings, request: HostRequest): Promise<{ name: string; source: string }> {
  const { stdout } = await askWithoutModel(setup, setup.flags, request);
  const events = stdout.split('\n').map((line) => fields(parseJson(line)));
  const name = string(events.find(({ subtype }) => subtype === 'init')?.model);
  if (name) return { name, source: "Claude Code's default for your account" };
  const next = 'Pass --model, or set eval.model. You can use sonnet, opus, haiku or the full name of a model.';
  throw new EnvironmentError(
    error('eval-model-not-set', 'No model is set, and Claude Code did not report a default.', { next }),
  );
}

function expect({ harness, agent }: SessionRequest): Expectation {
  const definition = listAgentFiles(harness, AGENT_PATHS).find(
    ({ path, data }) => (data?.name ?? basename(path, '.md')) === agent,
  );
  const own = ['CLAUDE.md', '.claude/CLAUDE.md'].filter((path) => findFile(harness, path) !== undefined);
  return { agentPrompt: definition?.body, instructions: own.length > 0 ? own : ['AGENTS.md'] };
}
