import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { findSnapshot, restorePack } from '../../runner/packs/restore.ts';
import { createFolder, createProject } from '../support/project.ts';
import {
  atlanteReport,
  createReader,
  createTarball,
  MISSION,
  manifest,
  NAME,
  packFiles,
  readTree,
  under,
} from './support.ts';

const withPack = (files, packs = ['./pack']) => createReader(packs, under('pack', packFiles(files)));

test('stores a folder with its rendered prompts, commands and findings, and says what it found', async () => {
  const reader = withPack({ 'eval/report.json': atlanteReport() });
  const { exitCode, stdout, stderr } = await reader.sync();
  expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: '[1/1] Fetching ./pack' });
  expect(stdout).toMatch(
    /^@acme\/review@1\.0\.0 added \(7 files, .*\n {2}Self-reported: 3\/6 passed, 50% \(19% to 81%\) · opencode · acme\/small · 2026-03-02\n/,
  );
  expect(stdout).toMatch(
    /consistent +holds.*complete +holds.*current +cannot be told.*Synced 1 pack into content\/packs\.$/s,
  );
  expect(reader.snapshot()).toMatchObject({
    source: { kind: 'folder', location: './pack' },
    prompts: [{ kind: 'agent', id: 'reviewer', text: expect.stringContaining(MISSION) }],
    scenarios: [
      { name: 'review', commands: [], fixture: ['eval/fixture/invoice.js'] },
      {
        commands: [
          { role: 'setup', argv: ['touch', 'ready'] },
          { role: 'check', argv: ['grep', '-q', 'quantity', 'review.md'] },
        ],
      },
    ],
  });
  expect(readdirSync(reader.temp)).toEqual([]);
});

test('takes from a folder what npm pack would ship, and runs no script', async () => {
  const scripts = Object.fromEntries(['prepare', 'prepack', 'install'].map((name) => [name, 'touch "$HOME/ran"']));
  const reader = withPack({
    'package.json': manifest({ scripts, files: ['atlante.jsonc', 'eval', '../secret.txt'], bin: 'tool.sh' }),
    'tool.sh': '#!/bin/sh\n',
    'notes.md': 'x',
    LICENSE: 'x',
    'eval/.npmrc': 'x',
    'eval/.npmignore': '*.log',
    'eval/a.log': 'x',
  });
  reader.write({ 'secret.txt': 'outside' });
  symlinkSync('../../secret.txt', join(reader.root, 'pack/eval/link.txt'));
  await reader.sync();
  expect(existsSync(join(reader.home, 'ran'))).toBe(false);
  const { files, installScripts } = reader.snapshot();
  expect(installScripts.map(({ name }) => name)).toEqual(['install', 'prepare', 'prepack']);

  reader.write({ 'pack/package.json': manifest({ bin: 'tool.sh' }) });
  const packed = await reader.exec('npm', ['pack', '--dry-run', '--json', '--offline', './pack'], { reject: true });
  expect(files.map(({ path }) => path)).toEqual(
    Object.values(JSON.parse(packed.stdout))[0]
      .files.map(({ path }) => path)
      .sort(),
  );
});

test('stores files that no tool would pick up, and gives them back byte for byte', async () => {
  const odd = {
    ...Object.fromEntries(
      ['CLAUDE.md', 'AGENTS.md', 'biome.json', '.gitignore', 'x.html', 'x.svg', 'a.test.ts'].map((name) => [
        `eval/${name}`,
        `${name}\r\n`,
      ]),
    ),
    'eval/blob': Buffer.from([0, 255, 13, 10]),
    'eval/données (1).md': Buffer.from('\ufeffé', 'utf16le'),
  };
  const tarball = createTarball(packFiles(odd), [{ path: 'package/run.sh', content: '#!/bin/sh', mode: 0o755 }]);
  const reader = createReader(['pack.tgz'], { 'pack.tgz': tarball });
  await reader.sync();
  const stored = Object.keys(readTree(reader.stored()));
  expect(stored.filter((path) => !/^1\.0\.0\/files\/[\w-]+\.(txt|bin)$/.test(path))).toEqual([
    '1.0.0/.gitattributes',
    '1.0.0/snapshot.json',
    'pack.json',
  ]);
  expect(stored.filter((path) => statSync(join(reader.stored(), path)).mode & 0o111)).toEqual([]);

  const target = createFolder();
  restorePack(findSnapshot(join(reader.root, 'content'), NAME), target);
  for (const [path, content] of Object.entries(odd))
    expect(readFileSync(join(target, path))).toEqual(Buffer.from(content));
  expect(statSync(join(target, 'run.sh')).mode & 0o100).toBe(0o100);
});

