import type { HostDefinition } from '../definition.ts';

export const gemini: HostDefinition = {
  name: 'gemini',
  title: 'Gemini CLI',
  programs: ['gemini'],
  versions: { range: '>=0.72.0 <1.0.0-0', words: '0.72 or a later 0.x' },
  install: 'npm install --global @google/gemini-cli',
  variables: /^GEMINI_/,
  files: {
    own: ['GEMINI.md', '.gemini'],
    instructions: ['GEMINI.md'],
    skills: ['.gemini/skills', '.agents/skills'],
    agents: {
      folders: ['.gemini/agents'],
      builtIn: {},
      listNames: (_, { name }) => (name ? [String(name)] : []),
      readMode: () => 'subagent',
      describeNeeds: () => 'have a name',
    },
    settings: {
      paths: ['.gemini/settings.json'],
      keys: ['context'],
      instructions: [['context', 'fileName']],
      skills: [],
      agents: [],
      imports: true,
      inEachFolder: true,
    },
    optional: [
      ['.gemini/settings.json', 'hooks, MCP servers and settings', 'runs'],
      ['.gemini/hooks', 'hooks', 'runs'],
      ['.gemini/commands', 'slash commands'],
    ],
  },
  lacks: {
    agent: 'Leave out task.agent, and put its instructions in GEMINI.md.',
    cost: 'Use --max-sessions and budget.maxTokens.',
  },
  // It would otherwise start itself a second time.
  prepareEnvironment: () => ({ GEMINI_CLI_NO_RELAUNCH: 'true' }),
  loadPast: async () => (await import('./past.ts')).PAST,
  open: async (request, installation) => (await import('./open.ts')).openGemini(request, installation),
};
