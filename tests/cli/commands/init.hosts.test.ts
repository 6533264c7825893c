import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createAtlante, listFindings, REVIEWER } from '../../project/support.ts';
import { CLAUDE_CODE, HOSTS, OPENCODE_2, QUICK_HOSTS } from '../../support/hosts.ts';
import { say, startModel } from '../../support/model.ts';
import { createProject, createShellProject, REPOSITORY, scenario } from '../../support/project.ts';

const SCENARIO = 'eval/scenarios/first-fix.eval.json';
const init = (project, host = CLAUDE_CODE, ...args) =>
  project.run(['init', ...args], { env: host.env(), stdin: 'ignore' });

describe.each(HOSTS)('$title', (host) => {
  test('someone with only hand-written instructions runs init, the scripted model, and then a model', async () => {
    const project = createProject({
      [host.instructions]: 'MARK-INSTRUCTIONS\n',
      ...host.skill('mark-skill', 'Steps.'),
    });
    const started = await init(project, host);
    expect([started.exitCode, started.stderr]).toEqual([0, '']);
    expect(started.stdout).toContain(
      `found ${[`${host.folder}/skills/mark-skill/SKILL.md`, host.instructions].sort().join(' and ')}`,
    );

    if (QUICK_HOSTS.includes(host)) {
      const scripted = await project.json(['eval', '--model', 'scripted', '--trials', '1'], { env: host.env() });
      expect(scripted.json.scenarios['first-fix'].trials).toMatchObject([{ verdict: 'pass' }]);
      expect(scripted.exitCode).toBe(0);
    }

    await using model = await startModel(say('I changed nothing.'));
    const idle = await project.json(['eval', '--model', host.model, '--trials', '1'], { env: host.env(model) });
    expect(idle.json.scenarios['first-fix'].trials).toMatchObject([{ verdict: 'fail' }]);
    expect(idle.json.meta.host).toBe(host.name);
    expect(model.requests[0].text).toContain('MARK-INSTRUCTIONS');
    expect(model.requests[0].text).toContain(host.announce('mark-skill'));
  });
});

test('the example passes verify, fails code that exits early, and its runs stay out of git', async () => {
  const project = createProject();
  await project.git('init');
  await init(project);
  const { exitCode, stdout } = await project.run(['verify']);
  expect([exitCode, stdout.match(/(pass|fail)-[\w-]+|echo of the prompt/g).length]).toEqual([0, 5]);
  expect(project.read('eval/scenarios/first-fix.samples/fail-exits-early/cart.mjs')).toContain('process.exit(0)');
  expect((await project.git('check-ignore', '.trialbook/content/runs/x')).exitCode).toBe(0);
});

test('a second init keeps everything, edits included', async () => {
  const project = createProject();
  await init(project);
  const edits = {
    'trialbook.jsonc': `// Mine\n${project.read('trialbook.jsonc')}`,
    'eval/fixtures/first-fix/cart.mjs': 'mine',
  };
  project.write(edits);
  const { exitCode, stdout } = await init(project);
  expect([exitCode, stdout.match(/^(kept|created) .*/gm)]).toEqual([0, ['kept trialbook.jsonc', `kept ${SCENARIO}`]]);
  expect(Object.keys(edits).map(project.read)).toEqual(Object.values(edits));
});

test.each([
  [{ eval: 'A script.' }, 'evals/scenarios/first-fix.eval.json'],
  [{ 'eval/fixtures/first-fix/cart.mjs': 'Mine.' }, 'eval/scenarios/first-fix-2.eval.json'],
])('the example moves out of the way (%#)', async (files, path) => {
  const project = createProject(files);
  expect((await init(project)).stdout).toContain(`created ${path}`);
  expect(Object.keys(files).map(project.read)).toEqual(Object.values(files));
  expect(await listFindings(project)).toEqual([]);
});

test("in an Atlante project it keeps the host and glob, runs the agent, and stays out of another scenario's fixture", async () => {
  const project = createAtlante(
    {
      hosts: ['claude-code'],
      agents: { reviewer: REVIEWER },
      eval: { host: 'claude-code', scenarios: 'suite/*.json' },
    },
    { 'suite/a.json': scenario({ task: { fixture: 'eval/fixtures' } }), 'eval/fixtures/invoice.js': '' },
  );
  const { stdout } = await init(project);
  expect(stdout).toMatch(/trialbook build .*\n {2}trialbook eval --scenario first-fix --model scripted/);
  expect(JSON.parse(project.read('suite/first-fix.eval.json')).task.agent).toBe('reviewer');
  expect(readdirSync(join(project.root, 'eval/fixtures'))).toEqual(['invoice.js']);
  expect(await listFindings(project)).toEqual([]);
});

test('it says when a kept configuration does not select the example', async () => {
  const project = createShellProject({ settings: { scenarios: 'eval/review.eval.json' } });
  expect((await init(project)).stderr).toMatch(/^warning \[example-not-selected\]/);
});

test('with no host installed it goes by the files, and says what to install', async () => {
  const project = createProject({ 'new one/CLAUDE.md': '' });
  const { exitCode, stderr } = await project.run(['init', 'new one'], { env: { PATH: project.temp } });
  expect([exitCode, stderr]).toEqual([0, expect.stringContaining('npm install --global @anthropic-ai/claude-code')]);
  expect(project.read('new one/trialbook.jsonc')).toContain('"host": "claude-code"');
});

test('it warns that OpenCode 2 does not read CLAUDE.md', async () => {
  expect((await init(createProject({ 'CLAUDE.md': '' }), OPENCODE_2)).stderr).toMatch(
    /^warning \[instructions-not-read\]/,
  );
});

test('a misspelt host writes nothing', async () => {
  const project = createProject();
  const { exitCode, stderr } = await init(project, CLAUDE_CODE, '--host', 'claude-cod');
  expect([exitCode, stderr, readdirSync(project.root)]).toEqual([1, expect.stringContaining('"claude-code"?'), []]);
});

test('each $schema leads to the installed JSON Schema', async () => {
  const project = createProject();
  mkdirSync(join(project.root, 'node_modules'));
  symlinkSync(REPOSITORY, join(project.root, 'node_modules/trialbook'));
  await init(project);
  expect(project.read('trialbook.jsonc')).toContain(
    '"$schema": "./node_modules/trialbook/public/schema/trialbook.json"',
  );
  expect(existsSync(join(project.root, 'eval/scenarios', JSON.parse(project.read(SCENARIO)).$schema))).toBe(true);
});
