import { contentText, type Fields, fields, list, string } from '../../common/json.ts';
import type { Protocol, ServerEvent } from './server.ts';

/** Anthropic's Messages API. */
export const MESSAGES: Protocol = {
  path: /\/messages(\?|$)/,
  read(body) {
    const turns = list(body.messages)
      .map((message) => fields(message))
      .filter(({ role }) => role !== 'assistant');
    const results = turns
      .flatMap(({ content }) => list(content).map((block) => fields(block)))
      .filter(({ type }) => type === 'tool_result')
      .map((block) => ({
        id: string(block.tool_use_id) ?? '',
        text: contentText(block.content),
        isError: block.is_error === true,
      }));
    const tools = list(body.tools).map((tool): [string, string[]] => [
      string(fields(tool).name) ?? '',
      Object.keys(fields(tool, 'input_schema', 'properties')),
    ]);
    const user = turns.map(({ content }) => contentText(content)).join('\n');
    return { model: String(body.model), system: contentText(body.system), user, results, tools: new Map(tools) };
  },
  write({ text, calls = [], usage, stop }, { body }, serial) {
    const content: Fields[] = [
      ...(text ? [{ type: 'text', text }] : []),
      ...calls.map(({ name, input, id }, at) => ({ type: 'tool_use', id: id ?? `toolu_${serial}_${at}`, name, input })),
    ];
    const ending = { stop_reason: stop ?? (calls.length > 0 ? 'tool_use' : 'end_turn'), stop_sequence: null };
    const counts = {
      input_tokens: usage.input,
      output_tokens: usage.output,
      cache_read_input_tokens: usage.cacheRead,
      cache_creation_input_tokens: usage.cacheWrite,
    };
    const message = { id: `msg_${serial}`, type: 'message', role: 'assistant', model: body.model };
    if (!body.stream) return { ...message, content, ...ending, usage: counts };

    // As with the real API, the count of output tokens is a placeholder until the end.
    const first = { ...counts, output_tokens: Math.min(1, usage.output) };
    return [
      nameEvent('message_start', { message: { ...message, content: [], stop_reason: null, usage: first } }),
      ...content.flatMap(streamBlock),
      nameEvent('message_delta', { delta: ending, usage: { output_tokens: usage.output } }),
      nameEvent('message_stop'),
    ];
  },
};

export function nameEvent(type: string, rest: Fields = {}): ServerEvent {
  return { event: type, data: { type, ...rest } };
}

function streamBlock(block: Fields, index: number): ServerEvent[] {
  const [empty, delta] =
    block.type === 'text'
      ? [{ text: '' }, { type: 'text_delta', text: block.text }]
      : [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }];
  return [
    nameEvent('content_block_start', { index, content_block: { ...block, ...empty } }),
    nameEvent('content_block_delta', { index, delta }),
    nameEvent('content_block_stop', { index }),
  ];
}
