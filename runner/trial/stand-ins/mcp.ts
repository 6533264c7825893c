import type { Duplex } from 'node:stream';
import { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Fields } from '../../common/json.ts';
import type { StandIns } from '../../schema/stand-ins.ts';

type Tools = NonNullable<StandIns['mcp']>[string];

/** Speaks MCP for one mocked server, until the host hangs up. */
export function serveTools(
  name: string,
  tools: Tools,
  connection: Duplex,
  call: (tool: string, input: Fields) => Promise<{ text: string; isError: boolean }>,
  onListed: () => void,
): void {
  const createServer = (): McpServer => {
    // A mock's schema describes its input and rejects none, so the handlers are its own.
    const mock = new McpServer({ name, version: '1.0.0' });
    const { server } = mock;
    server.registerCapabilities({ tools: {} });
    server.setRequestHandler('tools/list', () => {
      onListed();
      return {
        tools: Object.entries(tools).map(([tool, { description = tool, inputSchema }]) => ({
          name: tool,
          description,
          inputSchema: { type: 'object' as const, properties: {}, ...(inputSchema ?? { additionalProperties: true }) },
        })),
      };
    });
    server.setRequestHandler('tools/call', async ({ params }) => {
      const { text, isError } = await call(params.name, params.arguments ?? {});
      return { content: [{ type: 'text' as const, text }], isError };
    });
    return mock;
  };
  serveStdio(createServer, { transport: new StdioServerTransport(connection, connection) });
  connection.on('end', () => connection.end()).resume();
}
