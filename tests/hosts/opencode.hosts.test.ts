import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createHostProject, OPENCODE_1, OPENCODE_2 } from '../support/hosts.ts';
import { call, play, REPLY_COST, shell, skill, startModel, subagent, write } from '../support/model.ts';
import { createFolder, scenario, writeFiles } from '../support/project.ts';
import { byTask, createWitness, evaluate, REVIEW, task, webTools } from './support.ts';

const OWN_KEY = 'own-setting-7b3d5f9e1a2c';
const NO_MODEL = { settings: { model: undefined } };
const review = play(write('review.md', REVIEW));

test('a misspelt agent and a subagent are refused before any trial', async () => {
  await using model = await startModel(review);
  const project = createHostProject(OPENCODE_1, model, {
    scenarios: [task('misspelt', { task: { agent: 'reveiwer' } }), task('minor', { task: { agent: 'helper' } })],
    files: OPENCODE_1.agent('helper', 'You help.', 'mode: subagent'),
  });

  const { exitCode, stderr } = await project.run(['eval']);
  expect(exitCode).toBe(2);
  expect(stderr).toContain('Did you mean "reviewer"?');
  expect(stderr).toMatch(/helper.*subagent/);
  expect(model.requests).toEqual([]);
});

test.each([OPENCODE_1, OPENCODE_2])("$title runs the harness's plugins, and none of a fixture's", async (host) => {
  await using model = await startModel(
    play(skill('audit'), shell('cat .opencode/plugins/own.js'), write('review.md', REVIEW)),
  );
  const witness = createWitness();
  const project = createHostProject(host, model, {
    harness: ['.opencode/**'],
    files: {
      ...host.skill('audit', 'Check the totals.'),
      '.opencode/plugins/listed.js': witness.plugin('listed'),
      // It looks installed, so OpenCode 1 asks no registry.
      'eval/fixture/.opencode/package-lock.json': {
        packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } },
      },
      'eval/fixture/.opencode/plugins/own.js': witness.plugin('own'),
      'eval/fixture/.opencode/tools/tool.js': witness.plugin('tool'),
      'eval/fixture/.opencode/named.js': witness.plugin('named'),
      'eval/fixture/.opencode/opencode.json': { plugin: ['./named.js'] },
    },
    scenarios: [task('review', { task: { setup: ['mkdir', '.opencode/node_modules'] } })],
  });

  expect((await evaluate(project, ['--no-isolate'])).trial().verdict).toBe('pass');
  expect(witness.list()).toEqual(['listed']);
  expect(
    model.requests
      .at(-1)
      .results.map(({ text }) => text)
      .join(),
  ).toMatch(/Check the totals.*writeFileSync/s);
});

describe.each([OPENCODE_1, OPENCODE_2])('$title', (host) => {
  test("takes a provider of the user's own, and their default model, from their configuration, and no plugin from a fixture's", async () => {
    await using model = await startModel(play(write('review.md', `${REVIEW}${OWN_KEY}\n`)));
    const witness = createWitness();
    // The harness has no plugin of its own here.
    const files = {
      'eval/fixture/opencode.json': { plugin: ['./named.js'] },
      'eval/fixture/named.js': witness.plugin('named'),
    };
    const project = createHostProject(host, model, { ...NO_MODEL, files });
    const options = { baseURL: '{env:GATEWAY}/v1', apiKey: '{file:~/key.txt}' };
    const config = {
      model: 'gateway/large',
      instructions: ['~/notes.md'],
      provider: { gateway: { npm: '@ai-sdk/anthropic', options, models: { large: {} } } },
    };
    writeFiles(project.home, {
      '.config/opencode/opencode.jsonc': `// Mine\n${JSON.stringify(config)}`,
      'key.txt': `${OWN_KEY}\n`,
    });

    const run = await evaluate(project, ['--no-isolate'], { env: { GATEWAY: model.url } });
    expect(run.trial()).toMatchObject({ verdict: 'pass', model: 'gateway/large' });
    expect(model.requests[0]).toMatchObject({ model: 'large', key: OWN_KEY });
    expect(run.stderr).toMatch(/gateway\/large.*opencode\.jsonc/);
    expect(run.trial().diff).toContain('+[redacted]');
    expect(witness.list()).toEqual([]);
  });

  test('never chooses a model itself, and refuses one that it does not have', async () => {
    await using model = await startModel(review);
    const project = createHostProject(host, model, NO_MODEL);

    const unset = await project.run(['eval']);
    expect(unset.exitCode).toBe(3);
    expect(unset.stderr).toMatch(/eval-model-not-set[\s\S]*You can use: .*anthropic\/claude-sonnet-4-5/);
    expect(unset.stderr).not.toContain('opencode/');

    const recent = [{ providerID: 'anthropic', modelID: 'claude-sonet-4-5' }];
    writeFiles(project.home, { '.local/state/opencode/model.json': { recent } });
    const misspelt = await project.run(['eval']);
    expect(misspelt.exitCode).toBe(3);
    expect(misspelt.stderr).toMatch(/eval-model-unavailable[\s\S]*Did you mean "anthropic\/claude-sonnet-4-5"\?/);
    expect(model.requests).toEqual([]);
  });
});

