import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ALL_MODELS, CLAUDE_CODE, createHostProject, OPENCODE_1, OPENCODE_2 } from '../support/hosts.ts';
import { play, shell, startModel, write } from '../support/model.ts';
import { createFolder, createShellProject, writeFiles } from '../support/project.ts';
import { evaluate, REVIEW } from './support.ts';

const OWN_KEY = 'own-setting-7b3d5f9e1a2c';
const listCalls = (run) => run.events().filter(({ type }) => type === 'tool');

describe('Claude Code', () => {
  test("may write tools' settings in the sandbox, but not against the project's rules or hooks", async () => {
    const permitted = ['.npmrc', '.vscode/settings.json', '.pre-commit-config.yaml', '.claude/agents/new.md'];
    const refused = [
      '.vscode/denied.json',
      '.vscode/asked.json',
      'guarded.txt',
      '../.npmrc',
      '.claude/settings.local.json',
    ];
    const commands = ['mkdir .husky && git status', 'touch guarded.txt', 'touch ../.npmrc'];
    await using model = await startModel(
      play(
        shell('mkdir -p .husky/_'),
        ...[...permitted, '.husky/pre-commit', ...refused].map((path) => write(path, 'x\n')),
        ...commands.map(shell),
      ),
    );
    const ask = JSON.stringify({ hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'ask' } });
    const settings = {
      permissions: { deny: ['Edit(./.vscode/denied.json)'], ask: ['Edit(./.vscode/asked.json)', 'Bash(git status)'] },
      hooks: { PreToolUse: [{ hooks: [{ type: 'command', command: `if grep -q guarded; then echo '${ask}'; fi` }] }] },
    };
    const project = createHostProject(CLAUDE_CODE, model, {
      harness: ['.claude/**'],
      files: { '.claude/settings.json': settings },
    });

    const run = await evaluate(project, process.platform === 'linux' ? ['--isolate'] : []);
    expect(listCalls(run).map(({ status }) => status === 'ok')).toEqual([
      ...Array(6).fill(true),
      ...Array(8).fill(false),
    ]);
    expect(run.trial().changes.map(({ path }) => path)).toEqual([...permitted, '.husky/pre-commit'].sort());
  });

  test('may write several of them in one command, unless that names a place outside', async () => {
    const outside = createFolder('outside');
    const commands = [`echo a > .npmrc && echo b > ${outside}/.npmrc`, 'echo a > .npmrc && echo b > ../.npmrc'];
    await using model = await startModel(play(...[...commands, 'echo a > .npmrc && git add -A'].map(shell)));

    const run = await evaluate(createHostProject(CLAUDE_CODE, model), ['--no-isolate']);
    expect(listCalls(run).map(({ status }) => status)).toEqual(['denied', 'denied', 'ok']);
  });

  test("runs with the user's effort level for the model behind an alias, and records it", async () => {
    await using model = await startModel();
    const project = createHostProject(CLAUDE_CODE, model, { settings: { model: 'sonnet' } });
    const observe = async (env) => {
      const { json } = await evaluate(project, [], { env });
      return [json.meta.effort, model.requests.at(-1).body.output_config.effort];
    };
    const modelSettings = { 'claude-sonnet-5-6': { effortLevel: 'xhigh' }, 'claude-opus-5-5': { effortLevel: 'high' } };
    writeFiles(project.home, { '.claude/settings.json': { modelSettings } });

    expect(await observe({})).toEqual(['xhigh', 'xhigh']);
    expect(await observe({ CLAUDE_CODE_EFFORT_LEVEL: 'low' })).toEqual(['low', 'low']);
  });

  test("a Console login brings none of the user's shell files", async () => {
    await using model = await startModel(play(shell('echo "[$FROM_RC]"; alias; ls -A ~')));
    const project = createHostProject(CLAUDE_CODE, model);
    delete project.env.ANTHROPIC_API_KEY;
    writeFiles(project.home, {
      '.claude.json': { primaryApiKey: OWN_KEY },
      '.claude/history.jsonl': '',
      '.bashrc': 'export FROM_RC=set; alias mine=ls',
    });

    const run = await evaluate(project);
    expect(model.requests[0].key).toBe(OWN_KEY);
    expect(listCalls(run)[0].output).toMatch(/^\[]\n/);
    expect(listCalls(run)[0].output).not.toMatch(/mine|bashrc/);
    expect(readdirSync(join(project.home, '.claude'))).toContain('history.jsonl');
  });

  test('signs in to the Claude Platform on AWS', async () => {
    await using model = await startModel(play(write('review.md', REVIEW)));
    const project = createHostProject(CLAUDE_CODE, model);
    const env = {
      ANTHROPIC_API_KEY: '',
      ANTHROPIC_BASE_URL: '',
      CLAUDE_CODE_USE_ANTHROPIC_AWS: '1',
      ANTHROPIC_AWS_BASE_URL: model.url,
      ANTHROPIC_AWS_API_KEY: OWN_KEY,
      ANTHROPIC_AWS_WORKSPACE_ID: 'workspace',
      AWS_REGION: 'eu-west-1',
      AWS_EC2_METADATA_DISABLED: 'true',
    };

    expect((await evaluate(project, [], { env })).trial().verdict).toBe('pass');
    expect(model.requests[0].key).toBe(OWN_KEY);
  });
});

describe.each([OPENCODE_1, OPENCODE_2])('$title', (host) => {
  test("may use /tmp but not the project, and runs with the user's variant", async () => {
    const scratch = mkdtempSync('/tmp/notes-');
    onTestFinished(() => rmSync(scratch, { recursive: true }));
    await using model = await startModel();
    const name = 'anthropic/claude-sonnet-4-6';
    const project = createHostProject(host, model, { settings: { model: name } });
    writeFiles(project.home, { '.local/state/opencode/model.json': { variant: { [name]: 'low' } } });
    model.reply = play(
      write(join(scratch, 'written'), 'x'),
      shell(`cp invoice.js ${scratch}/copied`),
      write(join(project.root, 'stray'), 'x'),
      write('.npmrc', 'x'),
      shell('mkdir -p a/b && cd a/b && cd ../.. && cd a && cd .. && touch back'),
    );

    const run = await evaluate(project, ['--no-isolate'], { env: ALL_MODELS });
    expect(readdirSync(scratch).sort()).toEqual(['copied', 'written']);
    expect(existsSync(join(project.root, 'stray'))).toBe(false);
    expect(run.trial().changes).toMatchObject([{ path: '.npmrc' }, { path: 'back' }]);
    expect([run.json.meta.effort, model.requests[0].body.output_config?.effort]).toEqual(['low', 'low']);
  });
});

test('GITHUB_TOKEN signs OpenCode in to Copilot', async () => {
  const project = createHostProject(OPENCODE_1);
  await using model = await startModel();
  const env = { ...OPENCODE_1.env(model), ...ALL_MODELS, GITHUB_TOKEN: OWN_KEY };

  // It can suggest only the models of a provider that it is signed in to.
  const copilot = await project.run(['eval', '--model', 'github-copilot/claude-sonet-5'], { env });
  expect(copilot.stderr).toContain('Did you mean "github-copilot/claude-sonnet-5"?');
});

test('of two models the last is used, with a warning', async () => {
  const { json, stderr } = await createShellProject().json(['eval', '--model', 'a', '--model', 'b']);
  expect(json.meta.model).toBe('b');
  expect(stderr).toMatch(/warning \[repeated-model].*"b" replaces "a".*\n.*--arm model=a --arm model=b/);
});
