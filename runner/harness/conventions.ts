import { posix } from 'node:path';
import type { NativeHost } from '../schema/atlante.ts';

/** Where a host looks in a project, and what it has without one. */
export interface Conventions {
  /** At the root and in subfolders. */
  instructions: string[];
  /** Those of `instructions` that it reads only in a folder that has none of the others. */
  fallbacks: string[];
  /** If the root has one of the others, it reads no fallback in any folder. */
  rootDecides: boolean;
  rules: string[];
  /** The rules and skills that it also finds in a subfolder, once it reads a file there. */
  nested: string[];
  /** What it does not read in a project, but would in a trial. */
  unread: string[];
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
    instructions: ['CLAUDE.md', '.claude/CLAUDE.md', 'AGENTS.md', '.claude/AGENTS.md'],
    fallbacks: ['AGENTS.md', '.claude/AGENTS.md'],
    rootDecides: true,
    rules: ['.claude/rules'],
    nested: ['.claude/rules', '.claude/skills'],
    unread: [],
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
    fallbacks: ['CLAUDE.md'],
    rootDecides: false,
    rules: [],
    nested: [],
    // A trial's .opencode is also the host's global folder.
    unread: ['.opencode/AGENTS.md'],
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

/** The paths among `present` that keep the host from reading the instructions `name` of `folder`. */
export function listShadows(host: NativeHost, folder: string, name: string, present: Set<string>): string[] {
  const { instructions, fallbacks, rootDecides } = CONVENTIONS[host];
  const preferred = fallbacks.includes(name) ? instructions.filter((other) => !fallbacks.includes(other)) : [];
  const paths = [...preferred.map((other) => posix.join(folder, other)), ...(rootDecides ? preferred : [])];
  return paths.filter((path) => present.has(path));
}
