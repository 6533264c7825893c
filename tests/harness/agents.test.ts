import { expect, test } from 'vitest';
import { findDiagnostics } from '../project/support.ts';
import { createProject, scenario } from '../support/project.ts';

const head = (...lines) => `---\n${lines.join('\n')}\n---\nPrompt.\n`;
const check = (host, agent, files) =>
  findDiagnostics(
    createProject({
      'trialbook.jsonc': { eval: { host, scenarios: 'a.json' }, hosts: { mine: { command: ['true'] } } },
      'a.json': scenario({ task: { agent } }),
      'eval/fixture/x': '',
      ...files,
    }),
  );

test.each([
  ['opencode', 'build', {}],
  ['opencode', 'team/a', { '.opencode/agent/team/a.md': 'No front matter.' }],
  ['opencode', 'a', { 'opencode.json': { agent: { a: { mode: 'primary' } } } }],
  ['opencode', 'a', { 'eval/fixture/.opencode/agents/a.md': head('mode: all') }],
  ['claude-code', 'a', { '.claude/agents/other.md': head('name: a', 'description: Use: when asked') }],
  ['claude-code', 'a', { '.claude/agents/a.md': head('name: a', 'description: >', '  D.').replaceAll('\n', '\r\n') }],
  ['mine', 'anything', {}],
])('%s has the agent %s (%#)', async (host, agent, files) => {
  expect(await check(host, agent, files)).toEqual([]);
});

test.each([
  ['opencode', 'reviwer', { '.opencode/agents/reviewer.md': '' }, 'unknown-agent', 'Did you mean "reviewer"?'],
  ['opencode', 'a', { '.opencode/agents/a.md': head('mode: subagent # only') }, 'agent-is-subagent', 'mode: all'],
  ['opencode', 'a', { 'opencode.jsonc': { agent: { a: { mode: 'subagent' } } } }, 'agent-is-subagent', 'mode: all'],
  ['opencode', 'explore', {}, 'agent-is-subagent', 'mode: all'],
  ['opencode', 'a', { '.opencode/agents/a.md': head('disable: true') }, 'unknown-agent', 'not be disabled'],
  ['opencode', 'constructor', {}, 'unknown-agent', 'Use one of'],
  ['claude-code', 'a', { '.claude/agents/a.md': 'No front matter.' }, 'unknown-agent', 'have "name: a"'],
])('%s cannot start with %s (%#)', async (host, agent, files, code, next) => {
  expect(await check(host, agent, files)).toMatchObject([
    { code, at: { pointer: '/task/agent' }, next: expect.stringContaining(next) },
  ]);
});
