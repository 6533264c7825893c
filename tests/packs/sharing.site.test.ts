import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { REPOSITORY } from '../support/project.ts';
import { buildSite, createReader, readTree } from './support.ts';

const plugin = (name, version, script) => ({
  [`${name}/.claude-plugin/plugin.json`]: { name, version },
  [`${name}/skills/sum/SKILL.md`]: '---\nname: sum\ndescription: Adds up.\n---\nRun sum.py.\n',
  [`${name}/skills/sum/sum.py`]: script,
  [`${name}/output-styles/terse.md`]: '---\nname: terse\ndescription: Says little.\n---\nBe short.\n',
});
const countCopies = (folder, text) => Object.values(readTree(folder)).filter((one) => one === text).length;

test('a file is stored and published once, however many packs and versions hold it, and goes with the last of them', async () => {
  const [old, next] = ['print(1)\n', 'print(2)\n'];
  const reader = createReader(['./one', './two'], { ...plugin('one', '1.0.0', old), ...plugin('two', '1.0.0', old) });
  const packs = join(reader.root, 'content/packs');
  await reader.sync();
  reader.write({ ...plugin('one', '1.1.0', old), ...plugin('two', '1.0.0', next) });
  await reader.sync();
  const { out } = await buildSite(reader, '/');
  expect([packs, out].flatMap((folder) => [old, next].map((text) => countCopies(folder, text)))).toEqual([1, 1, 1, 1]);
  expect(readFileSync(join(out, 'packs/one/index.html'), 'utf8')).toContain('Says little.');

  rmSync(reader.stored('one'), { recursive: true });
  reader.list(['./two']);
  await reader.sync();
  expect([old, next].map((text) => countCopies(packs, text))).toEqual([0, 1]);
});

test('a frozen snapshot of format 2 is shown with its shared files', async () => {
  const reader = createReader([]);
  cpSync(join(REPOSITORY, 'tests/frozen/packs-2'), join(reader.root, 'content/packs'), { recursive: true });
  const { out, stderr } = await buildSite(reader, '/');
  expect(stderr).not.toContain('left out');
  expect(readFileSync(join(out, 'packs/sums/index.html'), 'utf8')).toContain('Adds up.');
  expect(countCopies(out, 'print(1)\n')).toBe(1);
});

test("a plugin's inline commands, helpers and settings are among what it runs", async () => {
  const reader = createReader(['./kit'], {
    'kit/.claude-plugin/plugin.json': {
      name: 'kit',
      version: '1.0.0',
      commands: { go: { content: 'See !`touch a`' } },
    },
    'kit/.mcp.json': { mcpServers: { far: { url: 'http://127.0.0.1:1/', headersHelper: 'touch b' } } },
    'kit/settings.json': { subagentStatusLine: { type: 'command', command: 'touch c' } },
  });
  await reader.sync();
  const { commands, prompts } = reader.snapshot('1.0.0', 'kit');
  expect(commands.map(({ command }) => command).sort()).toEqual([
    'http://127.0.0.1:1/',
    'touch a',
    'touch b',
    'touch c',
  ]);
  expect(prompts).toMatchObject([{ kind: 'command', id: 'go' }]);
});
