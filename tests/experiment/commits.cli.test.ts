import { rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { createProject, createShellProject, scenario } from '../support/project.ts';

const FILE_PROTOCOL = ['-c', 'protocol.file.allow=always'];

async function commitAll(project) {
  for (const args of [
    ['init', '-q'],
    ['add', '-A'],
    ['commit', '-qm', 'Work'],
  ])
    await project.git(...args);
  return (await project.git('rev-parse', 'HEAD')).stdout;
}

async function addSubmodule(project, path, files) {
  const other = createProject(files);
  await commitAll(other);
  await project.git('init', '-q');
  await project.git(...FILE_PROTOCOL, 'submodule', 'add', other.root, path);
}

async function useLfs(project, path) {
  await project.git('init', '-q');
  await project.git('lfs', 'install', '--local');
  await project.git('lfs', 'track', path);
}

function listHarness(project, ...files) {
  project.write({ 'trialbook.jsonc': { ...JSON.parse(project.read('trialbook.jsonc')), harness: { files } } });
}

const expectSameHarness = async (project, options) => {
  const { json, stderr } = await project.json(['eval', '--against', 'HEAD'], options);
  expect(json.comparison, stderr).toMatchObject({ harnessChanged: false });
  expect(json.harness.files.length).toBeGreaterThan(0);
};

test('a harness in a submodule and in LFS is the same at HEAD, and is refused when it cannot be had', async () => {
  const project = createShellProject();
  await addSubmodule(project, 'rules', { 'review.md': 'Name the function.\n' });
  await useLfs(project, 'AGENTS.md');
  listHarness(project, 'AGENTS.md', 'rules');
  await commitAll(project);
  await expectSameHarness(project);

  // Edited, or git could make the object again from the working tree.
  project.write({ 'AGENTS.md': 'Newer rules.\n' });
  rmSync(join(project.root, '.git/lfs/objects'), { recursive: true });
  const { exitCode, stderr } = await project.run(['eval', '--against', 'HEAD']);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('AGENTS.md is in Git LFS')]);
});

test("a harness is found when the project's folder had another name", async () => {
  const project = createShellProject();
  const top = { cwd: dirname(project.root), reject: true };
  const git = (...args) => project.exec('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.org', ...args], top);
  for (const args of [['init'], ['add', basename(project.root)], ['commit', '-m', 'Work']]) await git(...args);
  await git('mv', basename(project.root), 'renamed');
  await expectSameHarness(project, { cwd: join(top.cwd, 'renamed') });
});

test('in a blobless clone, only the harness is fetched', async () => {
  const origin = createShellProject({ files: { 'large.bin': 'old' } });
  const old = await commitAll(origin);
  const blob = (await origin.git('rev-parse', 'HEAD:large.bin')).stdout;
  origin.write({ 'AGENTS.md': 'New rules.\n', 'large.bin': 'new' });
  await commitAll(origin);
  await origin.git('config', 'uploadpack.allowFilter', 'true');
  const clone = createProject();
  await clone.git('clone', '--filter=blob:none', pathToFileURL(origin.root).href, '.');
  // Whoever asks for that file now gets an error.
  rmSync(join(origin.root, '.git/objects', blob.slice(0, 2), blob.slice(2)));
  const { json } = await clone.json(['eval', '--against', old]);
  expect(json.comparison.harnessDiff).toMatchObject([
    { path: 'AGENTS.md', patch: expect.stringContaining('-Report defects') },
  ]);
});

test("git's own reason is shown when it refuses the repository", async () => {
  const project = createShellProject();
  await commitAll(project);
  const { exitCode, stderr } = await project.run(['eval', '--against', 'HEAD'], {
    env: { GIT_TEST_ASSUME_DIFFERENT_OWNER: '1' },
  });
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('dubious ownership')]);
});

test('a commit as a fixture holds its submodules, LFS files and line ends', async () => {
  const project = createShellProject({
    files: { 'data.bin': 'real data', 'run.bat': 'a\n', '.gitattributes': '*.bat text eol=crlf\n' },
  });
  await addSubmodule(project, 'vendor', { 'lib.js': 'vendored' });
  await useLfs(project, 'data.bin');
  const checks = Object.entries({ 'data.bin': 'real data', 'run.bat': 'a\r\n', 'vendor/lib.js': 'vendored' }).map(
    ([path, pattern]) => ({ type: 'file-contains', path, pattern }),
  );
  project.write({
    'eval/review.eval.json': scenario({ task: { fixture: { commit: await commitAll(project) } }, checks }),
  });
  const { json } = await project.json(['eval']);
  expect(json.scenarios.review.trials[0].checks.map(({ verdict }) => verdict)).toEqual(['pass', 'pass', 'pass']);
});

test("a commit as a fixture loses a scenario's own answers, and no source folder that is named like them", async () => {
  const kept = ['src/org.shop.samples/A.java', 'src/api.samples/a.js', 'eval/other.hidden/b.js', 'config.hidden'];
  const answers = [
    'eval/review.samples/pass-a/a',
    'eval/review.hidden/a',
    'old/gone.eval.json',
    'old/renamed.hidden/a',
  ];
  const project = createShellProject({ files: Object.fromEntries([...kept, ...answers].map((path) => [path, 'a'])) });
  const commit = await commitAll(project);
  rmSync(join(project.root, 'old'), { recursive: true });
  project.write({ 'eval/review.eval.json': scenario({ task: { fixture: { commit } } }) });
  const { files } = (await project.json(['eval'])).json.scenarios.review.fixture;
  expect(files.filter((path) => [...kept, ...answers].includes(path))).toEqual(kept.toSorted());
});
