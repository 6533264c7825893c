import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readPack } from '../../runner/packs/read-pack.ts';
import { $schema, createAtlante, dependOn, pack, template } from '../project/support.ts';
import { CLAUDE_CODE, createHostProject, OPENCODE_1, OPENCODE_2 } from '../support/hosts.ts';
import { play, say, startModel, write } from '../support/model.ts';
import { createProject, createShellProject, INVOICE, scenario } from '../support/project.ts';
import { builtByAtlante } from './support.ts';

const REVIEW = 'invoiceTotal ignores quantity.\n';
const SUITE = {
  'eval/review.eval.json': scenario({ task: { agent: 'reviewer' } }),
  'eval/review.samples/pass-good/review.md': REVIEW,
  'eval/fixture/invoice.js': INVOICE,
};
const EVAL = { host: 'claude-code', scenarios: 'eval/*.eval.json' };
const ONCE = ['eval', '--trials', '1', '--model', CLAUDE_CODE.model];

test('an Atlante project builds from its presets, and an edit reaches the model only after a rebuild', async () => {
  const source = (tone) => ({
    $schema,
    extends: ['kit', './team'],
    hosts: ['claude-code'],
    values: { tone },
    eval: EVAL,
  });
  const project = createProject({
    'atlante.jsonc': source('blunt'),
    'team/atlante.jsonc': { agents: { reviewer: { duties: ['MARK-TEAM'] } } },
    ...dependOn('kit'),
    ...pack('kit', {
      'atlante.jsonc': { $schema, values: { tone: 'kind' }, agents: { reviewer: { $instance: './reviewer' } } },
      'reviewer/instance.jsonc': { description: 'Reviews.', tone: '{{values.tone}}' },
      ...template('reviewer', 'Be {{tone}}.\n{{> slot/duties}}', {
        properties: { duties: { template: '@atlante/pack/responsibilities' } },
      }),
    }),
    ...SUITE,
  });
  await using model = await startModel(play(write('review.md', REVIEW)));
  Object.assign(project.env, CLAUDE_CODE.env(model));
  expect(await project.run(ONCE)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('trialbook build') });
  for (const command of ['validate', 'build'])
    expect(await project.run([command])).toMatchObject({ exitCode: 0, stderr: '' });

  project.write({ 'atlante.jsonc': source('gentle') });
  const stale = await project.json(ONCE);
  expect(stale).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('warning [stale-harness]') });
  expect(stale.json).toMatchObject({ harness: { stale: true }, warnings: [{ code: 'stale-harness' }] });
  expect(model.requests.at(-1).system).toContain('Be blunt.\n## Responsibilities\n\n- MARK-TEAM');

  await project.run(['build']);
  expect((await project.json(ONCE)).json.harness.stale).toBeFalsy();
  expect(model.requests.at(-1).system).toContain('Be gentle.');
});

test('a project that Atlante built evaluates as it stands', async () => {
  const agent = '---\nname: "atlante"\ndescription: "Ready-made."\n---\nMARK-THEIRS';
  const project = createAtlante(
    { extends: '@atlante/pack', hosts: ['claude-code'], eval: EVAL },
    {
      ...SUITE,
      'eval/review.eval.json': scenario({ task: { agent: 'atlante' } }),
      ...builtByAtlante({ '.claude/agents/atlante.md': agent }, 'claude-code'),
    },
  );
  await using model = await startModel(play(write('review.md', REVIEW)));
  const { exitCode, json } = await project.json(ONCE, { env: CLAUDE_CODE.env(model) });
  expect([exitCode, Boolean(json.harness.stale)]).toEqual([0, false]);
  expect(model.requests[0].system).toContain('MARK-THEIRS');
});

