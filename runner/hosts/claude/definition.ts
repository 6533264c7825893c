import type { HostDefinition } from '../definition.ts';

export const claudeCode: HostDefinition = {
  name: 'claude-code',
  title: 'Claude Code',
  programs: ['claude'],
  versions: { range: '2.x', words: '2.x' },
  install: 'npm install --global @anthropic-ai/claude-code@2 --allow-scripts=@anthropic-ai/claude-code',
  variables: /^CLAUDE_/,
  files: {
    own: ['CLAUDE.md', '.claude'],
    instructions: ['CLAUDE.md', '.claude/CLAUDE.md', 'AGENTS.md', '.claude/AGENTS.md'],
    fallbacks: ['AGENTS.md', '.claude/AGENTS.md'],
    rootDecides: true,
    rules: ['.claude/rules'],
    nested: ['.claude/rules', '.claude/skills'],
    skills: ['.claude/skills'],
    misplacedSkills: ['.claude/skill'],
    plugins: '.claude/plugins',
    agents: {
      folders: ['.claude/agents'],
      builtIn: { claude: true, 'general-purpose': true, Explore: true, Plan: true },
      // It goes by the front matter, and skips a file that lacks it.
      listNames: (_, { name, description }) => (name && description ? [String(name)] : []),
      readMode: () => 'primary',
      describeNeeds: (name) => `have "name: ${name}" and a description in its front matter`,
    },
    optional: [
      ['.claude/settings.json', 'hooks and settings', 'runs'],
      ['.claude/settings.local.json', 'personal hooks and settings', 'runs'],
      ['.claude/hooks', 'hooks', 'runs'],
      ['.claude/commands', 'slash commands'],
      ['.claude/output-styles', 'output styles'],
      ['.mcp.json', 'MCP servers', 'runs'],
      ['CLAUDE.local.md', 'personal instructions'],
    ],
  },
  loadPast: async () => (await import('./past.ts')).PAST,
  open: async (request, installation) => (await import('./open.ts')).openClaudeCode(request, installation),
};
