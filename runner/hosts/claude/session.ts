import { randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreFailure } from '../../common/failures.ts';
import type { Session, SessionRequest } from '../host.ts';
import { runTurn } from '../session/turn.ts';
import { addUsage, NO_USAGE } from '../session/usage.ts';
import { type LaunchSettings, prepareLaunch } from './launch.ts';
import { forgetSession, openLog } from './log.ts';
import type { Spent } from './meter.ts';
import { listPluginServers } from './plugins.ts';
import { ClaudeReader } from './reader.ts';
import { listToolFlags, locatePluginServers, overrideSettings } from './settings.ts';

export function openClaudeSession(setup: LaunchSettings, model: string, request: SessionRequest): Session {
  const launch = prepareLaunch(setup, request.state, request);
  // Otherwise an @path in a plain question would attach that file.
  if (request.system) launch.env.CLAUDE_CODE_DISABLE_ATTACHMENTS = '1';
  // In a file, because it may hold a key, and anyone can read a command line.
  const settings = join(request.state, 'claude-settings.json');
  const id = request.system ? undefined : randomUUID();
  const log = openLog(launch, id);
  const flags = setup.flags.filter((flag) => !id || flag !== '--no-session-persistence');
  const argv = [setup.program, ...flags, ...listToolFlags(request), `--settings=${settings}`, `--model=${model}`];
  if (request.agent) argv.push(`--agent=${request.agent}`);
  let earlier: Spent | undefined;
  return {
    async send(prompt, rest) {
      const content = JSON.stringify({ ...overrideSettings(request, launch.env), ...setup.settings });
      writeFileSync(settings, content, { mode: 0o600 });
      writeFileSync(locatePluginServers(request), JSON.stringify({ mcpServers: listPluginServers(request) }), {
        mode: 0o600,
      });
      const resume = id ? [`${earlier ? '--resume' : '--session-id'}=${id}`] : [];
      const result = await runTurn(
        // At this signal it reports its exact usage and cost before it exits.
        { ...launch, argv: [...argv, ...resume], log, stopSignal: 'SIGINT' },
        { ...request, ...rest, prompt },
        (reading) => new ClaudeReader(reading, earlier),
      );
      earlier = {
        usage: addUsage(earlier?.usage ?? NO_USAGE, result.usage ?? NO_USAGE),
        cost: (earlier?.cost ?? 0) + (result.cost ?? 0),
      };
      return result;
    },
    async close() {
      for (const file of [settings, locatePluginServers(request)]) ignoreFailure(() => rmSync(file));
      if (id) forgetSession(launch, id);
      launch.finish();
    },
  };
}
