import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { findActionlint } from '../support/actionlint.ts';
import { CLAUDE_CODE, createHostProject, KEY } from '../support/hosts.ts';
import { play, startModel, write } from '../support/model.ts';
import { createFolder, REPOSITORY, writeFiles } from '../support/project.ts';
import { playWorkflow } from './actions.ts';

const FILE = join(REPOSITORY, 'examples/github/trialbook.yml');
const workflow = parse(readFileSync(FILE, 'utf8'));
const RULE = 'Multiply by the number of units.';
const GOOD = 'invoiceTotal ignores quantity.\n';

const startReviewer = () =>
  startModel((request) => play(write('review.md', request.text.includes(RULE) ? GOOD : 'Fine.\n'))(request));

/** A repository on "GitHub". npm is offline: Trialbook is this checkout, and the host is the tests' pinned copy. */
async function createRepository(model) {
  const [origin, shim] = [createFolder('origin'), createFolder('trialbook')];
  writeFiles(shim, {
    'package.json': { name: 'trialbook', version: '0.0.0', bin: 'run.sh' },
    'run.sh': `#!/bin/sh\nexec node '${join(REPOSITORY, 'runner/cli/main.ts')}' "$@"\n`,
  });
  const project = createHostProject(CLAUDE_CODE, undefined, {
    files: {
      'CLAUDE.md': `${RULE}\n`,
      '.gitignore': 'node_modules/\n',
      'package.json': { private: true, devDependencies: { trialbook: `file:${shim}` } },
      'eval/review.samples/pass-found/review.md': GOOD,
    },
  });
  await project.exec('npm', ['install', '--offline', '--package-lock-only'], { reject: true });
  await project.git('init', '--bare', '-b', 'main', origin);
  await project.git('init', '-b', 'main');
  const push = async (branch, files = {}) => {
    project.write(files);
    await project.git('add', '.');
    await project.git('commit', '--allow-empty', '-m', 'Change');
    await project.git('push', origin, `HEAD:refs/heads/${branch}`);
    return (await project.git('rev-parse', 'HEAD')).stdout;
  };
  const env = ({ home }) => ({
    PATH: `${home}/global/bin:${dirname(process.execPath)}:/usr/bin:/bin`,
    npm_config_prefix: `${home}/global`,
    npm_config_offline: 'true',
    npm_config_ignore_scripts: 'true',
    ANTHROPIC_BASE_URL: model.url,
    HOST_PACKAGE: join(REPOSITORY, 'tests/tools/node_modules/@anthropic-ai/claude-code'),
    TRIALS: '4',
    CONTENT: 'content',
  });
  const trigger = (github, secrets = { ANTHROPIC_API_KEY: KEY }) =>
    playWorkflow(workflow, { origin, env, secrets, github: { repository: 'acme/billing', actor: 'dev', ...github } });
  const listHistory = async () =>
    (await project.git('--git-dir', origin, 'ls-tree', '--name-only', 'trialbook-history')).stdout.split('\n');
  return { push, trigger, listHistory };
}

const pushEvent = (sha) => ({ event_name: 'push', ref: 'refs/heads/main', sha });
const pullEvent = (base, from = 'acme/billing') => ({
  event_name: 'pull_request',
  ref: 'refs/pull/1/merge',
  head_ref: 'change',
  event: { pull_request: { base: { sha: base }, head: { repo: { full_name: from } } } },
});

test('actionlint accepts the workflow, and would not accept a misspelt one', async () => {
  const actionlint = await findActionlint();
  const lint = (input) => execa(actionlint, ['-no-color', '-'], { input, reject: false });
  const text = readFileSync(FILE, 'utf8');
  expect(await lint(text)).toMatchObject({ exitCode: 0, stdout: '' });
  expect((await lint(text.replace('matrix.shard', 'matrix.chard'))).exitCode).toBe(1);
});

test('the workflow pins the version of the host that the tests run', () => {
  const { dependencies } = JSON.parse(readFileSync(join(REPOSITORY, 'tests/tools/package.json'), 'utf8'));
  expect(workflow.env.HOST_PACKAGE).toBe(`@anthropic-ai/claude-code@${dependencies['@anthropic-ai/claude-code']}`);
});

test('pushes to main build up a history and a site, with a run that fails the gate too', async () => {
  await using model = await startReviewer();
  const { push, trigger, listHistory } = await createRepository(model);
  const first = await trigger(pushEvent(await push('main')));
  expect(first.results, first.log).toEqual({
    check: 'success',
    trials: 'success',
    gate: 'success',
    publish: 'success',
  });
  expect(first.summary).toContain('4 of 4 graded trials passed');
  expect(new Set(model.requests.map(({ key }) => key))).toEqual(new Set([KEY]));

  const second = await trigger(pushEvent(await push('main', { 'CLAUDE.md': 'Be brief.\n' })));
  expect(second.results, second.log).toEqual({
    check: 'success',
    trials: 'success',
    gate: 'failure',
    publish: 'success',
  });
  const history = await listHistory();
  expect(history).toHaveLength(2);
  const site = join(second.artifacts, 'github-pages');
  expect(readdirSync(join(site, 'runs'))).toEqual(expect.arrayContaining(history));
  expect(readFileSync(join(site, 'index.html'), 'utf8')).toContain(`/billing/runs/${history[1]}/`);
});

test('a pull request is compared with its base and not published, and a fork starts no host', async () => {
  await using model = await startReviewer();
  const { push, trigger } = await createRepository(model);
  const base = await push('main');
  await push('change', { 'CLAUDE.md': 'Be brief.\n' });

  const fork = await trigger(pullEvent(base, 'stranger/billing'), {});
  expect(fork.results, fork.log).toEqual({ check: 'success', trials: 'skipped', gate: 'skipped', publish: 'skipped' });
  expect(model.requests).toEqual([]);

  const own = await trigger(pullEvent(base));
  expect(own.results, own.log).toEqual({ check: 'success', trials: 'success', gate: 'failure', publish: 'skipped' });
  expect(own.summary).toContain('**Gate `--fail-on-regression` failed.** The suite regressed.');
  expect(own.summary).toContain(`-${RULE}\n+Be brief.`);
});
