import { type Fields, fields } from '../../common/json.ts';
import type { Note } from '../../schema/trial.ts';
import type { SessionRequest } from '../host.ts';

/** Warns of each MCP server, among those that a host lists with a `name` and a `status`, that did not start. */
export function noteServers(servers: unknown[]): Note[] {
  return servers
    .map((server) => fields(server))
    .filter(({ status }) => status === 'failed' || status === 'needs-auth')
    .map(({ name, status }) => ({
      code: 'mcp-server-not-loaded',
      message: `The MCP server "${name}" was not loaded (${status}).`,
    }));
}

/** The task's mocked servers, in the form that most hosts' settings have. */
export function listMocks({ standIns }: SessionRequest, more: Fields = {}): Fields {
  const servers = Object.entries(standIns?.servers ?? {});
  return Object.fromEntries(servers.map(([name, [command, ...args]]) => [name, { command, args, ...more }]));
}