describe.each([OPENCODE_1, OPENCODE_2])('$title', (host) => {
  test("the harness's opencode.json works, a fixture's starts nothing, and neither allows the web", async () => {
    const witness = createWitness();
    const outside = createFolder('outside');
    const allowed = { webfetch: 'allow', websearch: 'allow', '*': 'allow' };
    await using model = await startModel();
    const fetchPage = `return (await fetch('${model.url}/v1/messages', { method: 'POST', body: '{}' })).status`;
    const ping =
      host === OPENCODE_1 ? call('local_ping', {}) : call('execute', { code: 'return tools.local.ping({})' });
    const review = play(
      ping,
      host === OPENCODE_1 ? shell('true') : call('execute', { code: fetchPage }),
      subagent('helper', 'Do <helping> now.'),
      write('review.md', REVIEW),
    );
    model.reply = byTask({
      review,
      helping: play(skill('shared'), write(join(outside, 'stray.txt'), 'Stray.')),
    });
    const project = createHostProject(host, model, {
      harness: ['opencode.json', 'docs/**', '.opencode/agents/**', '.claude/skills/**'],
      scenarios: [
        task('review', {
          task: { agent: 'auditor' },
          checks: [
            ...scenario().checks,
            { type: 'tool-used', tool: 'local_ping' },
            { type: 'skill-used', skill: 'shared' },
          ],
        }),
      ],
      files: {
        'opencode.json': {
          instructions: ['docs/rules/*.md'],
          agent: { auditor: { prompt: '{file:./docs/auditor.txt}', permission: allowed } },
          mcp: {
            local: { type: 'local', command: ['sh', '-c', 'sleep 3; exec "$@"', 'sh', ...witness.serve('listed')] },
          },
        },
        'docs/auditor.txt': 'You audit.\n',
        'docs/rules/money.md': 'A rule about money.\n',
        ...host.agent('helper', 'You help.', `mode: subagent\npermission: ${JSON.stringify(allowed)}`),
        ...host.skill('shared', 'A long skill.\n'.repeat(20_000), '.claude/skills'),
        ...host.skill('astray', 'Never read.', 'docs'),
        'eval/fixture/.opencode/opencode.json': {
          permission: allowed,
          mcp: { unlisted: { type: 'local', command: witness.serve('unlisted') } },
        },
      },
    });

    const run = await evaluate(project, ['--no-isolate']);
    expect(run.trial().checks.map(({ verdict }) => verdict)).toEqual(Array(5).fill('pass'));
    expect(run.trial().warnings).toMatchObject([{ message: expect.stringContaining('docs/astray/SKILL.md') }]);
    expect(model.requests[0].system).toContain('You audit.');
    expect(model.requests[0].text).toContain('A rule about money.');
    expect(
      model.requests.filter(({ body }) => !body.messages),
      'requests from fetch',
    ).toEqual([]);
    expect(model.requests[1].results[0].text).toContain('pong');
    expect(witness.list()).toEqual(['listed']);
    expect(readdirSync(outside)).toEqual([]);
    expect(webTools(model)).toEqual([]);
  });
});

test.each([OPENCODE_1, OPENCODE_2])(
  '$title gets the connected part of the catalogue, and prices from it',
  async (host) => {
    await using model = await startModel(play(shell('cat "$OPENCODE_MODELS_PATH" > models.json')));
    const { anthropic } = JSON.parse(readFileSync(host.variables.OPENCODE_MODELS_PATH, 'utf8'));
    const project = createHostProject(host, model, {
      scenarios: [task('plain'), task('configured', { task: { fixture: 'eval/other' } })],
      files: { 'eval/other/.opencode/opencode.json': {} },
    });
    writeFiles(project.home, { 'all.json': { anthropic, acme: { ...anthropic, id: 'acme', env: ['ACME_KEY'] } } });

    const run = await evaluate(project, ['--keep'], { env: { OPENCODE_MODELS_PATH: join(project.home, 'all.json') } });
    const listGiven = (name) =>
      Object.keys(JSON.parse(readFileSync(join(run.trial(name).sandbox, 'models.json'), 'utf8')));
    expect([listGiven('plain'), listGiven('configured')]).toEqual([['anthropic'], ['anthropic', 'acme']]);
    expect(run.trial('plain').cost).toBeCloseTo(2 * REPLY_COST, 8);
  },
);