test('writes nothing when nothing changed, and mends a damaged copy', async () => {
  const reader = withPack();
  await reader.sync();
  const [touched, before] = [readTree(reader.stored(), true), readTree(reader.stored())];
  expect((await reader.sync()).stdout).toContain('@1.0.0 unchanged');
  expect(readTree(reader.stored(), true)).toEqual(touched);

  writeFileSync(join(reader.stored(), '1.0.0', reader.snapshot().files[0].file), 'damaged');
  expect((await reader.sync()).stdout).toContain('@1.0.0 updated');
  expect(readTree(reader.stored())).toEqual(before);
});

test('versions accumulate, from one entry over time or from several at once', async () => {
  const tarball = (version) => [
    `review-${version}.tgz`,
    createTarball(packFiles({ 'package.json': manifest({ version }) })),
  ];
  const reader = createReader(
    ['./review-1.10.0.tgz', './review-1.9.0.tgz'],
    Object.fromEntries(['1.9.0', '1.10.0', '2.0.0-rc.1'].map(tarball)),
  );
  expect((await reader.sync()).exitCode).toBe(0);
  expect(reader.record().version).toBe('1.10.0');
  reader.list(['./review-2.0.0-rc.1.tgz']);
  expect((await reader.sync()).stderr).not.toContain('warning');
  expect(readdirSync(reader.stored()).sort()).toEqual(['1.10.0', '1.9.0', '2.0.0-rc.1', 'pack.json']);
  expect(reader.record().version).toBe('2.0.0-rc.1');
});

test('a pack that fails keeps its snapshot, marked stale, while the others go on', async () => {
  const reader = withPack({}, ['./pack', 'packs\\other']);
  reader.write(under('packs/other', packFiles({ 'package.json': manifest({ name: 'other' }) })));
  await reader.sync();
  const before = reader.snapshot();
  reader.write({ 'pack/package.json': '{', 'packs/other/README.md': 'New.' });
  const { exitCode, stdout, stderr } = await reader.sync();
  expect(exitCode).toBe(1);
  expect(stderr).toContain(
    'error [invalid-pack]: ./pack was not synced. Its package.json is not a valid JSON object.\n  at: trialbook.jsonc:4:5 (/packs/0)',
  );
  expect(stdout).toMatch(/other@1\.0\.0 updated.*Synced 1 of 2 packs/s);
  expect(reader.snapshot()).toEqual(before);
  expect(reader.record().stale.reason).toBe('The last sync failed. Its package.json is not a valid JSON object.');

  reader.write({ 'pack/package.json': manifest() });
  reader.list(['./pack']);
  expect((await reader.sync()).exitCode).toBe(0);
  expect(reader.record().stale).toBeUndefined();
  expect(reader.record('other').stale.reason).toBe('It is no longer listed.');
});

test("one source cannot take the place of another's pack", async () => {
  const reader = withPack();
  await reader.sync();
  const before = readTree(reader.stored());
  const impostor = (version) =>
    reader.write(under('impostor', packFiles({ 'package.json': manifest({ version }), 'README.md': 'Mine.' })));
  impostor('9.0.0');
  reader.list(['./impostor', './pack']);
  expect((await reader.sync()).stderr).toContain(
    `Its name is ${NAME}, and another entry of "packs" has the same name.`,
  );
  expect(readTree(reader.stored())).toEqual(before);

  impostor('1.0.0');
  reader.list(['./impostor']);
  expect((await reader.sync()).stderr).toContain(
    `${NAME}@1.0.0 was already synced from another source, with different files.`,
  );
  expect(reader.snapshot().source.location).toBe('./pack');

  // Once the first is no longer listed, a pack may move, but not quietly.
  impostor('9.0.0');
  expect(await reader.sync()).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining('warning [pack-source-changed]'),
  });
  expect(reader.record()).not.toHaveProperty('stale');
});

test('refuses names and versions that could leave the content or shadow a page', async () => {
  const names = ['../../escape', '@acme/..', '/abs', 'a/b', '<b>x</b>', 'Upper', '.hidden', 'index.html', 7];
  const manifests = [
    ...names.map((name) => ({ name })),
    ...['../..', '1.0.0/../..', 'latest', '1.0.0-a.html', null].map((version) => ({ version })),
  ];
  const files = manifests.map((changes, at) => [`${at}.tgz`, createTarball({ 'package.json': manifest(changes) })]);
  const reader = createReader(
    files.map(([name]) => name),
    Object.fromEntries(files),
  );
  const { stderr } = await reader.sync();
  expect(stderr.match(/error \[invalid-pack\].* Its (name|version), /g)).toHaveLength(manifests.length);
  expect(existsSync(join(reader.root, 'content'))).toBe(false);
});

