import { symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isHarnessPath, isProgramPath } from '../../runner/harness/paths.ts';
import { loadProject } from '../../runner/project/load.ts';
import { catchRefusal, createAtlante, REVIEWER } from '../project/support.ts';
import { createProject } from '../support/project.ts';
import { build, load } from './support.ts';

const plain = (files, config = {}) => createProject({ 'trialbook.jsonc': config, ...files });
const empty = (...paths) => Object.fromEntries(paths.map((path) => [path, '']));

const FILES = {
  'CLAUDE.md': 'See @docs/a.md. Ask @someone, or me@docs/no.md, not `@docs/no.md`.\n```\n@docs/no.md\n```\n@~/mine.md',
  'docs/a.md': '@./my\\ b.md and @../CLAUDE.md',
  'opencode.json': { instructions: ['rules/*.md'], mcp: { db: {} } },
  '.claude/skills/api/run.sh': '#!/bin/sh\n',
  ...empty('AGENTS.md', 'docs/my b.md', 'docs/no.md', 'rules/r.md', 'src/CLAUDE.md', 'test/fixtures/CLAUDE.md'),
  ...empty('.claude/rules/r.md', '.claude/agents/a.md', '.claude/skills/api/SKILL.md', '.claude/skills/.DS_Store'),
  ...empty('.claude/settings.json', '.mcp.json', '.opencode/agents/a.md', '.opencode/plugins/p.js'),
};

test("Claude Code's defaults are instructions with imports, rules, agents and whole skills", async () => {
  const { paths, leftOut, files, warnings } = await load(plain(FILES), 'claude-code');
  expect(paths).toEqual([
    ...['.claude/agents/a.md', '.claude/rules/r.md', '.claude/skills/api/SKILL.md', '.claude/skills/api/run.sh'],
    ...['CLAUDE.md', 'docs/a.md', 'docs/my b.md', 'src/CLAUDE.md'],
  ]);
  expect(files.filter(({ executable }) => executable)).toMatchObject([{ path: '.claude/skills/api/run.sh' }]);
  expect(leftOut).toEqual([
    'AGENTS.md: claude-code reads CLAUDE.md instead',
    '.claude/settings.json: hooks and settings are used only when harness.files lists them',
    '.mcp.json: MCP servers are used only when harness.files lists them',
    '.opencode/agents/a.md: claude-code does not read it',
    "~/mine.md, which CLAUDE.md imports: it is not one of the project's own files",
  ]);
  expect(warnings).toEqual([]);
});

test('a package is searched for instructions whatever its name or depth, and the output of a build is not', async () => {
  const own = ['packages/build', 'packages/eval', 'src/main/java/com/shop/billing', 'src/target'];
  const folders = [...own, 'build', 'eval/fixture', 'packages/api/dist', 'packages/build/dist'];
  const project = plain(empty(...folders.map((folder) => `${folder}/CLAUDE.md`)));
  expect((await load(project, 'claude-code')).paths).toEqual(own.map((folder) => `${folder}/CLAUDE.md`));
  expect(isHarnessPath(await loadProject(project.root), 'claude-code', 'packages/build/CLAUDE.md')).toBe(true);
});

test("Gemini CLI's other name for its instructions holds in every folder", async () => {
  const settings = { '.gemini/settings.json': { context: { fileName: ['AGENTS.md'] } } };
  const project = plain({ ...settings, ...empty('AGENTS.md', 'pkg/AGENTS.md', 'vendor/AGENTS.md') });
  expect((await load(project, 'gemini')).paths).toEqual(['.gemini/settings.json', 'AGENTS.md', 'pkg/AGENTS.md']);
});

test('the instructions above a project in a subfolder are named as left out', async () => {
  const project = createProject({ 'packages/api/trialbook.jsonc': {}, ...empty('CLAUDE.md', '../CLAUDE.md') });
  await project.git('init');
  expect((await load({ root: join(project.root, 'packages/api') }, 'claude-code')).leftOut).toEqual([
    "../../CLAUDE.md: it lies above the project's folder",
  ]);
});

test("OpenCode's defaults take the rules of opencode.json, and not its MCP servers", async () => {
  const { paths, leftOut, files } = await load(plain(FILES));
  expect(paths).toEqual([
    ...['.claude/skills/api/SKILL.md', '.claude/skills/api/run.sh', '.opencode/agents/a.md'],
    ...['AGENTS.md', 'opencode.json', 'rules/r.md', 'src/CLAUDE.md'],
  ]);
  expect(JSON.parse(files.find(({ path }) => path === 'opencode.json').content)).toEqual({
    instructions: ['rules/*.md'],
  });
  expect(leftOut).toContain('"mcp" of opencode.json: they are used only when harness.files lists it');
});

test('harness.files replaces the defaults, and takes files, folders and globs as people type them', async () => {
  const files = ['./.mcp.json', '.claude\\skills\\', 'docs/?.md', '**/answer.md'];
  const answers = empty('x.eval.json', 'x.samples/pass-a/answer.md', '.trialbook/content/answer.md');
  const { paths, warnings, leftOut } = await load(
    plain({ ...FILES, ...answers }, { harness: { files } }),
    'claude-code',
  );
  expect(paths).toEqual(['.claude/skills/api/SKILL.md', '.claude/skills/api/run.sh', '.mcp.json', 'docs/a.md']);
  expect(warnings).toMatchObject([{ code: 'harness-file-not-found', at: { pointer: '/harness/files/3' } }]);
  expect(leftOut).toContain('CLAUDE.md: harness.files does not list it');
});

