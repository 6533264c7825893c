import { dirname } from 'node:path';
import type { Fields } from '../../common/json.ts';
import { formatCommand } from '../../common/units.ts';
import { splitMcpName } from '../../schema/transcript.ts';
import type { ModelRequest, ToolCall } from './server.ts';

const TOOLS = new Map([
  ['shell', ['shell', 'bash', 'exec_command', 'run_shell_command']],
  ['subagent', ['subagent', 'agent', 'task', 'invoke_agent', 'spawn_agent']],
  ['read', ['read', 'read_file', 'view']],
  ['write', ['write', 'write_file', 'create']],
  ['skill', ['skill', 'activate_skill']],
]);

const PARAMETERS = new Map([
  ['path', ['path', 'file_path', 'filePath']],
  ['content', ['content', 'file_text']],
  ['command', ['command', 'cmd']],
  ['skill', ['skill', 'name', 'id']],
  ['agent', ['agent', 'subagent_type', 'agent_type', 'agent_name']],
]);

/** Spells a call to a host-neutral tool the way that the request offers it. Undefined if it is not on offer. */
export function spellCall(asked: ModelRequest, common: string, given: Fields): ToolCall | undefined {
  const { tools, protocol } = asked;
  const served = splitMcpName(common);
  if (served) return (protocol.spellServed ?? spellServed)(asked, served, given);
  const { tool, input } = protocol.respell?.(common, given, asked) ?? { tool: common, input: given };
  const names = TOOLS.get(tool) ?? [tool];
  const [name, parameters] = [...tools].find(([offered]) => names.includes(offered.toLowerCase())) ?? [];
  if (!name || !parameters) return undefined;
  const spelt = Object.entries(input).flatMap(([key, value]) => {
    const parameter = (PARAMETERS.get(key) ?? [key]).find((candidate) => parameters.includes(candidate));
    return parameter ? [[parameter, value]] : [];
  });
  return { name, input: Object.fromEntries(spelt) };
}

/** Each host joins a server's name to its tool's in its own way. One lists them only on request, and one calls them from code. */
function spellServed({ tools }: ModelRequest, [server, tool]: [string, string], input: Fields): ToolCall | undefined {
  const simplify = (name: string): string => name.replace(/^mcp_|[_-]/g, '');
  const name = tools.keys().find((offered) => simplify(offered) === simplify(server + tool));
  if (name) return { name, input };
  if (tools.has('ToolSearch')) return { name: `mcp__${server}__${tool}`, input };
  const code = `return tools[${JSON.stringify(server)}][${JSON.stringify(tool)}](${JSON.stringify(input)})`;
  return tools.has('execute') ? { name: 'execute', input: { code } } : undefined;
}

export function spellCommand(command: string): { tool: string; input: Fields } {
  return { tool: 'shell', input: { command, description: 'Run a command' } };
}

/** For a file that the host's own tool cannot write. */
export function spellShellWrite({ path, content }: Fields): { tool: string; input: Fields } {
  const folder = formatCommand(['mkdir', '-p', dirname(String(path))]);
  return spellCommand(
    `${folder} && ${formatCommand(['printf', '%s', String(content)])} > ${formatCommand([String(path)])}`,
  );
}