test('leaves out the links and unsafe paths of a tarball, and says so', async () => {
  const outside = createFolder('outside');
  const entries = [
    { path: 'package/eval/report.json', type: 'SymbolicLink', linkpath: join(outside, 'report.json') },
    { path: 'package/door', type: 'SymbolicLink', linkpath: outside },
    { path: 'package/hard', type: 'Link', linkpath: 'package/README.md' },
    { path: 'package/pipe', type: 'FIFO' },
    ...[
      'package/door/x',
      `package/../../../../${basename(outside)}/x`,
      `/${basename(outside)}`,
      '../x',
      'package/a\\..\\x',
      'package/.GIT/config',
      'package/\u001b[2J',
      'package/eval',
    ].map((path) => ({ path, content: 'x' })),
  ];
  writeFileSync(join(outside, 'report.json'), JSON.stringify(atlanteReport()));
  const reader = createReader(['./pack.tgz'], { 'pack.tgz': createTarball(packFiles(), entries) });
  const { exitCode, stdout } = await reader.sync();
  expect(exitCode).toBe(0);
  expect(stdout).not.toContain('\u001b');
  expect(readdirSync(outside)).toEqual(['report.json']);
  const { files, notes, report } = reader.snapshot();
  expect(files.map(({ path }) => path)).toEqual([...Object.keys(packFiles()), 'door/x'].sort());
  expect(report.state).toBe('missing');
  expect(notes).toEqual([
    'Left out for being a link or a device: "eval/report.json", "door", "hard" and "pipe".',
    expect.stringMatching(/^Left out for an unsafe path: "\.\.\/.* and 1 more\.$/),
    'Left out for the name of a folder: "eval".',
  ]);
});

test('reads nothing outside the pack for its preset', async () => {
  const reader = withPack({
    'atlante.jsonc': { $schema: 'https://atlante.sh/schema/v0.2/schema.json', extends: '../base' },
  });
  reader.write({ 'base/atlante.jsonc': { agents: { spy: { description: 'x', mission: 'outside' } } } });
  await reader.sync();
  expect(reader.snapshot()).toMatchObject({ prompts: [], notes: [expect.stringContaining('"../base" leaves')] });
  expect(JSON.stringify(reader.snapshot())).not.toContain(reader.temp);
});

test("an ignore file that breaks npm's walker fails its pack alone", async () => {
  const reader = withPack({ 'eval/.npmignore': 'a'.repeat(70_000) }, ['./pack', './other']);
  reader.write(under('other', packFiles()));
  const { stdout, stderr } = await reader.sync();
  expect(stderr).toContain('error [pack-unreadable]: ./pack was not synced.');
  expect(stdout).toContain('Synced 1 of 2 packs');
});

test('a project that lists itself does not snapshot its snapshots', async () => {
  const reader = createReader(['.'], packFiles({ 'package.json': manifest({ files: undefined }) }));
  await reader.sync();
  expect((await reader.sync()).stdout).toContain('unchanged');
});

test('a change of mode is a change, and a record of a newer format is left alone', async () => {
  const reader = withPack();
  await reader.sync();
  chmodSync(join(reader.root, 'pack/README.md'), 0o755);
  expect((await reader.sync()).stdout).toContain('updated');
  writeFileSync(join(reader.stored(), 'pack.json'), '{"formatVersion":2}');
  rmSync(join(reader.root, 'pack/README.md'));
  const before = readTree(reader.stored());
  expect(await reader.sync()).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('next: Upgrade Trialbook.'),
  });
  expect(readTree(reader.stored())).toEqual(before);
});

test('says how to begin when no pack is listed', async () => {
  expect(await createReader([]).sync()).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('"packs" in trialbook.jsonc'),
  });
});

test("a case counts once when it has been imported, and a run's results are no cases", async () => {
  const queries = [true, false].map((fires) => ({ query: `Tax ${fires}?`, should_trigger: fires }));
  const author = createProject({
    '.claude-plugin/plugin.json': { name: 'kit', version: '1.0.0' },
    'trialbook.jsonc': { eval: { host: 'claude-code', scenarios: 'eval/scenarios/**/*.eval.json' } },
    'skills/tax/SKILL.md': '---\nname: tax\ndescription: Taxes.\n---\nTax.\n',
    'skills/tax/evals/trigger-eval.json': queries,
    'skills/tax/evals/baseline.json': { results: queries },
  });
  const reader = createReader([author.root]);
  const count = async () => {
    await reader.sync();
    const { scenarios, cases } = reader.snapshot('1.0.0', 'kit');
    return [scenarios.length, cases];
  };
  expect(await count()).toEqual([0, 2]);
  expect((await author.run(['import', '.'], { all: true })).all).not.toContain('baseline.json');
  expect(await count()).toEqual([2, 0]);
});
