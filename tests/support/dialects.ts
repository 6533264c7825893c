import { RESPONSES } from '../../runner/hosts/codex/protocol.ts';
import { CHAT_COMPLETIONS } from '../../runner/hosts/copilot/protocol.ts';
import { GENERATE_CONTENT } from '../../runner/hosts/gemini/protocol.ts';
import { spellCall } from '../../runner/hosts/scripted/calls.ts';
import { MESSAGES } from '../../runner/hosts/scripted/messages.ts';

/** The id of a call that a host needs besides the one that a test asked for. It counts as no turn. */
export const EXTRA = 'call_extra';

/** What a Codex script can call. */
const SCRIPT_TOOLS = new Map([
  ['exec_command', ['cmd', 'yield_time_ms']],
  ['apply_patch', ['input']],
]);

const NAMESPACES = { spawn_agent: 'collaboration', wait_agent: 'collaboration', sleep: 'clock' };

// A tool that is not on offer is called all the same, as a real model might.
const spellPlainly = (request, { tool, input, text }) => ({
  text,
  calls: tool ? [spellCall(request, tool, input) ?? { name: tool, input }] : [],
});
const named = (type, rest) => ({ event: type, data: { type, ...rest } });

/** How a real model behaves on each protocol, beyond what the scripted model needs. `begin` and `drip` are parts of an unfinished reply. */
const DIALECTS = [
  {
    protocol: MESSAGES,
    think(events, thinking) {
      for (const { data } of events) if ('index' in data) data.index++;
      const deltas = [
        { type: 'thinking_delta', thinking },
        { type: 'signature_delta', signature: 'c2lnbmVk' },
      ];
      events.splice(
        1,
        0,
        named('content_block_start', { index: 0, content_block: { type: 'thinking', thinking: '', signature: '' } }),
        ...deltas.map((delta) => named('content_block_delta', { index: 0, delta })),
        named('content_block_stop', { index: 0 }),
      );
    },
    begin: (model) => [
      named('message_start', {
        message: {
          id: 'msg_stalled',
          type: 'message',
          role: 'assistant',
          model,
          content: [],
          usage: { input_tokens: 100, output_tokens: 1 },
        },
      }),
    ],
    open: [named('content_block_start', { index: 0, content_block: { type: 'text', text: '' } })],
    drip: named('content_block_delta', { index: 0, delta: { type: 'text_delta', text: 'word ' } }),
  },
  {
    protocol: RESPONSES,
    think(events, text) {
      const item = { type: 'reasoning', id: `rs_${crypto.randomUUID()}`, summary: [{ type: 'summary_text', text }] };
      events.splice(1, 0, named('response.output_item.done', { item }));
    },
    begin: () => [named('response.created', { response: { id: 'resp_stalled' } })],
    open: [
      named('response.output_item.added', {
        item: { type: 'message', role: 'assistant', id: 'msg_stalled', content: [] },
      }),
    ],
    drip: named('response.output_text.delta', { delta: 'word ' }),
    // A subagent's task is no message of the user's.
    readMore: ({ input }) =>
      input
        .filter(({ type }) => type === 'agent_message')
        .map((item) => JSON.stringify(item.content))
        .join('\n'),
    spell(request, reply) {
      const { tool, input } = reply;
      if (tool === 'subagent') {
        const spawn = { agent_type: input.agent, task_name: input.agent, message: input.prompt, fork_turns: 'none' };
        return {
          calls: [
            { name: 'spawn_agent', input: spawn },
            { name: 'wait_agent', input: { timeout_ms: 300_000 }, id: EXTRA },
          ],
        };
      }
      const inner = tool?.startsWith('mcp__')
        ? { name: tool, input }
        : tool && spellCall({ ...request, tools: SCRIPT_TOOLS }, tool, input);
      if (!inner || !request.tools.has('exec')) return spellPlainly(request, reply);
      const script = `text(await tools.${inner.name}(${JSON.stringify(inner.input.input ?? inner.input)}))`;
      return { calls: [{ name: 'exec', input: { input: script } }] };
    },
    finish(events) {
      for (const { data } of events)
        if (data.item?.name in NAMESPACES) data.item.namespace = NAMESPACES[data.item.name];
    },
  },
  {
    protocol: GENERATE_CONTENT,
    think: (events, text) =>
      events.unshift({ data: { candidates: [{ content: { role: 'model', parts: [{ text, thought: true }] } }] } }),
    begin: () => [{ data: { candidates: [{ content: { role: 'model', parts: [{ text: '' }] } }] } }],
    get drip() {
      // Its loop detector would end a reply that repeats itself.
      return { data: { candidates: [{ content: { role: 'model', parts: [{ text: `${crypto.randomUUID()} ` }] } }] } };
    },
    // A subagent answers through a tool.
    spell: (request, reply) =>
      request.tools.has('complete_task') && !reply.tool
        ? { calls: [{ name: 'complete_task', input: { result: reply.text } }] }
        : spellPlainly(request, reply),
  },
  {
    protocol: CHAT_COMPLETIONS,
    think: ([{ data }], text) => Object.assign(data.choices[0].delta, { reasoning_text: text }),
    begin: () => [{ data: { id: 'stalled', choices: [{ index: 0, delta: { role: 'assistant' } }] } }],
    drip: { data: { id: 'stalled', choices: [{ index: 0, delta: { content: 'word ' } }] } },
    spell: (request, reply) =>
      spellPlainly(
        request,
        reply.tool === 'subagent' ? { ...reply, input: { ...reply.input, name: reply.input.agent } } : reply,
      ),
  },
];

const findDialect = (request) => DIALECTS.find(({ protocol }) => protocol === request.protocol);

/** Answers each request in the protocol that its address belongs to. */
export const EVERY_PROTOCOL = {
  path: new RegExp(DIALECTS.map(({ protocol }) => protocol.path.source).join('|')),
  read(body, path) {
    const { protocol, readMore } = DIALECTS.find((dialect) => dialect.protocol.path.test(path));
    const request = protocol.read(body, path);
    return { ...request, protocol, user: request.user + (readMore?.(body) ?? '') };
  },
  write(reply, request, ...rest) {
    const written = request.protocol.write(reply, request, ...rest);
    findDialect(request).finish?.(written);
    if (reply.thought) findDialect(request).think(written, reply.thought);
    return written;
  },
};

export function spellReply(request, reply) {
  return (findDialect(request).spell ?? spellPlainly)(request, reply);
}

export function beginReply(request, response, drips) {
  const dialect = findDialect(request);
  const emit = ({ event, data }) =>
    response.write(`${event ? `event: ${event}\n` : ''}data: ${JSON.stringify(data)}\n\n`);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  dialect.begin(request.model).forEach(emit);
  if (!drips) return;
  dialect.open?.forEach(emit);
  const timer = setInterval(() => emit(dialect.drip), 200);
  response.on('close', () => clearInterval(timer));
}