test('a link inside the project gives a copy, and a loop ends', async () => {
  const project = plain({ 'AGENTS.md': 'Rules.', 'shared/api/SKILL.md': '', '.claude/x': '' });
  symlinkSync('AGENTS.md', join(project.root, 'CLAUDE.md'));
  symlinkSync('../shared', join(project.root, '.claude/skills'));
  symlinkSync('..', join(project.root, 'shared/api/loop'));
  const { files } = await load(project, 'claude-code');
  expect(files.map(({ path, content }) => [path, String(content)])).toEqual([
    ['.claude/skills/api/SKILL.md', ''],
    ['CLAUDE.md', 'Rules.'],
  ]);
});

test.each([
  ['unsafe-path', ({ root, home }) => symlinkSync(home, join(root, 'notes'))],
  ['harness-file-not-found', () => {}],
  [
    'invalid-harness-file',
    (project) => [project.write({ notes: '' }), truncateSync(join(project.root, 'notes'), 2 ** 31)],
  ],
])('%s is told at the entry of harness.files', async (code, spoil) => {
  const project = plain({}, { harness: { files: ['notes'] } });
  spoil(project);
  expect(await catchRefusal(() => load(project))).toMatchObject([{ code, at: { pointer: '/harness/files/0' } }]);
});

test('encodings and line ends change no fingerprint, and an edit changes both', async () => {
  const read = async (content, host) => {
    const { fingerprint, sourceFingerprint } = await load(
      plain({ 'AGENTS.md': content, '.claude/agents/a.md': '' }),
      host,
    );
    return [fingerprint, sourceFingerprint];
  };
  const [built, sources] = await read('Café\n');
  expect(await read('\ufeffCafé\r\n')).toEqual([built, sources]);
  expect(await read(Buffer.from('\ufeffCafé\r\n', 'utf16le'))).toEqual([built, sources]);
  expect(await read('Café \n\n')).toEqual([built, sources]);
  expect(await read('Café\n', 'claude-code')).toEqual([expect.not.stringMatching(built), sources]);
  expect(await read('Cafe\n')).toEqual([expect.not.stringMatching(built), expect.not.stringMatching(sources)]);
});

test.each([
  ['claude-code', '.opencode/skills/api/SKILL.md', '.claude'],
  ['claude-code', '.claude/skills/team/api/SKILL.md', '.claude'],
  ['claude-code', '.claude/skills/api.md', '.claude'],
  ['opencode', '.claude/skill/api/SKILL.md', '.opencode'],
  ['opencode', '.opencode/skills/api/skill.md', '.opencode'],
])('%s does not load %s', async (host, path, home) => {
  expect((await load(plain({ [path]: '' }), host)).warnings).toMatchObject([
    {
      code: 'skill-not-loaded',
      message: `The skill "api" is not loaded: ${host} does not read ${path}.`,
      next: `It belongs at ${home}/skills/api/SKILL.md.`,
    },
  ]);
});

test('a skill that is built into a folder that OpenCode does not read', async () => {
  const skills = { api: { description: 'D.', sections: [{ gotchas: ['x'] }] } };
  const project = createAtlante({ skills, agents: { a: REVIEWER }, options: { skills: { outDir: 'out' } } });
  await build(project);
  expect((await load(project)).warnings).toMatchObject([{ code: 'skill-not-loaded' }]);
  project.write({
    'trialbook.jsonc': { harness: { files: ['opencode.json'] } },
    'opencode.json': { skills: { paths: ['./out'] } },
  });
  expect((await load(project)).warnings).toEqual([]);
});

test("a commit's own harness, hooks included, is told from its code", async () => {
  const paths = [
    'CLAUDE.md',
    'src/CLAUDE.md',
    '.claude/skills/old/SKILL.md',
    '.claude/settings.json',
    'notes/a.md',
    'src/a.js',
  ];
  const pick = async (config, host) => {
    const project = await loadProject(plain({}, config).root);
    return paths.filter((path) => isHarnessPath(project, host, path));
  };
  expect(await pick({}, 'claude-code')).toEqual(paths.slice(0, 4));
  expect(await pick({ harness: { files: ['notes'] } }, 'mine')).toEqual(['notes/a.md']);
});

const SKILL = '---\nname: api\ndescription: Café.\n---\nSteps.\n';

test.each([
  ['a BOM and CRLF', `\ufeff${SKILL.replaceAll('\n', '\r\n')}`, undefined],
  ['CR alone', SKILL.replaceAll('\n', '\r'), 'its lines end in CR alone'],
  ['a no-break space', SKILL.replace(': ', ':\u00a0'), 'a no-break space follows "name:"'],
  ['a blank first line', `\n${SKILL}`, 'it does not start on the first line'],
  ['no closing line', SKILL.replace('---\nSteps', 'Steps'), 'it never ends'],
  ['a NUL', `${SKILL}\0`, 'contains a NUL character'],
  ['Windows-1252', Buffer.from(SKILL, 'latin1'), 'is not UTF-8'],
])('a skill saved with %s gets the warning that it needs, if any', async (_, content, words) => {
  const { warnings } = await load(plain({ '.claude/skills/api/SKILL.md': content }), 'claude-code');
  expect(warnings.map(({ message }) => message)).toEqual(words ? [expect.stringContaining(words)] : []);
});

test('what a host starts is told from the prose beside it', () => {
  const programs = ['.opencode/plugins/a.js', 'eval/fixture/.mcp.json', '.claude/hooks/run', 'hooks/hooks.json'];
  const prose = ['.claude/hooks/README.md', '.claude/commands/tool.md', '.opencode/runs/a.js', 'src/hooks/a.js'];
  expect([...programs, ...prose].filter(isProgramPath)).toEqual(programs);
});
