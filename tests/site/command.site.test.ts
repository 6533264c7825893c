import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { listFiles } from '../../runner/site/files.ts';
import { createProject } from '../support/project.ts';
import { waitForOutput } from './server.ts';
import { storeRun } from './stored-runs.ts';

const createSiteProject = (files = {}, site = {}) =>
  createProject({ 'trialbook.jsonc': { content: 'content', site }, ...files });

async function build(project, ...flags) {
  const result = await project.run(['site', '--out', 'dist', ...flags]);
  expect(result.exitCode, result.stderr).toBe(0);
  return result;
}

const findInSite = (project, text) =>
  listFiles(join(project.root, 'dist')).filter((path) => project.read(`dist/${path}`).includes(text));

test('a project with no run gets a site that says what to run, whatever its own tools are set to', async () => {
  const project = createSiteProject(
    {
      'postcss.config.js': 'throw new Error("it was run")',
      'tsconfig.json': '{ "extends": "missing" }',
      'astro.config.mjs': 'throw 1',
    },
    { title: 'A <b> title' },
  );
  const { stdout, exitCode } = await project.run(['site'], { env: { NODE_ENV: 'development' } });
  expect([exitCode, stdout]).toEqual([
    0,
    expect.stringMatching(/^Built the site of 0 runs and 0 trials in .+: \.trialbook\/site$/),
  ]);
  const home = project.read('.trialbook/site/index.html');
  for (const text of ['trialbook eval', 'A &lt;b&gt; title', 'content-security-policy']) expect(home).toContain(text);
  expect(project.read('.trialbook/site/badge.svg')).toContain('evals: no runs');
});

test('a build with no cache of compiled code writes only the site and its record', async () => {
  const project = createSiteProject();
  const { exitCode } = await project.run(['site', '--out', 'dist'], { env: { NODE_COMPILE_CACHE: undefined } });
  expect([exitCode, readdirSync(project.root).sort()]).toEqual([0, ['.trialbook', 'dist', 'trialbook.jsonc']]);
});

test('a rebuild writes only what changed, and drops what was removed', async () => {
  const project = createSiteProject();
  const storeWith = (day, text) =>
    storeRun(project.root, { day, scenarios: { review: [{ files: { 'review.md': text } }] } });
  const [kept, removed, edited] = [
    await storeWith(1, 'kept-text'),
    await storeWith(2, 'removed-text'),
    await storeWith(3, 'leaked-text'),
  ];
  await build(project);
  expect(findInSite(project, 'leaked-text')).toHaveLength(2);
  expect(findInSite(project, project.root)).toEqual([]);
  const untouched = findInSite(project, 'kept-text');
  const stamp = () => untouched.map((path) => statSync(join(project.root, 'dist', path)).ctimeMs);
  const before = stamp();

  rmSync(removed.folder, { recursive: true });
  project.write({
    [`content/runs/${edited.id}/trials/review/0-1/1-review.md.txt`]: 'mended-text',
    'dist/CNAME': 'example.org',
    [`dist/runs/${kept.id}/summary.json`]: '',
  });
  rmSync(join(project.root, `dist/runs/${kept.id}/index.html`));
  await storeWith(4, 'added-text');
  await build(project);

  expect([untouched.length, stamp()]).toEqual([2, before]);
  for (const text of ['removed-text', removed.id, 'leaked-text']) expect(findInSite(project, text), text).toEqual([]);
  for (const text of ['mended-text', 'added-text']) expect(findInSite(project, text), text).toHaveLength(2);
  expect(existsSync(join(project.root, 'dist/runs', removed.id))).toBe(false);
  for (const name of ['index.html', 'summary.json'])
    expect(project.read(`dist/runs/${kept.id}/${name}`)).toContain(kept.id);
  expect(project.read('dist/CNAME')).toBe('example.org');

  await build(project, '--base', 'evals');
  expect(project.read(`dist/runs/${kept.id}/review/0/index.html`)).toContain('href="/evals/runs/"');
});

test.each([
  [['--out', 'notes'], 'holds files that Trialbook did not put there'],
  [['--out', 'notes/mine.txt'], 'is not a folder'],
  [['--out', '.'], 'overlaps the folder of the content'],
  [['--out', 'content/runs/site'], 'overlaps the folder of the content'],
  [['--base', 'https://example.org/evals'], 'The base "https://example.org/evals" is not a plain path'],
  [['--port', '80'], '--port has no effect without --serve'],
])('site %j is refused, and nothing is lost', async (flags, message) => {
  const project = createSiteProject({ 'notes/mine.txt': 'mine' });
  const { exitCode, stderr } = await project.run(['site', ...flags]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)]);
  expect([readdirSync(join(project.root, 'notes')), project.read('notes/mine.txt')]).toEqual([['mine.txt'], 'mine']);
});

