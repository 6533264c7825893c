import type { HostDefinition } from '../definition.ts';

const BY_SHELL = 'It reads and searches through its shell. Write "tool": "shell" with "matches", or list both tools.';

export const codex: HostDefinition = {
  name: 'codex',
  title: 'Codex',
  programs: ['codex'],
  versions: { range: '>=0.177.0 <1.0.0-0', words: '0.177 or a later 0.x' },
  install: 'npm install --global @openai/codex',
  variables: /^CODEX_/,
  files: {
    own: ['AGENTS.md', '.codex', '.agents'],
    instructions: ['AGENTS.md', 'AGENTS.override.md'],
    fallbacks: ['AGENTS.md'],
    skills: ['.agents/skills', '.codex/skills'],
    deepSkills: true,
    agents: {
      folders: ['.codex/agents'],
      builtIn: {},
      listNames: () => [],
      readMode: () => 'subagent',
      describeNeeds: () => 'be TOML',
    },
    optional: [
      ['.codex/config.toml', 'MCP servers and settings', 'runs'],
      ['.codex/hooks.json', 'hooks', 'runs'],
      ['.codex/rules', 'rules for commands'],
    ],
  },
  lacks: {
    agent: 'Leave out task.agent, and put its instructions in AGENTS.md.',
    cost: 'Use --max-sessions and budget.maxTokens.',
    tools: { read: BY_SHELL, glob: BY_SHELL, grep: BY_SHELL, skill: 'Use a "skill-used" check.' },
  },
  loadPast: async () => (await import('./past.ts')).PAST,
  open: async (request, installation) => (await import('./open.ts')).openCodex(request, installation),
};
