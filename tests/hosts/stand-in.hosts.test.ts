import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CLAUDE_CODE, createHostProject, KEY, OPENCODE_1, OPENCODE_2 } from '../support/hosts.ts';
import { createFolder, createProject, REPOSITORY, writeFiles } from '../support/project.ts';
import { waitFor } from '../support/runs.ts';
import { evaluate, storeLogin, task } from './support.ts';

// The real hosts cannot be made to misbehave on demand, so a script takes the host's place here.

const VERSIONS = new Map([
  [CLAUDE_CODE, '2.1.358 (Claude Code)'],
  [OPENCODE_1, '1.18.29'],
  [OPENCODE_2, 'opencode v2.0.3'],
]);

function createStandIn(host, { version = VERSIONS.get(host), session = '', events = [], checks } = {}) {
  const bin = createFolder('bin');
  writeFiles(bin, {
    'events.jsonl': events.map((event) => `${JSON.stringify(event)}\n`).join(''),
    [host === CLAUDE_CODE ? 'claude' : 'opencode']: `#!/bin/sh
case "$1" in
  --version) echo '${version}' ;;
  --help) ;;
  auth) echo '{"loggedIn":true}' ;;
  models) echo ${host.model} ;;
  *) cat '${bin}/events.jsonl'; ${session} ;;
esac
`,
  });
  const scenarios = [task('review', { checks: checks ?? [{ type: 'diff-allowlist', allow: ['review.md'] }] })];
  const project = createHostProject(host, undefined, { scenarios });
  Object.assign(project.env, { PATH: `${bin}:${dirname(process.execPath)}:/usr/bin:/bin`, ANTHROPIC_API_KEY: KEY });
  return project;
}

const reply = (content) => ({
  type: 'assistant',
  message: { id: 'm', model: 'claude', content, usage: { input_tokens: 5, output_tokens: 1 } },
});
const done = { type: 'result', subtype: 'success', is_error: false, result: 'Done.' };
const step = (reason) => ({
  type: 'step_finish',
  part: { type: 'step-finish', reason, tokens: { input: 5, output: 1 } },
});

describe('exit status 0 is not a pass', () => {
  const rejected = { name: 'APIError', data: { message: 'Key rejected', statusCode: 401 } };
  test.each([
    [
      'Claude Code with an empty stream',
      CLAUDE_CODE,
      [],
      'startup',
      'Claude Code exited with status 0 before its first request.',
    ],
    [
      'Claude Code with no result',
      CLAUDE_CODE,
      [reply([])],
      'host',
      'Claude Code exited with status 0 without finishing.',
    ],
    [
      'Claude Code after an error',
      CLAUDE_CODE,
      [reply([]), { ...done, is_error: true, result: 'It broke.' }],
      'host',
      'It broke.',
    ],
    [
      'OpenCode with an empty stream',
      OPENCODE_1,
      [],
      'startup',
      'OpenCode exited with status 0 before its first request.',
    ],
    ['OpenCode halfway', OPENCODE_1, [step('tool-calls')], 'host', 'OpenCode exited with status 0 without finishing.'],
    [
      'OpenCode 1 after an error',
      OPENCODE_1,
      [step('stop'), { type: 'error', error: rejected }],
      'auth',
      'Key rejected (HTTP 401)',
    ],
    [
      'OpenCode 2 after an error',
      OPENCODE_2,
      [step('stop'), { type: 'error', error: { type: 'unknown', message: 'It broke.' } }],
      'host',
      'It broke.',
    ],
  ])('%s', async (_, host, events, fault, error) => {
    const run = await evaluate(createStandIn(host, { events }));
    expect(run.trial()).toMatchObject({ verdict: 'infra-error', fault, error });
  });
});

test("a host that cannot start stops the run with the host's words", async () => {
  const project = createStandIn(OPENCODE_1, { session: 'echo "No such library" >&2; exit 127' });

  const run = await evaluate(project, ['--trials', '3', '-j', '1']);
  expect(run.trial().error).toBe('OpenCode exited with status 127 before its first request: No such library');
  expect(run.json.scenarios.review.trials.filter(({ fault }) => fault === 'startup')).toHaveLength(1);
  expect(run.exitCode).toBe(3);
});

test.runIf(process.platform === 'linux')('a token that a confined host refreshes is kept and redacted', async () => {
  const refreshed = JSON.stringify({ claudeAiOauth: { accessToken: 'refreshed-0a1b2c3d', expiresAt: 9e12 } });
  const session = `echo '${refreshed}' | tee review.md > ~/new; mv ~/new ~/.claude/.credentials.json`;
  const project = createStandIn(CLAUDE_CODE, { events: [reply([]), done], session });
  await storeLogin(CLAUDE_CODE, project);

  const run = await evaluate(project, ['--isolate']);
  expect(run.trial().diff).toContain('"accessToken":"[redacted]"');
  expect(readFileSync(join(project.home, '.claude/.credentials.json'), 'utf8')).toBe(`${refreshed}\n`);
});

