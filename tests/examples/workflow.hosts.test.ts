import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { findHostFiles, HOST_NAMES } from '../../runner/hosts/registry.ts';
import { findActionlint } from '../support/actionlint.ts';
import { CLAUDE_CODE, createHostProject, KEY } from '../support/hosts.ts';
import { play, startModel, write } from '../support/model.ts';
import { CLI, createFolder, createProject, NODE, REPOSITORY, scenario, writeFiles } from '../support/project.ts';
import { playWorkflow } from './actions.ts';
import { startApi, TOKEN } from './api.ts';

const FILE = join(REPOSITORY, 'examples/github/trialbook.yml');
const workflow = parse(readFileSync(FILE, 'utf8'));
const RULE = 'Multiply by the number of units.';
const GOOD = 'invoiceTotal ignores quantity.\n';

const startReviewer = () =>
  startModel((request) => play(write('review.md', request.text.includes(RULE) ? GOOD : 'Fine.\n'))(request));

/**
 * A repository on "GitHub", whose CLAUDE.md imports its rule. npm is offline: Trialbook is this checkout, and the host is
 * the tests' pinned copy. `isQuick` spares the start of npx before each command.
 */
async function createRepository(model, api, { isQuick = false } = {}) {
  const [origin, shim] = [createFolder('origin'), createFolder('trialbook')];
  writeFiles(shim, {
    'package.json': { name: 'trialbook', version: '0.0.0', bin: 'run.sh' },
    'run.sh': `#!/bin/sh\nexec node '${CLI}' "$@"\n`,
    'bin/npx': '#!/bin/sh\nshift 3\nexec node_modules/.bin/trialbook "$@"\n',
  });
  chmodSync(join(shim, 'bin/npx'), 0o755);
  const project = createHostProject(CLAUDE_CODE, undefined, {
    files: {
      'CLAUDE.md': '@docs/rules.md\n',
      'docs/rules.md': `${RULE}\n`,
      '.gitignore': 'node_modules/\n',
      'package.json': { private: true, devDependencies: { trialbook: `file:${shim}` } },
      'eval/review.samples/pass-found/review.md': GOOD,
    },
  });
  await project.exec('npm', ['install', '--offline', '--package-lock-only'], { reject: true });
  await project.git('init', '--bare', '-b', 'main', origin);
  await project.git('init', '-b', 'main');
  const push = async (branch, files = {}, deleted = []) => {
    project.write(files);
    for (const path of deleted) await project.git('rm', path);
    await project.git('add', '.');
    await project.git('commit', '--allow-empty', '-m', 'Change');
    await project.git('push', origin, `HEAD:refs/heads/${branch}`);
    return (await project.git('rev-parse', 'HEAD')).stdout;
  };
  const trigger = (event, more = {}, secrets = { ANTHROPIC_API_KEY: KEY }) => {
    const env = ({ home }) => ({
      PATH: `${isQuick ? `${shim}/bin:` : ''}${home}/global/bin:${NODE.path}:/usr/bin:/bin`,
      npm_config_prefix: `${home}/global`,
      npm_config_offline: 'true',
      npm_config_ignore_scripts: 'true',
      ANTHROPIC_BASE_URL: model.url,
      HOST_VERSION: `file:${join(REPOSITORY, 'tests/tools/node_modules/@anthropic-ai/claude-code')}`,
      TRIALS: '1',
      SHARDS: '1',
      CONTENT: 'content',
      ...more,
    });
    const github = { ...GITHUB, api_url: api?.url, ...event };
    return playWorkflow(workflow, { origin, env, secrets, github });
  };
  const listHistory = async () =>
    (await project.git('--git-dir', origin, 'ls-tree', '--name-only', 'trialbook-history')).stdout.split('\n');
  return { push, trigger, listHistory };
}

const GITHUB = {
  repository: 'acme/billing',
  actor: 'dev',
  token: TOKEN,
  server_url: 'https://github.test',
  run_id: '7',
  run_attempt: '1',
};
const pushEvent = (sha) => ({
  event_name: 'push',
  ref: 'refs/heads/main',
  sha,
  event: { repository: { private: true } },
});
const pullEvent = (sha, from = 'acme/billing') => ({
  event_name: 'pull_request',
  ref: 'refs/pull/1/merge',
  head_ref: 'change',
  event: { pull_request: { number: 1, head: { sha, repo: { full_name: from } } } },
});

/** The jobs that were not skipped ended like this. */
function expectJobs({ results, log }, expected) {
  expect(Object.fromEntries(Object.entries(results).filter(([, result]) => result !== 'skipped')), log).toEqual(
    expected,
  );
}

test('actionlint accepts the workflow, and would not accept a misspelt one', async () => {
  const actionlint = await findActionlint();
  const lint = (input) => execa(actionlint, ['-no-color', '-'], { input, reject: false });
  const text = readFileSync(FILE, 'utf8');
  expect(await lint(text)).toMatchObject({ exitCode: 0, stdout: '' });
  expect((await lint(text.replace('check.outputs.base', 'check.outputs.bass'))).exitCode).toBe(1);
});

test('the workflow pins the version of the host that the tests run', () => {
  const { dependencies } = JSON.parse(readFileSync(join(REPOSITORY, 'tests/tools/package.json'), 'utf8'));
  expect(workflow.env.HOST_VERSION).toBe(dependencies[workflow.env.HOST_PACKAGE]);
});

