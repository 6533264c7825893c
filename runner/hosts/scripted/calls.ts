import type { Fields } from '../json.ts';
import type { ModelRequest, ToolCall } from './server.ts';

const TOOLS = new Map([
  ['shell', ['shell', 'bash']],
  ['subagent', ['subagent', 'agent', 'task']],
]);

const PARAMETERS = new Map([
  ['path', ['path', 'file_path', 'filePath']],
  ['skill', ['skill', 'name', 'id']],
  ['agent', ['agent', 'subagent_type']],
]);

/** Spells a call to a host-neutral tool the way that the request offers it. Undefined if it is not on offer. */
export function spellCall({ tools }: ModelRequest, tool: string, input: Fields): ToolCall | undefined {
  const names = TOOLS.get(tool) ?? [tool];
  const [name, parameters] = [...tools].find(([offered]) => names.includes(offered.toLowerCase())) ?? [];
  if (!name || !parameters) return undefined;
  const spelt = Object.entries(input).flatMap(([key, value]) => {
    const parameter = (PARAMETERS.get(key) ?? [key]).find((candidate) => parameters.includes(candidate));
    return parameter ? [[parameter, value]] : [];
  });
  return { name, input: Object.fromEntries(spelt) };
}
