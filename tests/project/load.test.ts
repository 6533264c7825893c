import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resolveHost } from '../../runner/project/host.ts';
import { loadProject } from '../../runner/project/load.ts';
import { createProject } from '../support/project.ts';
import { $schema, catchRefusal, createAtlante, dependOn, findDiagnostics, listFindings, pack } from './support.ts';

test('trialbook.jsonc overrides atlante.jsonc, which overrides a local preset, key by key', async () => {
  const { root } = createAtlante(
    { extends: './base', eval: { host: 'opencode', model: 'a', budget: { trials: 5, maxTokens: 7 } } },
    {
      'base/atlante.json': { eval: { model: 'z', budget: { maxSessions: 9 } } },
      'trialbook.jsonc': { content: '.\\my runs', eval: { model: 'b', budget: { trials: 1000 } } },
    },
  );
  const project = await loadProject(join(root, 'atlante.jsonc'));
  expect(project.content).toBe(join(root, 'my runs'));
  expect(project.eval).toEqual({
    host: 'opencode',
    model: 'b',
    concurrency: 4,
    env: [],
    budget: { trials: 1000, maxTokens: 7, maxSessions: 9, timeoutMs: 600_000 },
  });
});

test.each([
  ['installed', 'kit', 'node_modules/kit'],
  ['local', './kit', 'kit'],
])('extending a pack that is %s takes none of its eval', async (_, locator, folder) => {
  const preset = { $schema, eval: { host: 'opencode', scenarios: '*.json', report: 'report.json' } };
  const files = { ...dependOn('kit'), ...pack('kit', { 'atlante.jsonc': preset }, { folder }) };
  const project = createAtlante({ extends: locator }, files);
  expect((await loadProject(project.root)).eval.host).toBeUndefined();
  expect(await listFindings(project)).toEqual([]);
});

test.each([
  ['config-not-found', { 'below/x': '', 'atlante.jsonc': { $schema } }, 'below'],
  ['config-not-found', {}, 'nowhere'],
  ['invalid-config-filename', { 'other.jsonc': {} }, 'other.jsonc'],
  ['ambiguous-config', { 'atlante.jsonc': { $schema }, 'atlante.json': { $schema } }, ''],
  ['unsupported-schema', { 'atlante.jsonc': {} }, ''],
  ['unsupported-schema', { 'atlante.jsonc': { $schema: $schema.replace('0.2', '9') } }, ''],
  ['invalid-json', { 'atlante.json': '{' }, ''],
  ['invalid-document', { 'atlante.jsonc': { $schema: $schema.replace('0.2', '0.1'), hosts: ['claude-code'] } }, ''],
  ['invalid-document', { 'atlante.jsonc': { $schema, eval: { budget: { trials: 51 } } } }, ''],
  ['invalid-document', { 'atlante.jsonc': { $schema, options: { agents: { outDir: '../x' } } } }, ''],
  ['invalid-document', { 'trialbook.jsonc': { content: '.' } }, ''],
  ['invalid-document', { 'trialbook.jsonc': [] }, ''],
  ['unknown-host', { 'trialbook.jsonc': { eval: { host: 'constructor' } } }, ''],
])('%s (%#)', async (code, files, path) => {
  const { root } = createProject(files);
  expect(await catchRefusal(() => loadProject(join(root, path)))).toMatchObject([{ code }]);
});

test.each([
  [{ eval: { concurency: 2 } }, '"concurency" is not a known key here.', 'Did you mean "concurrency"?'],
  [{ agents: {} }, '"agents" is not a known key here.', 'It belongs in atlante.jsonc.'],
  [{ hosts: { a: { comand: ['x'] } } }, '"comand" is not a known key here.', 'Did you mean "command"?'],
  [{ hosts: { a: {} } }, '"command" is missing.', 'Add it.'],
  [{ hosts: { a: { command: 'sh a' } } }, '"command" is "sh a", but must be a list in [ ].', 'Write ["sh","a"].'],
  [{ eval: { budget: { trials: 0 } } }, '"trials" is 0, but must be at least 1.', undefined],
  [{ packs: ['a', 3] }, 'Item 2 of "packs" is 3, but must be text in double quotes.', undefined],
])('a mistake is told once, with its remedy (%#)', async (config, message, next) => {
  const found = await findDiagnostics(createProject({ 'trialbook.jsonc': config }));
  expect(found.map((item) => [item.message, item.next])).toEqual([[message, next]]);
});

test('a host must be named, except by the author of a pack', async () => {
  const plain = await loadProject(createAtlante({}).root);
  expect(await catchRefusal(() => resolveHost(plain))).toMatchObject([{ code: 'eval-not-configured' }]);
  expect(await catchRefusal(() => resolveHost(plain, 'opncode'))).toMatchObject([{ next: 'Did you mean "opencode"?' }]);
  const own = await loadProject(createAtlante({ hosts: ['claude-code'] }, pack('kit', {}, { folder: '.' })).root);
  expect(resolveHost(own).name).toBe('claude-code');
});

test("a repeated key in package.json is npm's business", async () => {
  expect(await listFindings(createAtlante({}, { 'package.json': '{"name": "a", "name": "b"}' }))).toEqual([]);
});
