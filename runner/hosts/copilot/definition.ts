import { join } from 'node:path';
import type { HostDefinition } from '../definition.ts';

export const copilot: HostDefinition = {
  name: 'copilot',
  title: 'Copilot CLI',
  programs: ['copilot'],
  versions: { range: '>=1.0.102 <2.0.0-0', words: '1.0.102 or a later 1.x' },
  install: 'npm install --global @github/copilot',
  variables: /^COPILOT_/,
  files: {
    own: ['.github/copilot-instructions.md', '.github/instructions', '.github/agents', '.github/skills'],
    instructions: ['AGENTS.md', 'CLAUDE.md', 'GEMINI.md', '.github/copilot-instructions.md'],
    rules: ['.github/instructions'],
    skills: ['.github/skills', '.agents/skills', '.claude/skills'],
    agents: {
      folders: ['.github/agents', '.claude/agents'],
      builtIn: {},
      listNames: (stem, { name, description }) =>
        description ? [stem.replace(/\.agent$/, ''), ...(name ? [String(name)] : [])] : [],
      readMode: () => 'primary',
      describeNeeds: () => 'have a description in its front matter',
    },
    optional: [
      ['.github/hooks', 'hooks', 'runs'],
      ['.claude/settings.json', 'hooks', 'runs'],
      ['.mcp.json', 'MCP servers', 'runs'],
    ],
  },
  lacks: { cost: 'Use --max-sessions and budget.maxTokens.' },
  // It unpacks 235 MB into any HOME that lacks them.
  prepareEnvironment: (scratch) => ({
    COPILOT_PKG_CACHE_HOME: process.env.COPILOT_PKG_CACHE_HOME || join(scratch, 'unpacked'),
    COPILOT_AUTO_UPDATE: 'false',
  }),
  loadPast: async () => (await import('./past.ts')).PAST,
  open: async (request, installation) => (await import('./open.ts')).openCopilot(request, installation),
};
