import { expect, test } from 'vitest';
import { createHostProject, GEMINI } from '../support/hosts.ts';
import { play, read, say, shell, startModel, write } from '../support/model.ts';
import { byTask, evaluate, task } from './support.ts';

test('a loop that it ends with success is a failure, a long answer is whole, and its settings can name AGENTS.md', async () => {
  const words = Array.from({ length: 80_000 }, (_, at) => `word${at}`).join(' ');
  await using model = await startModel(
    byTask({ loops: () => read('invoice.js'), long: play(say(`${words} The end.`)) }),
  );
  const project = createHostProject(GEMINI, model, {
    harness: ['.gemini/settings.json', 'AGENTS.md'],
    scenarios: [
      task('loops', { checks: [{ type: 'diff-allowlist', allow: [] }] }),
      task('long', { checks: [{ type: 'answer-contains', pattern: 'word79999 The end.' }] }),
    ],
    files: { '.gemini/settings.json': { context: { fileName: 'AGENTS.md' } }, 'AGENTS.md': 'Amounts are in cents.\n' },
  });

  const run = await evaluate(project);
  expect(run.trial('loops')).toMatchObject({ verdict: 'fail', cutShort: 'loop' });
  expect(run.trial('long').verdict).toBe('pass');
  expect(model.requests[0].text).toContain('Amounts are in cents.');
  expect(run.stderr).not.toContain('instructions-not-read');
});

test('a trial in which it denies a call for want of a person is not graded', async () => {
  await using model = await startModel(
    byTask({
      builds: play(write('package.json', '{}\n')),
      repeats: play(shell('echo /usr/share/misc'), shell('cd . && ls /usr/share/misc > seen.txt')),
    }),
  );
  const scenarios = [
    task('builds', { checks: [{ type: 'file-absent', path: 'package.json' }] }),
    task('repeats', { checks: [{ type: 'file-exists', path: 'seen.txt' }] }),
  ];

  const run = await evaluate(createHostProject(GEMINI, model, { scenarios }));
  const ungraded = (call) => ({ verdict: 'infra-error', fault: 'host', error: expect.stringContaining(call) });
  expect(run.trial('builds')).toMatchObject(ungraded('"write package.json"'));
  expect(run.trial('repeats')).toMatchObject(ungraded('ls /usr/share/misc'));
});

test("one in which the harness's settings deny a call is graded", async () => {
  await using model = await startModel(play(shell('touch never.txt')));
  const project = createHostProject(GEMINI, model, {
    harness: ['.gemini/settings.json'],
    scenarios: [task('review', { checks: [{ type: 'file-absent', path: 'never.txt' }] })],
    files: { '.gemini/settings.json': { tools: { allowed: ['run_shell_command(echo)'] } } },
  });

  expect((await evaluate(project)).trial()).toMatchObject({ verdict: 'pass', denied: ['shell touch never.txt'] });
});

test('under auto, the model that answered is recorded, and not the one that chose it', async () => {
  const choice = say('{"complexity_reasoning":"Short.","complexity_score":5}');
  await using model = await startModel((request) => (request.tools.length > 0 ? say('Done.') : choice));

  const run = await evaluate(createHostProject(GEMINI, model, { settings: { model: undefined } }));
  const [router, main] = model.requests.map((request) => request.model);
  expect(main).not.toBe(router);
  expect([run.trial().model, run.json.meta.model, run.json.meta.requestedModel]).toEqual([main, main, 'auto']);
});
