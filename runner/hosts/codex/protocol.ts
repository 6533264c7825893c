import { contentText, type Fields, fields, list, string } from '../../common/json.ts';
import { formatCommand } from '../../common/units.ts';
import { countInputTokens } from '../../schema/trial.ts';
import { spellCommand, spellShellWrite } from '../scripted/calls.ts';
import { nameEvent } from '../scripted/messages.ts';
import type { Protocol, ToolCall } from '../scripted/server.ts';

/** OpenAI's Responses API. */
export const RESPONSES: Protocol = {
  path: /\/responses$/,
  read(body) {
    const items = list(body.input).map((item) => fields(item));
    const saidBy = (...roles: string[]): string[] =>
      items.flatMap(({ role, content }) => (roles.includes(String(role)) ? contentText(content) : []));
    const results = items
      .filter(({ type }) => String(type).endsWith('_call_output'))
      .map(({ call_id: id, output }) => ({
        id: String(id),
        text: contentText(output),
        isError: FAILED.test(contentText(output)),
      }));
    const tools = [body.tools, ...items.map((item) => item.tools)]
      .flatMap(list)
      .flatMap((tool) => [tool, ...list(fields(tool).tools)]);
    return {
      model: String(body.model),
      system: [string(body.instructions), ...saidBy('developer', 'system')].join('\n'),
      user: saidBy('user').join('\n'),
      results,
      tools: new Map(
        tools.map((tool) => [
          string(fields(tool).name) ?? String(fields(tool).type),
          fields(tool).type === 'custom' ? ['input'] : Object.keys(fields(tool, 'parameters', 'properties')),
        ]),
      ),
    };
  },
  // It has no tool to read a file or to load a skill, whose place its prompt gives.
  respell(tool, input, { tools, system }) {
    const path =
      tool === 'skill'
        ? listOffered(system).get(String(input.skill))
        : tool === 'read'
          ? String(input.path)
          : undefined;
    if (path) return spellCommand(formatCommand(['cat', path]));
    if (tool !== 'write') return undefined;
    if (!tools.has('apply_patch')) return spellShellWrite(input);
    const lines = String(input.content).replace(/\n$/, '').replace(/^/gm, '+');
    return {
      tool: 'apply_patch',
      input: { input: `*** Begin Patch\n*** Add File: ${input.path}\n${lines}\n*** End Patch` },
    };
  },
  spellWait(result) {
    const id = RUNNING.exec(result.split('\nOutput:')[0] ?? '')?.[1];
    return id
      ? { name: 'write_stdin', input: { session_id: Number(id), chars: '', yield_time_ms: 300_000 } }
      : undefined;
  },
  spellServed: (_asked, [server, tool], input) => ({
    namespace: `mcp__${server.replaceAll('-', '_')}`,
    name: tool.replaceAll('-', '_'),
    input,
  }),
  write({ text, calls = [], usage, stop }, _asked, serial) {
    const id = `resp_${serial}`;
    const items = [
      ...(text
        ? [{ type: 'message', role: 'assistant', id: `msg_${serial}`, content: [{ type: 'output_text', text }] }]
        : []),
      ...calls.map((call, at) => spellItem(call, call.id ?? `call_${serial}_${at}`)),
    ];
    const input = countInputTokens(usage);
    const counts = {
      input_tokens: input,
      input_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
      output_tokens: usage.output,
      total_tokens: input + usage.output,
    };
    const details = stop && {
      incomplete_details: { reason: stop === 'refusal' ? 'content_filter' : 'max_output_tokens' },
    };
    return [
      nameEvent('response.created', { response: { id } }),
      ...items.map((item) => nameEvent('response.output_item.done', { item })),
      nameEvent(stop ? 'response.incomplete' : 'response.completed', { response: { id, usage: counts, ...details } }),
    ];
  },
};

/** A result has no flag for an error, only these words. */
export const FAILED =
  /^(Process exited with code|Exit code:) [1-9]|^Script failed|^(exec_command|write_stdin) failed|^apply_patch verification failed|^unsupported (custom tool )?call/m;

/** A tool that takes free text, such as `apply_patch`, is called with it as `input`. */
function spellItem({ name, namespace, input }: ToolCall, id: string): Fields {
  if (!namespace && typeof input.input === 'string')
    return { type: 'custom_tool_call', call_id: id, name, input: input.input };
  return { type: 'function_call', call_id: id, name, namespace, arguments: JSON.stringify(input) };
}

/** The skills that a prompt lists, each with its file. A path starts with the short name of its folder. */
export function listOffered(prompt: string): Map<string, string> {
  const roots = new Map(prompt.matchAll(/^- `(r\d+)` = `(.+)`$/gm).map(([, name, folder]) => [name, folder]));
  return new Map(
    prompt
      .matchAll(/^- (.+?): .*\(file: (.+)\)$/gm)
      .map(([, name = '', file = '']) => [name, file.replace(/^r\d+/, (root) => roots.get(root) ?? root)]),
  );
}

/** What the model is told of a command that goes on after its call has returned. */
export const RUNNING = /^Process running with session ID(?: (\d+)$)?/m;