test('the workflow watches every place that a host reads', async () => {
  const places = HOST_NAMES.map(findHostFiles).flatMap(({ own, instructions, skills, optional }) => [
    ...own,
    ...instructions,
    ...skills,
    ...optional.map(([place]) => place),
  ]);
  const files = [...new Set(places.map((place) => (/\w\.\w+$/.test(place) ? place : `${place}/x`)))].sort();
  const project = createProject();
  project.write(Object.fromEntries([...files, 'src/app.js'].map((file) => [file, ''])));
  await project.git('init');
  const { stdout } = await project.git('ls-files', '--others', '--', ...workflow.env.WATCHED.split(' '));
  expect(stdout.split('\n')).toEqual(files);
});

test('pushes to main that change the harness build up a history of merged shards, and a site that fits', async () => {
  await using model = await startReviewer();
  await using api = await startApi();
  const { push, trigger, listHistory } = await createRepository(model, api, { isQuick: true });
  const published = { check: 'success', shard: 'success', trials: 'success', site: 'success', publish: 'success' };
  const first = await trigger(pushEvent(await push('main')), { SHARDS: '2', TRIALS: '2' });
  expectJobs(first, published);
  expect(first.summary).toContain('2 of 2 graded trials passed');
  expect(await listHistory()).toHaveLength(1);
  expect(new Set(model.requests.map(({ key }) => key))).toEqual(new Set([KEY]));

  expectJobs(await trigger(pushEvent(await push('main', { 'src/app.js': '\n' }))), { check: 'success' });

  // The run of the first of these pushes was replaced while it waited. It only deletes a file that is not watched.
  await push('main', {}, ['docs/rules.md']);
  api.pages.public = true;
  const second = await trigger(pushEvent(await push('main')));
  expectJobs(second, published);
  expect(second.summary).toContain('0 of 1 graded trial passed');
  const history = await listHistory();
  expect(history).toHaveLength(2);

  // A private repository's site goes public only by choice, here in a second attempt. It has room for one run and a little more.
  const { stdout } = await execa('du', ['-sk', join(first.artifacts, 'github-pages-1')]);
  const MAX_SITE_KB = `${Number.parseInt(stdout, 10) + 24}`;
  const again = await second.again('site', { PUBLISH_PRIVATE_CODE: 'true', MAX_SITE_KB });
  expectJobs(again, published);
  expect(again.log).toContain('it will show only the latest 1 runs');
  expect(await listHistory()).toEqual(history);
  expect(readdirSync(again.artifacts).filter((name) => name.includes('pages'))).toEqual(['github-pages-2']);
  const site = join(again.artifacts, 'github-pages-2');
  expect(readdirSync(join(site, 'runs')).filter((name) => history.includes(name))).toEqual([history[1]]);
  expect(readFileSync(join(site, 'index.html'), 'utf8')).toContain(`/billing/runs/${history[1]}/`);
});

test('a pull request gets its answer in one comment that follows its pushes, and a fork neither starts a host nor passes untested', async () => {
  await using model = await startReviewer();
  const others = Array.from({ length: 100 }, (_, id) => ({ id, user: { login: 'dev' }, body: '<!-- trialbook -->' }));
  await using api = await startApi([...others]);
  const listAnswers = () => api.comments.slice(others.length).map(({ body }) => body);
  const { push, trigger } = await createRepository(model, api);
  await push('main');
  const judged = scenario({ name: 'judged', checks: [{ type: 'judge', criterion: 'It names the quantity.' }] });
  const forked = await push('change', { 'eval/judged.eval.json': judged, 'docs/rules.md': 'Be brief.\n' });
  const untested = await trigger(pullEvent(forked, 'stranger/billing'), {}, {});
  expectJobs(untested, { check: 'success', trials: 'failure' });
  expect(untested.log).toContain('has no key for trials');
  expect(model.requests).toEqual([]);

  const worse = await push('change', {}, ['eval/judged.eval.json']);
  const own = await trigger(pullEvent(worse));
  expectJobs(own, { check: 'success', trials: 'failure', comment: 'success' });
  expect(own.summary).toContain(`-${RULE}\n+Be brief.`);
  expect(listAnswers()).toEqual([expect.stringMatching(/^<!-- trialbook -->\n\n## Trialbook: Regressed/)]);
  expect(listAnswers()[0]).toContain(
    `Commit ${worse} · [Details and log](https://github.test/acme/billing/actions/runs/7)`,
  );
  expect(listAnswers()[0]).toContain('(https://github.test/artifacts/trialbook-1.html)');
  expect(readFileSync(join(own.artifacts, 'trialbook-1.html/trialbook-1.html'), 'utf8')).toContain('Regressed in');

  const refused = await own.again('trials', { MAX_COST: 'none' });
  expectJobs(refused, { check: 'success', trials: 'failure', comment: 'success' });
  expect(listAnswers()).toEqual([expect.stringContaining('the trials could not run')]);

  const reverted = await trigger(pullEvent(await push('change', { 'docs/rules.md': `${RULE}\n` })));
  expectJobs(reverted, { check: 'success', comment: 'success' });
  expect(listAnswers()).toEqual([expect.stringContaining('no longer changes the harness')]);
});
