import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createAtlante, findDiagnostics, listFindings, REVIEWER } from '../../project/support.ts';
import { createShellProject, scenario } from '../../support/project.ts';

const EVAL = { host: 'opencode', scenarios: 'eval/*.eval.json' };
const create = (changes, files = {}, document = {}) =>
  createAtlante(
    { agents: { reviewer: REVIEWER }, eval: EVAL, ...document },
    { 'eval/review.eval.json': scenario(changes), 'eval/fixture/src/invoice.js': '', ...files },
  );

test('needs no build, writes nothing and names what it read', async () => {
  const project = create({ task: { agent: 'reviewer' } });
  const { exitCode, stdout, stderr } = await project.run(['validate', project.root], { cwd: project.home });
  expect([exitCode, stdout, stderr]).toEqual([0, `validated ${project.root}/atlante.jsonc`, '']);
  expect(readdirSync(project.root).sort()).toEqual(['atlante.jsonc', 'eval']);
});

test('reports the mistakes of configuration, harness and scenarios at once', async () => {
  const project = create(
    { task: { fixture: 'eval/fixtur' }, checks: [{ type: 'file-exist', path: 'a' }] },
    { 'trialbook.jsonc': '{\n  "contnet": "runs"\n}' },
    { values: { project: 'x' }, agents: { reviewer: { ...REVIEWER, mission: '{{values.projet}}' } } },
  );
  const { exitCode, stdout, stderr } = await project.run(['validate']);
  expect([exitCode, stdout]).toEqual([1, '']);
  expect(stderr).toBe(`error [invalid-document]: "contnet" is not a known key here.
  at: trialbook.jsonc:2:3 (/contnet)
  next: Did you mean "content"?
error [invalid-value-reference]: There is no value "projet".
  at: atlante.jsonc:7:18 (/agents/reviewer/mission)
  next: Did you mean "project"?
error [invalid-eval-scenario]: "type" is "file-exist", but must be a known type.
  at: eval/review.eval.json:6:15 (/checks/0/type)
  next: Did you mean "file-exists"?
error [invalid-scenario-fixture]: The fixture "eval/fixtur" does not exist.
  at: eval/review.eval.json:11:16 (/task/fixture)
  next: Did you mean "eval/fixture"?`);
});

test('an unrelated mistake does not hide a misspelt agent', async () => {
  const project = create({ task: { agent: 'reviwer' } }, { 'trialbook.jsonc': { site: { titel: '' }, contnet: '' } });
  expect(await listFindings(project)).toContain('unknown-agent eval/review.eval.json#/task/agent');
});

test('file-unchanged needs its path in the fixture or the harness, unless setup may make it', async () => {
  const paths = ['src', '.\\src\\invoice.js', '.opencode/agents/reviewer.md', 'src/invoce.js'];
  const checks = paths.map((path) => ({ type: 'file-unchanged', path }));
  expect(await findDiagnostics(create({ checks }))).toMatchObject([
    { code: 'path-not-in-baseline', at: { pointer: '/checks/3/path' }, next: 'Did you mean "src/invoice.js"?' },
  ]);
  expect(await findDiagnostics(create({ checks, task: { setup: ['true'] } }))).toEqual([]);
});

test.each(['.opencode/agents/reviewer.md', '.opencode', '.opencode/agents/reviewer.md/x'])(
  "the fixture's %s collides with a built file",
  async (path) => {
    expect(await listFindings(create({}, { [`eval/fixture/${path}`]: '' }))).toEqual([
      'fixture-collision eval/review.eval.json#/task/fixture',
    ]);
  },
);

test("a hand-written harness file takes the place of the fixture's, with a warning", async () => {
  expect(await findDiagnostics(createShellProject({ files: { 'eval/fixture/AGENTS.md': '' } }))).toMatchObject([
    { severity: 'warning', code: 'fixture-file-replaced' },
  ]);
});

test('the host of eval must be one that is built', async () => {
  expect(await listFindings(create({}, {}, { hosts: ['claude-code'] }))).toEqual([
    'eval-host-not-materialized atlante.jsonc#/hosts',
  ]);
});
