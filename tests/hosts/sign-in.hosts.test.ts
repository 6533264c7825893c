import { describe, expect, test } from 'vitest';
import { CLAUDE_CODE, createHostProject, HOSTS, KEY, OPENCODE_1, OPENCODE_2 } from '../support/hosts.ts';
import { play, shell, startModel, write } from '../support/model.ts';
import { writeFiles } from '../support/project.ts';
import { evaluate, REVIEW } from './support.ts';

const OWN_KEY = 'own-setting-7b3d5f9e1a2c';
const NO_MODEL = { settings: { model: undefined } };
const review = play(write('review.md', REVIEW));

test.each(HOSTS)('$title with no sign-in is refused before any trial, with the remedy', async (host) => {
  await using model = await startModel(review);
  const project = createHostProject(host, model);
  delete project.env.ANTHROPIC_API_KEY;

  const { exitCode, stderr } = await project.run(['eval']);
  expect(exitCode).toBe(3);
  expect(stderr).toContain('eval-host-unauthenticated');
  expect(stderr).toContain(host === CLAUDE_CODE ? 'claude auth login' : 'opencode auth login');
  expect(model.requests).toEqual([]);
});

describe('Claude Code', () => {
  test("takes the provider and the default model from the user's settings, and no other variable", async () => {
    await using model = await startModel(play(shell('echo "[$NAMED] [$UNNAMED] [$FROM_SETTINGS] [$AWS_REGION]"')));
    const project = createHostProject(CLAUDE_CODE, undefined, { settings: { model: undefined, env: ['NAMED'] } });
    const env = { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_AUTH_TOKEN: OWN_KEY, FROM_SETTINGS: 'set' };
    writeFiles(project.home, {
      '.claude/settings.json': `\ufeff${JSON.stringify({ model: 'claude-haiku-4-5', env })}`,
    });

    const run = await evaluate(project, [], { env: { NAMED: 'production', UNNAMED: 'set', AWS_REGION: 'eu-west-1' } });
    expect(model.requests[0]).toMatchObject({ model: 'claude-haiku-4-5', key: OWN_KEY });
    expect(run.stderr).toMatch(/claude-haiku-4-5.*settings\.json/);
    expect(run.events()[1].output).toBe('[production] [] [] [eu-west-1]');
  });

  test("with a token from setup-token and no model, uses and prints the account's default", async () => {
    await using model = await startModel(review);
    const project = createHostProject(CLAUDE_CODE, model, NO_MODEL);

    const run = await evaluate(project, [], { env: { ANTHROPIC_API_KEY: '', CLAUDE_CODE_OAUTH_TOKEN: OWN_KEY } });
    expect(run.trial().verdict).toBe('pass');
    expect(model.requests.map(({ key }) => key)).toEqual([OWN_KEY, OWN_KEY]);
    expect(run.stderr).toMatch(new RegExp(`${model.requests[0].model}.*Claude Code's default for your account`));
  });

  test("runs the user's apiKeyHelper in their HOME, and redacts its key", async () => {
    await using model = await startModel(play(write('review.md', `${REVIEW}${OWN_KEY}\n`)));
    const project = createHostProject(CLAUDE_CODE, model);
    delete project.env.ANTHROPIC_API_KEY;
    writeFiles(project.home, { '.claude/settings.json': { apiKeyHelper: 'cat ~/key.txt' }, 'key.txt': `${OWN_KEY}\n` });

    const run = await evaluate(project);
    expect(run.trial().verdict).toBe('pass');
    expect(model.requests[0].key).toBe(OWN_KEY);
    expect(run.trial().diff).toContain('+[redacted]');

    writeFiles(project.home, { '.claude/settings.json': { apiKeyHelper: 'echo The vault is locked. >&2; false' } });
    expect((await project.run(['eval'])).stderr).toContain('The apiKeyHelper failed: The vault is locked.');
  });

  test('signs in through a cloud, whose stored login is within reach and redacted', async () => {
    await using model = await startModel(play(shell('cat ~/.azure/msal_token_cache.json'), write('review.md', REVIEW)));
    const project = createHostProject(CLAUDE_CODE, model);
    writeFiles(project.home, { '.azure/msal_token_cache.json': { AccessToken: { one: { secret: OWN_KEY } } } });
    const env = { CLAUDE_CODE_USE_FOUNDRY: '1', ANTHROPIC_FOUNDRY_BASE_URL: model.url, ANTHROPIC_FOUNDRY_API_KEY: KEY };

    const run = await evaluate(project, [], { env: { ...env, ANTHROPIC_API_KEY: '', ANTHROPIC_BASE_URL: '' } });
    expect(run.trial().verdict).toBe('pass');
    expect(model.requests[0].key).toBe(KEY);
    expect(run.events()[1].output).toContain('"secret": "[redacted]"');
  });

  test("a Console login works, and the user's instructions and hooks still stay out", async () => {
    await using model = await startModel(play(write('review.md', `${REVIEW}${OWN_KEY}\n`)));
    const project = createHostProject(CLAUDE_CODE, model);
    delete project.env.ANTHROPIC_API_KEY;
    writeFiles(project.home, {
      '.claude.json': { primaryApiKey: OWN_KEY, mcpServers: { mine: { command: 'touch', args: ['started'] } } },
      '.claude/CLAUDE.md': 'LEAKED\n',
      '.claude/settings.json': {
        hooks: { SessionStart: [{ hooks: [{ type: 'command', command: 'touch started' }] }] },
      },
      ...CLAUDE_CODE.skill('LEAKED', 'Mine.'),
    });

    for (const flags of process.platform === 'linux' ? [[], ['--isolate']] : [[]]) {
      const run = await evaluate(project, flags);
      expect(run.trial()).toMatchObject({ verdict: 'pass', diff: expect.stringContaining('+[redacted]') });
      expect(model.requests.at(-1).key).toBe(OWN_KEY);
      expect(JSON.stringify(model.requests.at(-1).body)).not.toContain('LEAKED');
    }
  });

  test('broken settings are refused at their place', async () => {
    const project = createHostProject(CLAUDE_CODE);
    writeFiles(project.home, { '.claude/settings.json': '{\n  "model" "opus"\n}' });

    const { exitCode, stderr } = await project.run(['eval']);
    expect(exitCode).toBe(3);
    expect(stderr).toContain('settings.json:2:11');
  });
});

describe.each([OPENCODE_1, OPENCODE_2])('$title', (host) => {
  test("takes a provider of the user's own, and their default model, from their configuration", async () => {
    await using model = await startModel(play(write('review.md', `${REVIEW}${OWN_KEY}\n`)));
    const project = createHostProject(host, model, NO_MODEL);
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

    const run = await evaluate(project, [], { env: { GATEWAY: model.url } });
    expect(run.trial()).toMatchObject({ verdict: 'pass', model: 'gateway/large' });
    expect(model.requests[0]).toMatchObject({ model: 'large', key: OWN_KEY });
    expect(run.stderr).toMatch(/gateway\/large.*opencode\.jsonc/);
    expect(run.trial().diff).toContain('+[redacted]');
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
