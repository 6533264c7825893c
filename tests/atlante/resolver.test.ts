import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  $schema,
  createAtlante,
  dependOn,
  findDiagnostics,
  listFindings,
  pack,
  render,
  template,
} from '../project/support.ts';
import { createProject, writeFiles } from '../support/project.ts';

const agent = (identity) => ({ description: 'D.', identity });
const texts = async (project) =>
  Object.fromEntries(Object.entries(await render(project)).map(([id, { text }]) => [id, text.split('\n').at(-2)]));

test('presets merge left to right under the project, and null removes', async () => {
  const project = createAtlante(
    { extends: ['./one', '.\\two', './empty', './empty'], values: { who: 'me' }, agents: { gone: null, never: null } },
    {
      'one/atlante.jsonc': {
        values: { who: 'one', x: 'one' },
        agents: { a: agent('a'), b: agent('b'), gone: agent('') },
      },
      'two/atlante.jsonc': {
        values: { x: 'two' },
        agents: { a: { identity: '{{values.who}} {{values.x}}' }, b: null },
      },
      'empty/atlante.jsonc': {},
    },
  );
  // The null of "two" is spent on its own bases, so "b" of its sibling stays.
  expect(await texts(project)).toEqual({ a: 'me two', b: 'b' });
});

test('a relative locator counts from the file that wrote it, and a pack can name itself and its dependencies', async () => {
  const project = createAtlante(
    { extends: '@acme/kit/presets/strict' },
    {
      ...dependOn('@acme/kit'),
      ...pack(
        '@acme/kit',
        {
          'presets/strict/atlante.json': { agents: { a: '../../a', b: '@acme/kit/a', c: 'base/c' } },
          'a/instance.jsonc': { description: 'D.', word: 'kit' },
          ...template('a', '{{word}}\n'),
        },
        { dependencies: { base: '*' } },
      ),
      ...pack('base', { 'c/instance.jsonc': { $template: '@atlante/pack/agent', ...agent('base') } }),
    },
  );
  expect(await texts(project)).toEqual({ a: 'kit', b: 'kit', c: 'base' });
});

test('a package that a workspace hoisted is found', async () => {
  const { root } = createProject({
    ...dependOn('kit'),
    ...pack('kit', { 'atlante.jsonc': { agents: { a: agent('hoisted') } } }),
    'apps/web/atlante.jsonc': { $schema, extends: 'kit' },
  });
  expect(await texts({ root: join(root, 'apps/web') })).toEqual({ a: 'hoisted' });
});

test("pnpm's links are followed, to a package and on to its own dependency", async () => {
  const project = createAtlante({ extends: 'kit' }, dependOn('kit'));
  const store = join(project.home, 'store');
  writeFiles(store, {
    ...pack(
      'kit',
      { 'atlante.jsonc': { extends: 'base' } },
      { folder: 'k/node_modules/kit', dependencies: { base: '*' } },
    ),
    ...pack('base', { 'atlante.jsonc': { agents: { a: agent('linked') } } }, { folder: 'b/node_modules/base' }),
  });
  mkdirSync(join(project.root, 'node_modules'));
  symlinkSync(join(store, 'k/node_modules/kit'), join(project.root, 'node_modules/kit'));
  symlinkSync(join(store, 'b/node_modules/base'), join(store, 'k/node_modules/base'));
  expect(await texts(project)).toEqual({ a: 'linked' });
});

test('an installed @atlante/pack is used, undeclared too', async () => {
  const files = pack('@atlante/pack', { 'atlante.jsonc': {}, ...template('agent', 'Theirs: {{identity}}\n') });
  const project = createAtlante({ extends: '@atlante/pack', agents: { a: agent('x') } }, files);
  expect(await texts(project)).toEqual({ a: 'Theirs: x' });
  expect(await listFindings(project)).toEqual([]);
});

test.each([
  ...['.', '/abs', '~/x', 'https://x', 'a//b', 'kit/../x', 'kit@1', './a/atlante.jsonc', 'Kit'].map((locator) => [
    'invalid-locator',
    locator,
  ]),
  ['unsafe-path', '../home'],
  ['unsafe-path', './link'],
  ['unsafe-path', './inner-link'],
  ['missing-target', './nowhere'],
  ['missing-target', './plain'],
  ['wrong-target-type', './plain/file'],
  ['ambiguous-facet', './both'],
  ['resource-cycle', './'],
  ['package-not-declared', 'undeclared'],
  ['package-not-installed', 'absent'],
  ['package-metadata-unreadable', 'future'],
])('%s: %s', async (code, locator) => {
  const project = createAtlante(
    { extends: locator },
    {
      ...dependOn('absent', 'future'),
      ...pack('undeclared', { 'atlante.jsonc': {} }),
      ...pack('future', { 'atlante.jsonc': {} }, { atlante: { format: 2 } }),
      'plain/file': '',
      'both/atlante.json': {},
      'both/atlante.jsonc': {},
      'inner-link/x': '',
    },
  );
  writeFiles(project.home, { 'atlante.jsonc': {} });
  symlinkSync(project.home, join(project.root, 'link'));
  symlinkSync(join(project.home, 'atlante.jsonc'), join(project.root, 'inner-link/atlante.jsonc'));
  expect(await listFindings(project)).toEqual([`${code} atlante.jsonc#/extends`]);
});

test("a pack reaches neither the project's files nor the project's packages", async () => {
  const project = createAtlante(
    { extends: 'kit' },
    {
      ...dependOn('kit', 'other'),
      ...pack('kit', { 'atlante.jsonc': { extends: ['../../mine', 'other'] } }),
      ...pack('other', { 'atlante.jsonc': {} }),
      'mine/atlante.jsonc': {},
    },
  );
  expect(await listFindings(project)).toEqual([
    'unsafe-path node_modules/kit/atlante.jsonc#/extends/0',
    'package-not-declared node_modules/kit/atlante.jsonc#/extends/1',
  ]);
});

test('a cycle is told at the line that closes it', async () => {
  const files = { 'a/atlante.jsonc': { extends: '../b' }, 'b/atlante.jsonc': '{\n\n  "extends": "../a" }' };
  const project = createAtlante({ extends: './a' }, files);
  expect(await findDiagnostics(project)).toMatchObject([
    {
      message: 'These files refer to each other: a/atlante.jsonc → b/atlante.jsonc → a/atlante.jsonc.',
      at: { file: join(project.root, 'b/atlante.jsonc'), line: 3, column: 14 },
    },
  ]);
});

test('a chain may have 32 hops, and presets that fan out are merged once each', async () => {
  const chain = (length) =>
    Array.from({ length }, (_, i) => [
      `p${i}/atlante.jsonc`,
      i === length - 1 ? {} : { extends: [`../p${i + 1}`, `../p${i + 1}`] },
    ]);
  expect(await listFindings(createAtlante({ extends: './p0' }, Object.fromEntries(chain(32))))).toEqual([]);
  expect(await listFindings(createAtlante({ extends: './p0' }, Object.fromEntries(chain(33))))).toContain(
    'resource-depth-exceeded p31/atlante.jsonc#/extends/0',
  );
});
