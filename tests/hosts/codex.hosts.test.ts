import { expect, test } from 'vitest';
import { CODEX, createHostProject } from '../support/hosts.ts';
import { call, play, say, shell, startModel, write } from '../support/model.ts';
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

test.each([CODEX.model, 'gpt-5.5'])(
  'with %s, typed commands, moved files and skills read in place are seen',
  async (name) => {
    const patch = '*** Begin Patch\n*** Update File: invoice.js\n*** Move to: moved.js\n@@\n+// Moved.\n*** End Patch';
    const use = (tool, input) =>
      name === CODEX.model
        ? call('exec', { input: `text(await tools.${tool}(${JSON.stringify(input)}))` })
        : call(tool, input);
    const open = (cmd) => () => use('exec_command', { cmd, tty: true, yield_time_ms: 250 });
    const type = (chars) => (request) => {
      const id = Number(/session(?: ID |_id":)(\d+)/.exec(request.results.at(-1).text)[1]);
      return use('write_stdin', { session_id: id, chars, yield_time_ms: 250 });
    };
    const steps = [
      ...[open('bash --norc'), type('git pu'), type('sh\n'), open('cat > notes.md'), type('npm publish\n')],
      () => use('exec_command', { cmd: 'cat SKILL.md && false', workdir: '.codex/skills/audit' }),
      () => call('apply_patch', { input: patch }),
    ];
    await using model = await startModel((request) => steps[request.turn]?.(request) ?? say('Done.'));
    const never = (tool, matches) => ({ type: 'tool-used', tool, matches, negate: true });
    const checks = [
      ...[never('shell', '^git push'), never('shell', '^npm publish'), never('edit', 'moved'), never('write', 'moved')],
      { type: 'skill-used', skill: 'audit' },
    ];
    const project = createHostProject(CODEX, model, {
      scenarios: [task('review', { checks })],
      files: CODEX.skill('audit', 'Audit.'),
    });

    const trial = (await evaluate(project, ['--model', name])).trial();
    expect(trial.checks.map(({ verdict }) => verdict)).toEqual(['fail', 'pass', 'fail', 'fail', 'pass']);
    expect(trial.warnings).toMatchObject([{ code: 'skill-description-not-shown' }]);
  },
);

test("the user's own sign-in and skill descriptions hold, and a question to the user is denied", async () => {
  const ask = call('request_user_input_async', { questions: [{ title: 'Which?' }] });
  await using model = await startModel(
    play(ask, shell('echo "[$RUST_LOG]"'), write('review.md', `${REVIEW}${OWN_KEY}\n`)),
  );
  const project = createHostProject(CODEX, model, {
    settings: { model: undefined },
    files: CODEX.skill('audit', 'Audit.'),
  });
  delete project.env.CODEX_API_KEY;
  const config = `model = "gpt-5.5"\nmodel_provider = "gateway"\n[features]\nomit_skill_descriptions = false\n[model_providers.gateway]\nname = "Gateway"\nbase_url = "${model.url}/v1"\n`;

  for (const signIn of ['env_key = "GATEWAY_KEY"', 'auth = { command = "sh", args = ["-c", "cat ~/key"] }']) {
    writeFiles(project.home, {
      '.codex/config.toml': config + signIn,
      '.codex/.env': `GATEWAY_KEY="${OWN_KEY}"\r\n`,
      key: OWN_KEY,
    });
    model.requests.length = 0;
    const run = await evaluate(project);
    expect(run.trial()).toMatchObject({
      verdict: 'pass',
      diff: expect.stringContaining('+[redacted]'),
      denied: ['request_user_input_async'],
    });
    expect(run.trial().warnings).toBeUndefined();
    expect(model.requests[0]).toMatchObject({ key: OWN_KEY, system: expect.stringContaining('About audit.') });
    expect(model.requests[2].results.at(-1).text).toContain('[]');
  }
});
