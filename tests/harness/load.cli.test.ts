import { cpSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { renderHarnessAt } from '../../runner/harness/load.ts';
import { loadProject } from '../../runner/project/load.ts';
import { $schema, catchRefusal, createAtlante, dependOn, pack, REVIEWER, template } from '../project/support.ts';
import { createProject, REPOSITORY } from '../support/project.ts';
import { build, builtByAtlante, load } from './support.ts';

const AGENT = '.opencode/agents/reviewer.md';
const ONE = { agents: { reviewer: REVIEWER } };
const edit = (project, document) => project.write({ 'atlante.jsonc': { $schema, ...document } });

test('the harness is the built files plus harness.files, and nothing else', async () => {
  const files = { 'trialbook.jsonc': { harness: { files: ['notes.md', '.opencode/agents/r*'] } }, 'notes.md': '' };
  const project = createAtlante(ONE, { ...files, 'AGENTS.md': '', '.opencode/agents/other.md': '' });
  await build(project);
  expect(await load(project)).toMatchObject({ paths: [AGENT, 'notes.md'], built: [AGENT], stale: false, warnings: [] });
});

test.each([
  ['no build', ({ root }) => rmSync(join(root, '.atlante'), { recursive: true })],
  ['a missing file', ({ root }) => rmSync(join(root, AGENT))],
  ['an edited file', (project) => project.write({ [AGENT]: 'Mine.' })],
])('%s is refused', async (_, spoil) => {
  const project = createAtlante(ONE);
  await build(project);
  spoil(project);
  expect(await catchRefusal(() => load(project))).toMatchObject([{ code: 'native-outputs-not-verified' }]);
});

test.each([
  ['an edited template', (project) => project.write(template('t', 'New.'))],
  [
    'a new agent',
    (project) => edit(project, { agents: { reviewer: { $template: './t', description: 'D.' }, b: REVIEWER } }),
  ],
  ['a removed agent', (project) => edit(project, {})],
])('%s makes the build stale, and the built files still run', async (_, change) => {
  const project = createAtlante(
    { agents: { reviewer: { $template: './t', description: 'D.' } } },
    template('t', 'Old.'),
  );
  await build(project);
  const { fingerprint } = await load(project);
  change(project);
  const warnings = [{ code: 'stale-harness' }];
  expect(await load(project)).toMatchObject({ fingerprint, stale: true, sourceFingerprint: undefined, warnings });
});

test('a file that was built with other spacing is no edit between the working tree and a commit', async () => {
  const spaced = '---\ndescription: "Reviews."\n---\n# Identity\n\n\nYou review code.\n';
  const project = createAtlante(ONE, builtByAtlante({ [AGENT]: spaced }));
  const renderPast = async (document) => {
    const { harness } = await renderHarnessAt(
      await loadProject(project.root),
      createAtlante(document).root,
      'opencode',
    );
    return String(harness.files[0].content);
  };
  expect(await renderPast(ONE)).toBe(spaced);
  expect(await renderPast({ agents: { reviewer: { ...REVIEWER, identity: 'Older.' } } })).toContain('\n\nOlder.');
});

test('the source fingerprint ignores host, folder name, formatting and defaults, and a move is not stale', async () => {
  const document = { hosts: ['opencode', 'claude-code'], values: { dir: '{{sys.cwd.basename}}' } };
  const project = createAtlante({
    ...document,
    agents: { reviewer: { description: 'D.', identity: '{{values.dir}}' } },
  });
  await project.run(['build']);
  const first = await load(project);
  expect(String(first.files[0].content)).toContain('mon projét');
  expect(first).toMatchObject({ stale: false, sourceFingerprint: expect.stringMatching(/^v1:/) });
  const reviewer = { identity: '{{values.dir}}', description: 'D.', $template: '@atlante/pack/agent' };
  edit(project, { agents: { reviewer }, ...document, eval: { host: 'opencode' } });
  await build(project);
  const second = await load(project, 'claude-code');
  expect(second.sourceFingerprint).toBe(first.sourceFingerprint);
  edit(project, { agents: { reviewer: { ...reviewer, mission: 'M.' } }, ...document });
  await build(project);
  expect((await load(project)).sourceFingerprint).not.toBe(first.sourceFingerprint);
});

test('the frozen record of a build still tells that its sources are unchanged', async () => {
  const project = createProject();
  const frozen = join(REPOSITORY, 'tests/frozen/build-1');
  for (const [from, to] of [['atlante.jsonc'], ['manifests', '.atlante'], ['agents', '.opencode/agents']]) {
    cpSync(join(frozen, from), join(project.root, to ?? from), { recursive: true });
  }
  expect((await load(project)).stale).toBe(false);
  // Only the record can tell an edit to a value that nothing uses, when the folder's name differs too.
  project.write({ 'atlante.jsonc': project.read('atlante.jsonc').replace('"spare"', '"other"') });
  expect((await load(project)).stale).toBe(true);
});

describe('a build by Atlante, whose templates have other wording', () => {
  const rules = ['Never edit', 'Cite lines'];
  const source = (changes) => ({
    extends: '@atlante/pack',
    agents: {
      reviewer: {
        description: 'D.',
        identity: 'In {{values.project}}.',
        sections: [{ invariants: rules }],
        ...changes,
      },
    },
    skills: { api: { description: 'S.', sections: [{ gotchas: ['Null'] }] } },
  });
  const files = builtByAtlante({
    [AGENT]:
      '---\ndescription: "D."\n---\n# Identity\nIn elsewhere.\n## Invariants\nOther words.\n- Never edit\n- Cite lines',
    '.opencode/agents/atlante.md': 'Ready-made.',
    '.opencode/skills/api/SKILL.md': '---\nname: "api"\ndescription: "S."\n---\n## Gotchas\nMore words.\n- Null',
  });

  test('is fresh as it stands', async () => {
    expect(await load(createAtlante(source(), files))).toMatchObject({
      stale: false,
      warnings: [],
      built: { length: 3 },
    });
  });

  test.each([
    { description: 'Other.' },
    { mission: 'Added.' },
    { identity: 'elsewhere.' },
    { sections: [{ invariants: [rules[0], 'Cite'] }] },
    { sections: [{ invariants: ['Always edit', rules[1]] }] },
    { sections: [{ invariants: rules.slice(1) }] },
    { sections: [{ invariants: rules.toReversed() }] },
  ])('is stale after %j', async (changes) => {
    expect((await load(createAtlante(source(changes), files))).stale).toBe(true);
  });
});

describe('renderHarnessAt', () => {
  const renderAt = async (project, files, host = 'opencode') => {
    const { harness } = await renderHarnessAt(await loadProject(project.root), createProject(files).root, host);
    return Object.fromEntries(harness.files.map(({ path, content }) => [path, String(content).split('---\n').at(-1)]));
  };
  const kit = (text, folder) =>
    pack('kit', { 'a/instance.jsonc': { description: 'D.' }, ...template('a', text) }, { folder });
  const PAST = { 'atlante.jsonc': { $schema, agents: { reviewer: 'kit/a' }, eval: { gone: 1 } }, ...dependOn('kit') };

  test("builds in memory, with the real project's packages", async () => {
    expect(await renderAt(createAtlante({}, kit('Installed.')), PAST)).toEqual({ [AGENT]: 'Installed.' });
  });

  test("takes a workspace's own pack as it was at that commit", async () => {
    const project = createAtlante({}, kit('Today.', 'packs/kit'));
    mkdirSync(join(project.root, 'node_modules'));
    symlinkSync('../packs/kit', join(project.root, 'node_modules/kit'));
    expect(await renderAt(project, { ...PAST, ...kit('Then.', 'packs/kit') })).toEqual({ [AGENT]: 'Then.' });
  });

  test("uses today's harness.files, or else the defaults, for a commit from before any configuration", async () => {
    const config = { hosts: { mine: { command: ['true'] } }, harness: { files: ['a.md', 'later.md'] } };
    const past = { 'a.md': 'A', 'AGENTS.md': 'B' };
    expect(await renderAt(createProject({ 'trialbook.jsonc': config }), past, 'mine')).toEqual({ 'a.md': 'A' });
    expect(await renderAt(createAtlante(ONE), past)).toEqual({ 'AGENTS.md': 'B' });
  });
});
