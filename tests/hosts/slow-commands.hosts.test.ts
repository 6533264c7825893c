import { expect, test } from 'vitest';
import { CLAUDE_CODE, CODEX, COPILOT, createHostProject } from '../support/hosts.ts';
import { call, play, shell, startModel } from '../support/model.ts';
import { evaluate, ran, task } from './support.ts';

const made = { type: 'file-exists', path: 'late.txt' };

// Copilot CLI returns from a command after 30 seconds, and Codex after 10.
test.concurrent('Copilot CLI gets to wait for a slow command, whose status is its own, and a blocked one is denied', async () => {
  await using model = await startModel(play(shell('echo `date`'), shell('sleep 40; touch late.txt; exit 4')));
  const checks = [made, ran('^sleep', { status: 'error' }), ran('^echo', { status: 'denied' })];

  const run = await evaluate(createHostProject(COPILOT, model, { scenarios: [task('review', { checks })] }));
  expect(run.trial().checks.map(({ verdict }) => verdict)).toEqual(['pass', 'pass', 'pass']);
  expect(run.trial().warnings).toBeUndefined();
});

test.concurrent.each([CLAUDE_CODE, COPILOT])('$title gets to wait for tests in the background', async (host) => {
  const input = { command: 'sh test.sh', description: 'Test', run_in_background: true, mode: 'async' };
  await using model = await startModel(play(call('shell', input)));
  const project = createHostProject(host, model, {
    scenarios: [task('review', { checks: [made, ran('^sh test', { status: 'error' })] })],
    files: { 'eval/fixture/test.sh': 'sleep 15; touch late.txt; exit 4\n' },
  });

  expect((await evaluate(project)).trial().checks.map(({ verdict }) => verdict)).toEqual(['pass', 'pass']);
});

test.concurrent('the scripted model waits for one on Codex', async () => {
  const project = createHostProject(CODEX, undefined, {
    scenarios: [task('review', { checks: [made, ran('^sleep', { status: 'ok', min: 1, max: 1 })] })],
    files: { 'eval/review.samples/pass-a.steps.json': ['sleep 15 && touch late.txt'] },
  });

  const run = await evaluate(project, ['--model', 'scripted']);
  expect(run.trial().checks.map(({ verdict }) => verdict)).toEqual(['pass', 'pass']);
});