test("two builds at once take turns, and a dead build's lock does not hold them up", async () => {
  const project = createSiteProject({ '.trialbook/cache/.trialbook.lock': '' });
  const { id } = await storeRun(project.root);
  const bases = ['one', 'two'];
  const results = await Promise.all(bases.map((base) => project.run(['site', '--out', base, '--base', base])));
  expect(
    results.map(({ exitCode }) => exitCode),
    results.map(({ stderr }) => stderr).join('\n'),
  ).toEqual([0, 0]);
  for (const base of bases) {
    const [, stylesheet] = new RegExp(`href="/(${base}/assets/[^"]+\\.css)"`).exec(
      project.read(`${base}/runs/${id}/review/0/index.html`),
    );
    expect(project.read(stylesheet)).toContain('.masthead');
  }
});

test('a project builds from a folder whose name Vite cannot take, and a link in a run leads nowhere', async () => {
  const project = createProject({ 'C# 100%/trialbook.jsonc': { content: 'content' }, 'private.txt': 'private-text' });
  const { id, folder } = await storeRun(join(project.root, 'C# 100%'), {
    scenarios: { review: [{ files: { 'review.md': 'a' } }] },
  });
  const copy = join(folder, 'trials/review/0-1/1-review.md.txt');
  rmSync(copy);
  symlinkSync(join(project.root, 'private.txt'), copy);
  await build(project, 'C# 100%');
  expect(project.read(`dist/runs/${id}/review/0/index.html`)).toContain('The stored copy is missing.');
  expect(findInSite(project, 'private-text')).toEqual([]);
  expect(readdirSync(project.temp).filter((name) => name.startsWith('trialbook'))).toEqual([]);
});

test('--serve previews the site under its base, on loopback alone, until it is stopped', async () => {
  const project = createSiteProject({}, { base: '/évals/', url: 'https://example.org' });
  await storeRun(project.root, { meta: { scripted: true, model: 'scripted' } });
  const server = project.run(['site', '--serve', '--port', '0']);
  try {
    const [, url] = await waitForOutput(server, /Serving at (\S+) /);
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/%C3%A9vals\/$/);
    const home = await fetch(new URL('/', url));
    const html = await home.text();
    expect([home.url, html]).toEqual([url, expect.stringContaining('(https://example.org/%C3%A9vals/badge.svg)')]);
    for (const [, asset] of html.matchAll(/"([^"]+\.(?:css|js))"/g))
      expect((await fetch(new URL(asset, url))).status).toBe(200);
    expect(await (await fetch(`${url}badge.svg`)).text()).toContain('evals: 1/1 passed (scripted)');
    const missing = await fetch(`${url}runs/gone/`);
    expect([missing.status, await missing.text()]).toEqual([404, expect.stringContaining('No such page')]);
    const [renamed] = await once(get(url, { headers: { host: 'example.org' } }), 'response');
    expect(renamed.resume().statusCode).toBe(403);
  } finally {
    server.kill('SIGINT');
  }
  expect((await server).exitCode).toBe(0);
});

test('transcripts stay out of the content store, and memory stays bounded', async () => {
  const project = createSiteProject();
  const events = Array.from({ length: 100 }, () => ({
    type: 'message',
    role: 'assistant',
    text: 'many words '.repeat(1000),
  }));
  const trials = Array(30).fill({ events });
  for (let day = 1; day <= 10; day++) await storeRun(project.root, { day, scenarios: { review: trials } });
  // Half of what the transcripts weigh.
  const { exitCode, stdout, stderr } = await project.run(['site'], {
    env: { NODE_OPTIONS: '--max-old-space-size=160' },
  });
  expect([exitCode, stdout], stderr).toEqual([0, expect.stringContaining('10 runs and 300 trials')]);
  const [store] = globSync('.trialbook/cache/site/*', { cwd: project.root, absolute: true });
  expect(readFileSync(store).length).toBeLessThan(150_000);
  rmSync(project.root, { recursive: true });
});

test("a built site leaves nothing for the project's own linter to read", async () => {
  const project = createSiteProject();
  expect((await project.run(['site'])).exitCode).toBe(0);
  const scripts = globSync('.trialbook/**/*.{js,mjs,ts}', { cwd: project.root, dot: true, ignore: '**/node_modules' });
  // Vite puts one line of its own above the banner.
  const isExempt = (path) => project.read(path).split('\n', 2).includes('/* eslint-disable */');
  expect([scripts.length > 0, scripts.filter((path) => !isExempt(path))]).toEqual([true, []]);
});
