import { expect, test } from 'vitest';
import { createShellProject, scenario } from '../support/project.ts';

const SKILL = '---\nname: checklist\ndescription: A list.\n---\nCheck.\n';

function create(checks, host = 'claude-code') {
  const files = { 'eval/fixture/src/a.js': '', 'eval/fixture/.claude/skills/checklist/SKILL.md': SKILL };
  return createShellProject({ scenarios: [scenario({ checks })], settings: { host }, files });
}

const listWarnings = (stderr) =>
  [...stderr.matchAll(/^warning \[(.+?)\].*\n {2}at: .* \((.*)\)\n {2}next: (.*)/gm)].map((match) => match.slice(1));

test('checks that cannot do what was meant get a warning, and sound ones get none', async () => {
  const { stderr, exitCode } = await create([
    { type: 'file-absent', path: '*.log' },
    { type: 'diff-allowlist', allow: ['review.md', 'src/'] },
    { type: 'tool-used', tool: 'Eddit', negate: true },
    { type: 'skill-used', skill: 'cheklist', negate: true },
    { type: 'diff-allowlist', allow: ['src/**', 'src/a.js'] },
    ...['Bash', 'Task', 'mcp__db__query'].map((tool) => ({ type: 'tool-used', tool })),
    ...['checklist', 'simplify'].map((skill) => ({ type: 'skill-used', skill })),
  ]).run(['validate']);
  expect(exitCode).toBe(0);
  expect(listWarnings(stderr)).toEqual([
    ['glob-in-path', '/checks/0/path', expect.stringContaining('diff-allowlist')],
    ['folder-in-allow', '/checks/1/allow/1', 'Write "src/**".'],
    ['unknown-tool', '/checks/2/tool', 'Did you mean "edit"?'],
    ['unknown-skill', '/checks/3/skill', 'Did you mean "checklist"?'],
  ]);
});

test('a check on tools is warned of before a command host runs', async () => {
  const { stderr } = await create([{ type: 'tool-used', tool: 'edit' }], 'shell').run(['eval']);
  expect(stderr).toMatch(/^warning \[no-transcript\].*trial 0 running/s);
});

test('a command with a NUL character is refused before any trial', async () => {
  const { stderr, exitCode } = await create([{ type: 'command', run: ['echo', '\0'] }], 'shell').run(['eval']);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('NUL character')]);
});