test.runIf(process.platform === 'linux')(
  'confined sessions share a lock and each refresh, with the user too',
  async () => {
    const token = (name, expiresAt) =>
      JSON.stringify({ claudeAiOauth: { accessToken: `${name}-0a1b2c3d`, expiresAt } });
    // As in Claude Code, whoever gets the lock refreshes.
    const session = `test -e invoice.js || exit; cd "$CLAUDE_SECURESTORAGE_CONFIG_DIR"
    if mkdir .oauth_refresh.lock; then echo '${token('ours', 8e12)}' > new; mv new .credentials.json; touch "$OLDPWD/review.md"; fi
    until grep -q theirs .credentials.json; do sleep 0.05; done`;
    const project = createStandIn(CLAUDE_CODE, { events: [reply([]), done], session });
    await storeLogin(CLAUDE_CODE, project);
    const file = '.claude/.credentials.json';

    const running = evaluate(project, ['--trials', '2']);
    await waitFor(() => readFileSync(join(project.home, file), 'utf8').includes('ours'));
    writeFiles(project.home, { [file]: token('theirs', 9e12) });
    const { trials } = (await running).json.scenarios.review;
    expect(trials.map(({ verdict, changes }) => `${verdict} ${changes.length}`).sort()).toEqual(['pass 0', 'pass 1']);
    expect(readdirSync(join(project.home, '.claude'))).toEqual(['.credentials.json']);
    expect(readFileSync(join(project.home, file), 'utf8')).toBe(token('theirs', 9e12));
  },
);

test("without OpenCode's database the stream is used, and a subagent leaves it incomplete", async () => {
  const state = { status: 'completed', input: { subagent_type: 'helper' }, output: 'Helped.' };
  const events = [{ type: 'tool_use', part: { type: 'tool', tool: 'task', state } }, step('stop')];
  const checks = [
    { type: 'tool-used', tool: 'subagent' },
    { type: 'tool-used', tool: 'shell', negate: true },
  ];

  const run = await evaluate(createStandIn(OPENCODE_1, { events, checks }));
  expect(run.trial()).toMatchObject({ tokens: 6, warnings: [{ code: 'subagents-unseen' }] });
  expect(run.trial().checks.map(({ verdict }) => verdict)).toEqual(['pass', 'error']);
});

test('of 10,000 events, one a 20 MB line, every call is kept and the cut is marked', async () => {
  const events = Array.from({ length: 10_000 }, (_, at) => [
    reply([{ type: 'tool_use', id: `call-${at}`, name: 'Read', input: { file_path: `${at}.js` } }]),
    {
      type: 'user',
      message: {
        content: [{ type: 'tool_result', tool_use_id: `call-${at}`, content: 'word '.repeat(at === 7 ? 4e6 : 1) }],
      },
    },
  ]).flat();
  const checks = [{ type: 'tool-used', tool: 'shell', negate: true }];

  const run = await evaluate(createStandIn(CLAUDE_CODE, { events: [...events, done], checks }));
  const stored = run.events();
  expect(run.trial().verdict).toBe('pass');
  expect(stored).toHaveLength(10_001);
  expect(stored[8].output).toMatch(/ word$/);
  expect(stored[8].output.length + stored[8].cut).toBe(20e6);
});

test.each([
  [OPENCODE_1, '1.18.28', 'OpenCode 1.18.28 is not supported. Trialbook needs 1.18.29 or later, and 2.x.'],
  [OPENCODE_2, 'opencode v3.0.0', 'OpenCode 3.0.0 is not supported.'],
  [CLAUDE_CODE, '1.0.128 (Claude Code)', 'Claude Code 1.0.128 is not supported. Trialbook needs 2.x.'],
  [CLAUDE_CODE, 'local', 'Claude Code gave no version (local).'],
])('an unsupported version is refused: %#', async (host, version, message) => {
  const { exitCode, stderr } = await createStandIn(host, { version }).run(['eval']);
  expect(exitCode).toBe(3);
  expect(stderr).toContain('eval-host-unsupported-version');
  expect(stderr).toContain(message);
  expect(stderr).toContain('npm install --global');
});

test('a host that is not installed is refused with the command that installs it', async () => {
  const project = createHostProject(CLAUDE_CODE);

  const { exitCode, stderr } = await project.run(['eval'], {
    env: { PATH: `${OPENCODE_1.env().PATH.split(':')[0]}:/usr/bin:/bin` },
  });
  expect(exitCode).toBe(3);
  expect(stderr).toContain('eval-host-unavailable');
  expect(stderr).toContain('npm install --global @anthropic-ai/claude-code@2');
});

test('listInstalledHosts gives the supported hosts on PATH', async () => {
  const script = `const { listInstalledHosts } = await import(process.argv[1]); console.log(JSON.stringify(await listInstalledHosts()));`;
  const [old] = createStandIn(CLAUDE_CODE, { version: '1.0.0' }).env.PATH.split(':');

  const { stdout } = await createProject().exec(
    process.execPath,
    ['--input-type=module', '--eval', script, `${REPOSITORY}/runner/hosts/find-installed.ts`],
    { env: { PATH: `${old}:${OPENCODE_2.env().PATH}` } },
  );
  expect(JSON.parse(stdout)).toEqual([{ name: 'opencode', version: '2.2.5' }]);
});

test("a Claude Code that would drop the agent's prompt is refused before any trial", async () => {
  const project = createStandIn(CLAUDE_CODE, { version: '2.1.8 (Claude Code)', events: [reply([]), done] });
  const { exitCode, stderr } = await project.run(['eval']);
  expect([exitCode, stderr]).toEqual([3, expect.stringContaining('task.agent, which needs 2.1.9 or later')]);
});
