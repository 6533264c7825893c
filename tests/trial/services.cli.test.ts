import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, test } from 'vitest';
import { createFolder, createShellProject, scenario } from '../support/project.ts';
import { isAlive, readStored, runCases, verdictsOf } from '../support/runs.ts';

const SERVER = `
require('node:fs').writeFileSync('server.pid', String(process.pid));
require('node:http').createServer((_, reply) => reply.end(process.cwd())).listen(process.env.TRIALBOOK_PORT);`;
const CLIENT = `
fetch('http://localhost:' + process.env.TRIALBOOK_PORT).then((reply) => reply.text()).then((text) => process.exit(Number(text !== process.cwd())));`;
const files = { 'eval/fixture/server.js': SERVER, 'eval/fixture/client.js': CLIENT };

test.each([[[]], [['--isolate']]])(
  'each trial, its checks and its regrade reach their own service %j',
  async (flags) => {
    const checks = [
      { type: 'command', run: ['node', 'client.js'] },
      { type: 'diff-allowlist', allow: [] },
    ];
    const project = createShellProject({
      agent: 'node client.js && cat server.pid',
      scenarios: [scenario({ task: { services: [['node', 'server.js']] }, checks })],
      files,
    });
    const { json } = await project.json(['eval', '--trials', '3', ...flags]);
    expect(verdictsOf(json)).toEqual(['pass', 'pass', 'pass']);
    if (flags.length === 0)
      expect(await isAlive(project, readStored(project, json, json.scenarios.review.trials[0].answer))).toBe(false);
    expect(verdictsOf((await project.json(['regrade', 'latest', ...flags])).json)).toEqual(['pass', 'pass', 'pass']);
  },
);

test('a new program is not regraded on a service that the agent never touched', async () => {
  const task = { services: [['node', 'server.js']] };
  const project = createShellProject({ scenarios: [scenario({ task })], files });
  await project.run(['eval']);
  project.write({
    'eval/review.eval.json': scenario({ task, checks: [{ type: 'command', run: ['node', 'client.js'] }] }),
  });
  const { json } = await project.json(['regrade', 'latest']);
  expect(json.scenarios.review.trials).toMatchObject([{ verdict: 'infra-error', fault: 'rebuild' }]);
});

test('a service that cannot start costs no session, and a daemon is kept up', async () => {
  const { trials } = await runCases(
    {
      broken: { task: { services: [['sh', '-c', 'echo no database; exit 7']] }, agent: 'echo ran' },
      daemon: {
        task: { services: [['sh', '-c', 'node server.js &']] },
        checks: [{ type: 'command', run: ['node', 'client.js'] }],
      },
    },
    { files },
  );
  expect(trials.broken).toMatchObject({ fault: 'setup', error: expect.stringContaining('exited 7: no database') });
  expect(trials.broken.answer).toBeUndefined();
  expect(trials.daemon.verdict).toBe('pass');
});

test('a trial that a service let down is an outage, unless the agent ended the service', async () => {
  const checks = [{ type: 'command', run: ['node', 'client.js'] }];
  const server = (more) => ({ services: [['node', '-e', `require('./server.js'); ${more}`]] });
  const onSign = (action) => server(`setInterval(() => require('fs').existsSync('sign') && ${action}, 10)`);
  const untilDown = 'while kill -0 "$(cat server.pid)"; do sleep 0.05; done; sleep 0.2';
  const agent = `touch sign; ${untilDown}`;
  const { trials } = await runCases(
    {
      crashes: { task: onSign('process.exit(7)'), checks, agent },
      quits: { task: onSign('process.exit(0)'), checks, agent },
      late: {
        task: { services: [['sh', '-c', 'until [ -e sign ]; do sleep 0.2; done; sleep 3; node server.js']] },
        checks: [{ type: 'file-exists', path: 'reply' }],
        agent: 'touch sign; node client.js && touch reply; true',
      },
      killed: { task: server(''), checks, agent: `kill "$(cat server.pid)"; ${untilDown}` },
      broken: { task: onSign("require('./route.js')"), checks, agent: `echo 'not code' > route.js; ${agent}` },
      wrong: { task: server(''), checks: [{ type: 'file-exists', path: 'reply' }] },
    },
    { files, args: ['-j', '6'] },
  );
  const outage = (words) => ({ verdict: 'infra-error', fault: 'setup', error: expect.stringContaining(words) });
  expect(trials).toMatchObject({
    crashes: outage('exited 7'),
    quits: outage('no longer listens'),
    late: outage('began to listen only after'),
    killed: { verdict: 'fail' },
    broken: { verdict: 'fail' },
    wrong: { verdict: 'fail' },
  });
});

test('a fixed port that is in use points at task.exclusive', async () => {
  await using other = createServer().listen(0);
  await once(other, 'listening');
  const checks = [
    { type: 'command', run: ['node', '-e', `require('net').createServer().listen(${other.address().port})`] },
  ];
  const { stdout, stderr } = await createShellProject({ scenarios: [scenario({ checks })] }).run(['eval']);
  expect(stdout + stderr).toContain('"exclusive": true');
});

test('no other trial runs beside an exclusive one', async () => {
  const folder = createFolder();
  const agent = `touch ${folder}/$$; sleep 0.2; ls ${folder} | wc -l; rm ${folder}/$$`;
  const checks = [{ type: 'answer-contains', pattern: String.raw`^\s*1\s`, regex: true }];
  const scenarios = [
    scenario({ name: 'alone', task: { exclusive: true }, checks }),
    ...['b', 'c'].map((name) => scenario({ name, checks })),
  ];
  const { json } = await createShellProject({ agent, scenarios }).json(['eval', '--trials', '4', '-j', '4']);
  expect(verdictsOf(json, 'alone')).toEqual(Array(4).fill('pass'));
});
