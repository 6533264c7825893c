import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { string } from '../../common/json.ts';
import { type AgentFile, parseAgentFile } from '../agent-files.ts';
import { readSmallFile } from '../files.ts';

export interface Agent extends AgentFile {
  name: string;
}

/** The agents that the sandbox defines in Markdown, the fixture's as well as the harness's. */
export function listAgents(sandbox: string, major: 1 | 2): Agent[] {
  const folder = join(sandbox, '.opencode');
  return globSync('{agent,agents,mode,modes}/**/*.md', { cwd: folder, dot: true }).map((path) => {
    const definition = parseAgentFile(`.opencode/${path}`, readSmallFile(join(folder, path)) ?? Buffer.alloc(0));
    const declared = major === 1 ? string(definition.data?.name) : undefined;
    return { ...definition, name: declared ?? path.replace(/^[^/]+\/|\.md$/g, '') };
  });
}
