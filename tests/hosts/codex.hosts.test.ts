import { expect, test } from 'vitest';
import { CODEX, createHostProject } from '../support/hosts.ts';
import { call, play, shell, startModel, write } from '../support/model.ts';
import { writeFiles } from '../support/project.ts';
import { byTask, evaluate, REVIEW, task } from './support.ts';

const OWN_KEY = 'own-setting-7b3d5f9e1a2c';

test.each([CODEX.model, 'gpt-5.5'])('with %s, calls that Codex does not print are in the transcript', async (name) => {
  const patch = '*** Begin Patch\n*** Update File: invoice.js\n@@\n-no such line\n+other\n*** End Patch';
  await using model = await startModel(
    byTask({ review: play(shell("rm -f 'invoice.js'"), call('apply_patch', { input: patch })), named: play() }),
  );
  const scenarios = [
    task('review', { checks: [{ type: 'tool-used', tool: 'shell', matches: '^rm ', negate: true }] }),
    task('named', { task: { prompt: '$audit Do <named> now.' }, checks: [{ type: 'skill-used', skill: 'audit' }] }),
  ];

  const run = await evaluate(createHostProject(CODEX, model, { scenarios, files: CODEX.skill('audit', 'Audit.') }), [
    '--model',
    name,
  ]);
  expect(run.events().filter(({ type }) => type === 'tool')).toMatchObject([
    { tool: 'shell', target: "rm -f 'invoice.js'", status: 'denied' },
    { status: 'error', output: expect.stringContaining('no such line') },
  ]);
  expect([run.trial().verdict, run.trial('named').verdict]).toEqual(['fail', 'pass']);
});

test("it takes a provider of the user's own, their model and their effort, and refuses broken settings at their place", async () => {
  await using model = await startModel(play(write('review.md', `${REVIEW}${OWN_KEY}\n`)));
  const project = createHostProject(CODEX, model, { settings: { model: undefined } });
  const config = `\ufeffmodel = "gpt-5.5"\r\nmodel_reasoning_effort = "low"\r\nmodel_provider = "gateway"\r\n[model_providers.gateway]\r\nname = "Gateway"\r\nbase_url = "${model.url}/v1"\r\nenv_key = "GATEWAY_KEY"\r\n`;
  writeFiles(project.home, { '.codex/config.toml': config });
  expect((await project.run(['eval'])).stderr).toContain('GATEWAY_KEY, which is not set');

  const run = await evaluate(project, [], { env: { GATEWAY_KEY: OWN_KEY } });
  expect(run.trial()).toMatchObject({
    verdict: 'pass',
    model: 'gpt-5.5',
    diff: expect.stringContaining('+[redacted]'),
  });
  expect(model.requests[0]).toMatchObject({ key: OWN_KEY, body: { reasoning: { effort: 'low' } } });

  writeFiles(project.home, { '.codex/config.toml': '# Mine\nmodel = gpt\n' });
  expect(await project.run(['eval'])).toMatchObject({ exitCode: 3, stderr: expect.stringContaining('config.toml:2:') });
});
