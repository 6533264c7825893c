import { expect, test } from 'vitest';
import { createShellProject, scenario } from '../support/project.ts';

const SKILL = '---\nname: checklist\ndescription: A list.\n---\nCheck.\n';

function create(checks, host = 'claude-code') {
  const files = { 'eval/fixture/src/a.js': '', 'eval/fixture/.claude/skills/checklist/SKILL.md': SKILL };
  return createShellProject({ scenarios: [scenario({ checks })], settings: { host }, files });
}

const listFindings = (stderr, severity) =>
  [...stderr.matchAll(/^(\w+) \[(.+?)\].*\n {2}at: .* \((.*)\)\n {2}next: (.*)/gm)]
    .filter((match) => match[1] === severity)
    .map((match) => match.slice(2));

test('checks that cannot do what was meant get a warning, and sound ones get none', async () => {
  const { stderr, exitCode } = await create([
    { type: 'answer-contains', pattern: 'console\\.log', negate: true },
    { type: 'diff-allowlist', allow: ['review.md', 'src/'] },
    { type: 'tool-used', tool: 'Eddit', negate: true },
    { type: 'skill-used', skill: 'cheklist', negate: true },
    { type: 'tool-used', tool: 'terraform', negate: true },
    { type: 'diff-allowlist', allow: ['src/*.[jt]s'] },
    { type: 'answer-contains', pattern: '/todo/i', regex: true },
    { type: 'diff-allowlist', allow: ['src/**', 'src/a.js', 'app/(shop)/[id]/*.tsx', '{{name}}/a'] },
    { type: 'file-exists', path: 'app/[id]/page.tsx' },
    { type: 'answer-contains', pattern: 'src\\data' },
    ...['Bash', 'Task', 'mcp__db__query'].map((tool) => ({ type: 'tool-used', tool })),
    ...['checklist', 'simplify'].map((skill) => ({ type: 'skill-used', skill })),
  ]).run(['validate']);
  expect(exitCode).toBe(0);
  expect(listFindings(stderr, 'warning')).toEqual([
    ['pattern-is-plain', '/checks/0/pattern', 'Set "regex": true.'],
    ['folder-in-allow', '/checks/1/allow/1', 'Write "src/**".'],
    ['unknown-tool', '/checks/2/tool', 'Did you mean "edit"?'],
    ['unknown-skill', '/checks/3/skill', 'Did you mean "checklist"?'],
    ['unknown-tool', '/checks/4/tool', expect.stringContaining('"matches": "^terraform')],
    ['unsupported-glob', '/checks/5/allow/0', 'List each path or glob.'],
    ['pattern-is-plain', '/checks/6/pattern', expect.stringContaining('Leave out the slashes')],
  ]);
});

test('a glob that would be taken as plain text is refused before any trial, unless a file has that name', async () => {
  const checks = [
    { type: 'file-absent', path: '*.log' },
    { type: 'file-contains', path: 'src/**/*.js', pattern: 'a' },
    { type: 'file-exists', path: 'a.{js,ts}' },
    { type: 'diff-allowlist', allow: ['*.{js,ts}', '!src/a.js', '{a,b}.md'] },
    { type: 'file-absent', path: 'why?.md' },
  ];
  const project = create(checks, 'shell');
  project.write({ 'eval/fixture/why?.md': '', 'eval/fixture/{a,b}.md': '' });
  const { stderr, exitCode } = await project.run(['eval']);
  expect(exitCode).toBe(2);
  expect(listFindings(stderr, 'error')).toEqual([
    ['glob-in-path', '/checks/0/path', expect.stringContaining('"added": ["*.log"]')],
    ['glob-in-path', '/checks/1/path', expect.stringContaining('"paths": ["src/**/*.js"]')],
    ['glob-in-path', '/checks/2/path', expect.stringContaining('"added": ["a.js","a.ts"]')],
    ['unsupported-glob', '/checks/3/allow/0', 'Write "*.js", "*.ts".'],
    ['unsupported-glob', '/checks/3/allow/1', 'List each path or glob.'],
  ]);
});

test('a program in place of a tool is refused, unless a command host may report it as one', async () => {
  const checks = [{ type: 'tool-used', tool: 'git', negate: true }];
  const { stderr } = await create(checks).run(['validate']);
  expect(listFindings(stderr, 'error')).toEqual([
    ['unknown-tool', '/checks/0/tool', expect.stringContaining('"matches": "^git')],
  ]);
  expect((await create(checks, 'shell').run(['validate'])).exitCode).toBe(0);
});

test('a command with a NUL character is refused before any trial', async () => {
  const { stderr, exitCode } = await create([{ type: 'command', run: ['echo', '\0'] }], 'shell').run(['eval']);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('NUL character')]);
});
