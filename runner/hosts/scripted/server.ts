import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { messageOf } from '../../common/diagnostic.ts';
import { type Fields, fields, parseJson } from '../../common/json.ts';
import type { Usage } from '../../schema/trial.ts';

/** A request to a model, in terms that all protocols share. */
export interface ModelRequest {
  headers: IncomingHttpHeaders;
  body: Fields;
  protocol: Protocol;
  model: string;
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
  namespace?: string;
}

export interface Reply {
  text?: string;
  calls?: ToolCall[];
  usage: Usage;
  /** Why it ends early. */
  stop?: 'refusal' | 'max_tokens';
}

export type ModelReply = Reply | { status: number; type: string; message: string; headers?: Record<string, string> };

/** The wire protocol that a host speaks to its model. */
export interface Protocol {
  /** The addresses of its requests for a reply. */
  path: RegExp;
  read(body: Fields, path: string): Omit<ModelRequest, 'headers' | 'body' | 'protocol'>;
  /** A call to a common tool that this host has under no name, or that would not work as it is. */
  respell?(tool: string, input: Fields, asked: ModelRequest): { tool: string; input: Fields } | undefined;
  /** The call that waits for a command, if `result` says that it still runs. */
  spellWait?(result: string): ToolCall | undefined;
  /** A call to a tool of an MCP server, where the request does not name it. */
  spellServed?(asked: ModelRequest, names: [server: string, tool: string], input: Fields): ToolCall;
  /** The reply as one document, or as a stream of events. `serial` is a number that no other reply has. */
  write(reply: Reply, asked: ModelRequest, serial: number, path: string): Fields | ServerEvent[];
}

export interface ServerEvent {
  event?: string;
  data: Fields | string;
}

export interface ModelServer {
  url: string;
  close(): Promise<void>;
}

/** Serves a model on a free loopback port. */
export async function serveModel(
  protocol: Protocol,
  answer: (request: ModelRequest, response: ServerResponse) => ModelReply | Promise<ModelReply>,
): Promise<ModelServer> {
  let replies = 0;
  const server = createServer(async (incoming, response) => {
    try {
      const { headers, url: path = '' } = incoming;
      const body = fields(parseJson(await text(incoming)));
      // 426 sends a host that tries a WebSocket on to HTTP.
      if (headers.upgrade) return refuse(response, 426, 'invalid_request_error', 'No WebSocket');
      if (!protocol.path.test(path)) return refuse(response, 404, 'not_found_error', 'Not found');
      const asked = { headers, body, protocol, ...protocol.read(body, path) };
      const reply = await answer(asked, response);
      if ('status' in reply) refuse(response, reply.status, reply.type, reply.message, reply.headers);
      else send(response, protocol.write(reply, asked, ++replies, path));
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

/** Every provider's clients look for `error.message`. */
function refuse(response: ServerResponse, status: number, type: string, message: string, headers = {}): void {
  if (!response.headersSent) response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify({ type: 'error', error: { type, message } }));
}

function send(response: ServerResponse, content: Fields | ServerEvent[]): void {
  const spell = ({ event, data }: ServerEvent): string =>
    `${event ? `event: ${event}\n` : ''}data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`;
  response.writeHead(200, { 'content-type': Array.isArray(content) ? 'text/event-stream' : 'application/json' });
  response.end(Array.isArray(content) ? content.map(spell).join('') : JSON.stringify(content));
}
