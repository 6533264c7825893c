import { warning } from '../../common/diagnostic.ts';
import type { HostDefinition } from '../definition.ts';

const CONFIGS = ['opencode.json', 'opencode.jsonc', '.opencode/opencode.json', '.opencode/opencode.jsonc'];

export const openCode: HostDefinition = {
  name: 'opencode',
  title: 'OpenCode',
  programs: ['opencode', 'opencode2'],
  versions: { range: '>=1.18.29 <3.0.0-0', words: '1.18.29 or later, and 2.x' },
  install: 'npm install --global opencode-ai --allow-scripts=opencode-ai',
  variables: /^OPENCODE_/,
  files: {
    own: ['AGENTS.md', '.opencode', '.agents'],
    instructions: ['AGENTS.md', 'CLAUDE.md'],
    fallbacks: ['CLAUDE.md'],
    // A trial's .opencode is also the host's global folder.
    unread: ['.opencode/AGENTS.md'],
    skills: ['.opencode/skills', '.opencode/skill', '.claude/skills', '.agents/skills'],
    deepSkills: true,
    agents: {
      folders: ['.opencode/agents', '.opencode/agent', '.opencode/modes', '.opencode/mode'],
      builtIn: { build: true, plan: true, general: false, explore: false },
      // It goes by the file's name, though version 1 prefers a declared one.
      listNames: (stem, { name }) => (typeof name === 'string' ? [stem, name] : [stem]),
      readMode({ mode, disable, disabled }) {
        if ((disable ?? disabled) === true) return 'disabled';
        if (mode === undefined) return undefined;
        return mode === 'subagent' ? 'subagent' : 'primary';
      },
      describeNeeds: () => 'not be disabled',
    },
    settings: {
      paths: CONFIGS,
      keys: ['instructions', 'agent', 'agents', 'default_agent', 'skills'],
      instructions: [['instructions']],
      // A list in version 2, and under `paths` in version 1.
      skills: [['skills'], ['skills', 'paths']],
      agents: [['agent'], ['agents']],
      reference: /\{file:([^}]+)\}/g,
    },
    optional: [
      ...CONFIGS.map((path): [string, string, 'runs'] => [path, 'MCP servers, plugins and settings', 'runs']),
      ...['plugins', 'plugin'].map((name): [string, string, 'runs'] => [
        `.opencode/${name}`,
        'plugins and their hooks',
        'runs',
      ]),
      ...['tools', 'tool'].map((name): [string, string, 'runs'] => [`.opencode/${name}`, 'custom tools', 'runs']),
      ...['commands', 'command'].map((name): [string, string] => [`.opencode/${name}`, 'slash commands']),
    ],
  },
  checkHarness(version, paths) {
    if (version.startsWith('1.') || !paths.includes('CLAUDE.md')) return [];
    const next = 'Link it as AGENTS.md: ln -s CLAUDE.md AGENTS.md';
    return [warning('instructions-not-read', 'OpenCode 2 does not read CLAUDE.md.', { next })];
  },
  loadPast: async () => (await import('./stored/past.ts')).PAST,
  open: async (request, installation) => (await import('./open.ts')).openOpenCode(request, installation),
};
