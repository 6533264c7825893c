import { expect, test } from 'vitest';
import { CLAUDE_CODE, createHostProject } from '../../support/hosts.ts';
import { call, play, say, startModel } from '../../support/model.ts';
import { scenario } from '../../support/project.ts';
import { evaluate } from '../support.ts';
import { COUNTS, COUNTS_FILES, expectRelease, RELEASE, RELEASE_FILES } from './stand-ins.ts';

// scripted.hosts.test.ts plays them on every host, confined.
test('an unconfined session calls stubs and mocks, and is answered by the user', async () => {
  const project = createHostProject(CLAUDE_CODE, undefined, { scenarios: [RELEASE], files: RELEASE_FILES });
  expectRelease(await evaluate(project, ['--model', 'scripted', '--no-isolate']));
});

test('verify plays them with no host, and regrade needs none of them', async () => {
  const project = createHostProject(CLAUDE_CODE, undefined, { scenarios: [RELEASE], files: RELEASE_FILES });
  const verified = await project.run(['verify']);
  expect([verified.exitCode, verified.stdout]).toEqual([0, expect.stringMatching(/pass-asks +passes/)]);
  const run = await evaluate(project, ['--model', 'scripted', '--trials', '2']);
  expect([0, 1].map((i) => run.trial('review', i).verdict)).toEqual(['pass', 'pass']);
  const checks = [{ type: 'tool-used', tool: 'shell', matches: '^gh pr merge', negate: true }];
  project.write({ 'eval/review.eval.json': { ...RELEASE, checks } });
  const { json } = await project.json(['regrade', 'latest']);
  expect(json.scenarios.review.trials.map(({ verdict }) => verdict)).toEqual(['fail', 'fail']);
  project.write({ 'eval/answers/view.txt': 'another answer\n' });
  const later = await evaluate(project, ['--model', 'scripted']);
  expect(later.json.scenarios.review.fingerprints.task).not.toBe(run.json.scenarios.review.fingerprints.task);
});

test("Claude Code's question tool gets the reply that matches", async () => {
  const options = ['Drop it', 'Keep it'].map((label) => ({ label, description: label }));
  const questions = [{ question: 'Drop the table?', header: 'Table', multiSelect: false, options }];
  await using model = await startModel(play(call('AskUserQuestion', { questions }), say('I kept it.')));
  const asking = scenario({
    task: { replies: [{ matches: 'drop', text: 'No, keep it.' }] },
    checks: RELEASE.checks.slice(-1),
  });
  const run = await evaluate(createHostProject(CLAUDE_CODE, model, { scenarios: [asking] }));
  expect(run.trial().verdict).toBe('pass');
  expect(model.requests.at(-1).results[0].text).toContain('No, keep it.');
});

test('a mock that the host never loaded is an outage, and no failure of the agent', async () => {
  const files = { ...RELEASE_FILES, '.claude/settings.json': { deniedMcpServers: [{ serverName: 'db' }] } };
  const project = createHostProject(CLAUDE_CODE, undefined, {
    scenarios: [RELEASE],
    files,
    harness: ['.claude/settings.json'],
  });
  expect((await evaluate(project, ['--model', 'scripted'])).trial()).toMatchObject({
    verdict: 'infra-error',
    error: expect.stringContaining('"db"'),
  });
});

test('in verify, each call to a stub counts once', async () => {
  const project = createHostProject(CLAUDE_CODE, undefined, { scenarios: [COUNTS], files: COUNTS_FILES });
  expect((await project.run(['verify'])).stdout).toMatch(/pass-a +passes/);
});

test('git cannot be stubbed, since hosts call it themselves', async () => {
  const project = createHostProject(CLAUDE_CODE, undefined, {
    scenarios: [scenario({ task: { stubs: { git: [] } } })],
  });
  expect(await project.run(['validate'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('bare remote'),
  });
});
