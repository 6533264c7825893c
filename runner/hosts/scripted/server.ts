import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { messageOf } from '../../common/diagnostic.ts';
import type { Usage } from '../../schema/trial.ts';
import { contentText, type Fields, fields, list, parseJson, string } from '../json.ts';

/** A request to Anthropic's Messages API, which all of the hosts speak. */
export interface ModelRequest {
  headers: IncomingHttpHeaders;
  body: Fields;
  system: string;
  /** All that the user's turns say, tool results apart. */
  user: string;
  results: { id: string; text: string; isError: boolean }[];
  /** The tools on offer, each with the names of its parameters. */
  tools: Map<string, string[]>;
}

export interface ToolCall {
  name: string;
  input: Fields;
  id?: string;
}

export type ModelReply =
  | { text?: string; calls?: ToolCall[]; usage: Usage; stop?: string }
  | { status: number; type: string; message: string; headers?: Record<string, string> };

export interface ModelServer {
  url: string;
  close(): Promise<void>;
}

/** Serves the Messages API on a free loopback port. */
export async function serveModel(
  answer: (request: ModelRequest, response: ServerResponse) => ModelReply | Promise<ModelReply>,
): Promise<ModelServer> {
  let replies = 0;
  const server = createServer(async (incoming, response) => {
    try {
      const body = fields(parseJson(await text(incoming)));
      if (!/\/messages(\?|$)/.test(incoming.url ?? '')) return refuse(response, 404, 'not_found_error', 'Not found');
      const reply = await answer(readRequest(incoming.headers, body), response);
      if ('status' in reply) refuse(response, reply.status, reply.type, reply.message, reply.headers);
      else send(response, body, reply, ++replies);
    } catch (thrown) {
      refuse(response, 400, 'invalid_request_error', messageOf(thrown));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

function readRequest(headers: IncomingHttpHeaders, body: Fields): ModelRequest {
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
  return { headers, body, system: contentText(body.system), user, results, tools: new Map(tools) };
}

function refuse(response: ServerResponse, status: number, type: string, message: string, headers = {}): void {
  if (!response.headersSent) response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify({ type: 'error', error: { type, message } }));
}

function send(response: ServerResponse, body: Fields, reply: Exclude<ModelReply, { status: number }>, n: number): void {
  const { calls = [], usage } = reply;
  const content: Fields[] = [
    ...(reply.text ? [{ type: 'text', text: reply.text }] : []),
    ...calls.map(({ name, input, id }, at) => ({ type: 'tool_use', id: id ?? `toolu_${n}_${at}`, name, input })),
  ];
  const stop = { stop_reason: reply.stop ?? (calls.length > 0 ? 'tool_use' : 'end_turn'), stop_sequence: null };
  const counts = {
    input_tokens: usage.input,
    output_tokens: usage.output,
    cache_read_input_tokens: usage.cacheRead,
    cache_creation_input_tokens: usage.cacheWrite,
  };
  const message = { id: `msg_${n}`, type: 'message', role: 'assistant', model: body.model };
  if (!body.stream) {
    response.writeHead(200, { 'content-type': 'application/json' });
    response.end(JSON.stringify({ ...message, content, ...stop, usage: counts }));
    return;
  }
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  const emit = (type: string, rest: Fields = {}): unknown =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...rest })}\n\n`);
  // As with the real API, the count of output tokens is a placeholder until the end.
  const first = { ...counts, output_tokens: Math.min(1, usage.output) };
  emit('message_start', { message: { ...message, content: [], stop_reason: null, usage: first } });
  content.forEach((block, index) => {
    const [empty, delta] =
      block.type === 'text'
        ? [{ text: '' }, { type: 'text_delta', text: block.text }]
        : [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }];
    emit('content_block_start', { index, content_block: { ...block, ...empty } });
    emit('content_block_delta', { index, delta });
    emit('content_block_stop', { index });
  });
  emit('message_delta', { delta: stop, usage: { output_tokens: usage.output } });
  emit('message_stop');
  response.end();
}
