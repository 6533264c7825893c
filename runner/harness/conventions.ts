import type { NativeHost } from '../schema/atlante.ts';

/** Where a host looks in a project, and what it has without one. */
export interface Conventions {
  /** At the root and in subfolders. The host reads the first that a folder has. */
  instructions: string[];
  /** Instruction files and rules that it reads besides. */
  rules: string[];
  agents: string[];
  skills: string[];
  /** What counts only when listed, each with what it is. */
  optional: [path: string, what: string][];
  /** The host's own agents, and whether a session can start with each. */
  ownAgents: Map<string, boolean>;
}

export const OPENCODE_CONFIGS = [
  'opencode.json',
  'opencode.jsonc',
  '.opencode/opencode.json',
  '.opencode/opencode.jsonc',
];

export const CONVENTIONS: Record<NativeHost, Conventions> = {
  'claude-code': {
    instructions: ['CLAUDE.md', 'AGENTS.md'],
    rules: ['.claude/CLAUDE.md', '.claude/rules'],
    agents: ['.claude/agents'],
    skills: ['.claude/skills'],
    optional: [
      ['.claude/settings.json', 'hooks and settings'],
      ['.claude/settings.local.json', 'personal hooks and settings'],
      ['.claude/hooks', 'hooks'],
      ['.claude/commands', 'slash commands'],
      ['.claude/output-styles', 'output styles'],
      ['.mcp.json', 'MCP servers'],
      ['CLAUDE.local.md', 'personal instructions'],
    ],
    ownAgents: new Map(['claude', 'general-purpose', 'Explore', 'Plan'].map((name) => [name, true])),
  },
  opencode: {
    instructions: ['AGENTS.md', 'CLAUDE.md'],
    rules: ['.opencode/AGENTS.md'],
    agents: ['.opencode/agents', '.opencode/agent', '.opencode/modes', '.opencode/mode'],
    skills: ['.opencode/skills', '.opencode/skill', '.claude/skills', '.agents/skills'],
    optional: [
      ...OPENCODE_CONFIGS.map((path): [string, string] => [path, 'MCP servers, plugins and settings']),
      ...['plugins', 'plugin'].map((name): [string, string] => [`.opencode/${name}`, 'plugins and their hooks']),
      ...['tools', 'tool'].map((name): [string, string] => [`.opencode/${name}`, 'custom tools']),
      ...['commands', 'command'].map((name): [string, string] => [`.opencode/${name}`, 'slash commands']),
    ],
    ownAgents: new Map([
      ['build', true],
      ['plan', true],
      ['general', false],
      ['explore', false],
    ]),
  },
};
