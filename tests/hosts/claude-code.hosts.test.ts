import { describe, expect, test } from 'vitest';
import { CLAUDE_CODE, createHostProject, KEY } from '../support/hosts.ts';
import { CUT_OFF, cached, play, read, refuse, say, shell, startModel, write } from '../support/model.ts';
import { writeFiles } from '../support/project.ts';
import { byTask, createWitness, evaluate, inSample, REVIEW, task, webTools } from './support.ts';

const OWN_KEY = 'own-setting-7b3d5f9e1a2c';
const NO_MODEL = { settings: { model: undefined } };
const review = play(write('review.md', REVIEW));

test('the answer is whole when it comes in two parts, and a token limit that the user wrote counts cache reads', async () => {
  await using model = await startModel(
    byTask({
      parts: ({ body }) => (JSON.stringify(body.messages).includes(CUT_OFF.text) ? say(' the quantity.') : CUT_OFF),
      long: play(cached(read('invoice.js')), cached(read('invoice.js')), write('review.md', REVIEW)),
    }),
  );
  const scenarios = [
    task('parts', { checks: [{ type: 'answer-contains', pattern: 'defect is the quantity' }] }),
    task('long'),
  ];
  const run = await evaluate(
    createHostProject(CLAUDE_CODE, model, { scenarios, settings: { budget: { maxTokens: 50_000 } } }),
  );
  expect([run.trial('parts').verdict, run.trial('long').verdict]).toEqual(['pass', 'budget-exceeded']);
  expect(run.stderr).toMatch(/of which [\d,]+ were cache reads/);
});

test('a wait that the provider asks for is not spent inside the trial', async () => {
  await using model = await startModel(refuse(429, 'rate_limit_error', 'Slow down.', { 'retry-after': '50' }));

  const run = await evaluate(createHostProject(CLAUDE_CODE, model), ['--max-sessions', '1']);
  expect(run.trial()).toMatchObject({ verdict: 'infra-error', fault: 'rate-limit' });
  expect(model.requests).toHaveLength(1);
});

test('an agent that may not write fails, and is told why', async () => {
  const files = {
    ...CLAUDE_CODE.agent('reviewer', 'You review.', 'tools: Read, Bash'),
    ...CLAUDE_CODE.skill('checklist', 'Check.'),
    ...inSample('pass-good', { 'review.md': REVIEW }),
  };

  const run = await evaluate(createHostProject(CLAUDE_CODE, undefined, { files }), ['--model', 'scripted']);
  expect(run.trial().verdict).toBe('fail');
  expect(run.trial().warnings.map(({ message }) => message)).toEqual([
    'The skill .claude/skills/checklist/SKILL.md was not loaded. The agent "reviewer" has no Skill tool: add Skill to its tools.',
    'The scripted model could not write review.md: the agent has no write tool.',
  ]);
});

test("a trial is not graded when the agent's prompt does not reach the model", async () => {
  const setup = ['sed', '-i.old', 's/Never edit/Do edit/', '.claude/agents/reviewer.md'];
  const project = createHostProject(CLAUDE_CODE, undefined, {
    scenarios: [task('review', { task: { setup } })],
    files: inSample('pass-good', { 'review.md': REVIEW }),
  });

  const run = await evaluate(project, ['--model', 'scripted']);
  expect(run.trial()).toMatchObject({
    verdict: 'infra-error',
    fault: 'harness-not-loaded',
    error: 'The prompt of the agent "reviewer" was not in the host\'s request to the model.',
  });
  expect(run.exitCode).toBe(3);
});

test('instructions that the host does not read get a warning', async () => {
  const project = createHostProject(CLAUDE_CODE, undefined, {
    scenarios: [task('review', { task: { setup: ['sh', '-c', 'echo Other. > CLAUDE.md'] } })],
    harness: ['AGENTS.md', '.claude/**'],
    files: { 'AGENTS.md': 'Amounts are in cents.\n', ...inSample('pass-good', { 'review.md': REVIEW }) },
  });

  const run = await evaluate(project, ['--model', 'scripted']);
  expect(run.trial().warnings).toEqual([
    { code: 'instructions-not-loaded', message: "AGENTS.md was not in the host's request to the model." },
  ]);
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

describe('Claude Code', () => {
  const host = CLAUDE_CODE;
  const configure = (witness, more) => {
    const [command, ...args] = witness.serve('mcp');
    const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: witness.touch('hook') }] }] };
    return { '.mcp.json': { mcpServers: { local: { command, args } } }, '.claude/settings.json': { hooks, ...more } };
  };

  test("the harness's imports and rules reach the model", async () => {
    await using model = await startModel();
    const files = {
      'CLAUDE.md': '@docs/style.md\n',
      'docs/style.md': 'An imported style.\n',
      '.claude/rules/money.md': 'A rule about money.\n',
    };

    await evaluate(createHostProject(host, model, { files }));
    expect(model.requests[0].text).toContain('An imported style.');
    expect(model.requests[0].text).toContain('A rule about money.');
  });

  test("a fixture's settings start nothing, allow no web tool and do not move the provider", async () => {
    const witness = createWitness();
    await using other = await startModel();
    await using model = await startModel(play(write('review.md', REVIEW)));
    const own = configure(witness, {
      permissions: { allow: ['WebFetch', 'WebSearch'], defaultMode: 'plan' },
      enableAllProjectMcpServers: true,
      apiKeyHelper: witness.touch('helper'),
      env: { ANTHROPIC_BASE_URL: other.url },
    });
    const files = {
      ...Object.fromEntries(Object.entries(own).map(([path, value]) => [`eval/fixture/${path}`, value])),
      ...host.agent('reviewer', 'You review.', 'tools: Write, WebFetch, WebSearch'),
    };

    const run = await evaluate(createHostProject(host, model, { files }), ['--no-isolate']);
    expect(run.trial().verdict).toBe('pass');
    expect(witness.list()).toEqual([]);
    expect(webTools(model)).toEqual([]);
    expect(other.requests).toEqual([]);
  });

  test('a slash command that loads a skill counts as its use, and one of the host is not graded', async () => {
    await using model = await startModel();
    const checks = [{ type: 'diff-allowlist', allow: [] }];
    const project = createHostProject(host, model, {
      scenarios: [
        task('a-skill', { task: { prompt: '/checklist' }, checks: [{ type: 'skill-used', skill: 'checklist' }] }),
        task('built-in', { task: { prompt: '/clear' }, checks }),
      ],
      files: host.skill('checklist', 'The body of the checklist.'),
    });

    const run = await evaluate(project, ['-j', '1']);
    expect(run.trial('a-skill').verdict).toBe('pass');
    expect(model.requests[0].text).toContain('The body of the checklist.');
    expect(run.trial('built-in')).toMatchObject({ verdict: 'infra-error', fault: 'harness-not-loaded' });
  });
});
