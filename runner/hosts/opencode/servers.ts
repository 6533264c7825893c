import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Holds a prompt back while an MCP server is starting. OpenCode's own time limit for a server ends the wait. */
const PLUGIN = `export default {
  id: 'wait-for-servers',
  async setup({ session, mcp }) {
    await session.hook('prompt', async () => {
      const pause = () => new Promise((resolve) => setTimeout(resolve, 250));
      do await pause();
      while ((await mcp.list()).data.some(({ status }) => status.status === 'pending'));
      // Their tools are registered a moment later.
      await pause();
    });
  },
};
`;

/** Version 2 would ask the model before it has the tools of MCP servers. Returns the folder of a plugin that makes it wait. */
export function writeWaitPlugin(state: string): string {
  const folder = join(state, 'wait-for-servers');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'index.js'), PLUGIN);
  return folder;
}