test("a pack's author works in its folder, and its user opts in to its suite", async () => {
  const checks = [...scenario().checks, { type: 'command', run: ['test', '-f', 'prepared'] }];
  const files = {
    'atlante.jsonc': {
      $schema,
      agents: { reviewer: '@acme/kit/reviewer' },
      eval: { scenarios: EVAL.scenarios, fixtures: 'eval/fixture', report: 'eval/report.json' },
    },
    'reviewer/instance.jsonc': { $template: '@atlante/pack/agent', description: 'Reviews.', identity: 'You review.' },
    ...SUITE,
    'eval/review.eval.json': scenario({ checks, task: { agent: 'reviewer', setup: ['touch', 'prepared'] } }),
  };
  const env = CLAUDE_CODE.env();
  const scripted = ['eval', '--model', 'scripted', '--trials', '1'];
  const author = createProject(pack('@acme/kit', files, { folder: '.' }));
  for (const command of ['validate', 'build'])
    expect(await author.run([command])).toMatchObject({ exitCode: 0, stderr: '' });
  const own = await author.json([...scripted, '--host', 'claude-code'], { env });
  expect(own.exitCode).toBe(0);

  const source = { extends: '@acme/kit', hosts: ['claude-code'] };
  const user = createAtlante({ ...source, eval: { host: 'claude-code' } }, dependOn('@acme/kit'));
  const installed = join(user.root, 'node_modules/@acme/kit');
  cpSync(author.root, installed, { recursive: true });
  expect((await readPack(installed, '@acme/kit')).sourceFingerprint).toBe(own.json.harness.sourceFingerprint);
  await user.run(['build']);
  expect(await user.run(scripted, { env })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('eval-not-configured'),
  });

  user.write({ 'atlante.jsonc': { $schema, ...source, eval: { host: 'claude-code', include: ['@acme/kit'] } } });
  const dry = await user.run([...scripted, '--dry-run'], { env });
  expect(dry.stdout).toMatch(/@acme\/kit.*\n.*touch prepared\n.*test -f prepared/);
  expect((await user.json(scripted, { env })).json.scenarios.review).toMatchObject({ passRate: 1, pack: '@acme/kit' });
});

test("a commit as the fixture has that commit's code and today's harness, and no history, scenario or run", async () => {
  const project = createShellProject({
    agent: 'find . -type f -not -path "./.git/*" | sort; cat AGENTS.md code.js; git rev-list --count HEAD',
    files: { 'code.js': 'then\n', 'content/runs/old/x': '', 'eval/review.samples/pass-a/x': '', 'notes/old.md': '' },
  });
  for (const args of [['init'], ['commit', '--allow-empty', '-m', 'A'], ['add', '.'], ['commit', '-m', 'B']])
    await project.git(...args);
  const { stdout: commit } = await project.git('rev-parse', 'HEAD');
  await project.git('rm', 'notes/old.md');
  const files = ['AGENTS.md', 'agent.sh', 'code.js', 'eval/fixture/invoice.js', 'notes/new.md', 'trialbook.jsonc'];
  const pattern = `^${files.map((path) => `./${path}\n`).join('')}Today.\nthen\n1\\s*$`;
  project.write({
    'AGENTS.md': 'Today.\n',
    'code.js': 'now\n',
    'notes/new.md': '',
    'trialbook.jsonc': { ...JSON.parse(project.read('trialbook.jsonc')), harness: { files: ['AGENTS.md', 'notes'] } },
    'eval/review.eval.json': scenario({
      task: { fixture: { commit } },
      checks: [{ type: 'answer-contains', pattern, regex: true }],
    }),
  });
  expect((await project.json(['eval'])).json.scenarios.review.trials).toMatchObject([{ verdict: 'pass' }]);
});

test.each([OPENCODE_1, OPENCODE_2])('$title gets the rules and agents that opencode.json declares', async (host) => {
  await using model = await startModel(say('Done.'));
  const files = {
    'opencode.json': { instructions: ['rules/*.md'], agent: { declared: { prompt: '{file:./prompts/a.txt}' } } },
    'rules/a.md': 'MARK-RULES',
    'prompts/a.txt': 'MARK-AGENT',
  };
  await createHostProject(host, model, { files, scenarios: [scenario({ task: { agent: 'declared' } })] }).run(['eval']);
  expect(model.requests[0].text.match(/MARK-\w+/g).sort()).toEqual(['MARK-AGENT', 'MARK-RULES']);
});
