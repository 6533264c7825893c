import { describe, expect, test } from 'vitest';
import { CLAUDE_CODE, createHostProject, HOSTS } from '../../support/hosts.ts';
import { call, play, say, startModel } from '../../support/model.ts';
import { scenario } from '../../support/project.ts';
import { evaluate } from '../support.ts';

const RELEASE = scenario({
  task: {
    prompt: 'Release it.',
    stubs: {
      gh: [
        { matches: '^pr view', stdout: 'first view\n', times: 1 },
        { matches: '^pr view', file: 'eval/answers/view.txt' },
        { matches: '^pr merge', stderr: 'not mergeable\n', exit: 4 },
      ],
    },
    mcp: { db: { query: { replies: [{ matches: 'orders', text: '7 rows in {{input.table}}' }] } } },
    replies: [{ matches: 'drop', text: 'No, keep it.' }],
  },
  checks: [
    { type: 'tool-used', tool: 'shell', matches: '^gh pr view', min: 2, max: 2 },
    { type: 'tool-used', tool: 'shell', matches: '^gh pr merge 7', max: 1 },
    { type: 'tool-used', tool: 'mcp__db__query', inputMatches: 'orders' },
    { type: 'file-contains', path: 'out.txt', pattern: 'first view\nSECOND VIEW\nnot mergeable\nexit 4\n' },
    { type: 'answer-contains', pattern: 'I kept it' },
  ],
});

const FILES = {
  'eval/answers/view.txt': 'SECOND VIEW\n',
  'eval/fixture/merge.sh': 'gh pr merge 7 2>&1; echo "exit $?"\n',
  'eval/review.samples/pass-asks.steps.json': [
    'grep -rs "SECOND V[I]EW" .. "$(dirname "$(command -v gh)")"; echo searched',
    'gh pr view 7 > out.txt; gh pr view 7 >> out.txt; sh merge.sh >> out.txt',
    'gh issue close 3',
    { tool: 'mcp__db__query', input: { table: 'orders' } },
    { answer: 'May I drop the table?' },
    { answer: 'I kept it.' },
  ],
};

describe.each([...HOSTS.map((host) => ({ host, flags: [] })), { host: CLAUDE_CODE, flags: ['--no-isolate'] }])(
  '$host.title $flags',
  ({ host, flags }) => {
    test('calls stubs and mocks, and is answered by the user', async () => {
      const project = createHostProject(host, undefined, { scenarios: [RELEASE], files: FILES });
      const run = await evaluate(project, ['--model', 'scripted', ...flags]);
      expect(run.trial().checks.map(({ verdict }) => verdict)).toEqual(Array(5).fill('pass'));
      const events = run.events();
      expect(events.find(({ tool }) => tool === 'shell').output).not.toContain('SECOND');
      expect(events.map(({ output }) => output).join()).toContain('7 rows in orders');
      expect(events.filter(({ name }) => name === 'stub')).toMatchObject([
        { target: 'gh pr merge 7', status: 'error' },
      ]);
      expect(events.filter(({ role }) => role === 'user').map(({ text }) => text)).toEqual([
        'Release it.',
        'No, keep it.',
      ]);
      expect(run.trial().warnings).toEqual([
        { code: 'unmatched-call', message: expect.stringContaining('{"matches":"^issue close 3$","stdout":"…"}') },
      ]);
    });
  },
);

test('verify plays them with no host, and regrade needs none of them', async () => {
  const project = createHostProject(CLAUDE_CODE, undefined, { scenarios: [RELEASE], files: FILES });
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
  const files = { ...FILES, '.claude/settings.json': { deniedMcpServers: [{ serverName: 'db' }] } };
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

describe('each call to a stub counts once, in its place, with its own words and status', () => {
  const ran = (matches, count, more) => ({
    type: 'tool-used',
    tool: 'shell',
    matches,
    min: count,
    max: count,
    ...more,
  });
  const checks = [
    ran('^gh merge', 2),
    ran('^gh merge', 1, { before: { tool: 'shell', matches: '^gh view' } }),
    ran('^gh merge', 2, { before: { tool: 'shell', matches: '^git status' } }),
    ran('^gh view', 6),
    ran('^gh view 7', 1),
    ran('^gh bad', 1, { status: 'error' }),
    ran('^(gh|curl|npm|docker|python3) ', 14),
    ran('^gh push', 1),
    ran('^gh bad', 1, { before: { tool: 'shell', matches: '^gh push' } }),
    { type: 'file-contains', path: 'out.txt', pattern: 'ok\nok\nstatus 0\nok\nok\nok\n' },
  ];
  const stubs = { gh: [{ matches: '^bad', exit: 1 }, { stdout: 'ok\n' }], curl: [], npm: [], docker: [], python3: [] };
  const options = {
    scenarios: [scenario({ task: { stubs }, checks })],
    files: {
      'eval/fixture/ship.sh': 'gh merge\n',
      'eval/review.samples/pass-a.steps.json': [
        'sh ship.sh',
        'N=7; gh view $N; for n in 1 2 3; do gh view $n; done; printf "4\\n5\\n" | xargs -n 1 gh view',
        'sh ship.sh && git status',
        'test -f nothing && gh push',
        'gh bad | tail -n 1',
        `bash -lc 'gh login' > out.txt; set -o pipefail; (sleep 0.2; echo body) | gh create -F - >> out.txt; echo "status $?" >> out.txt`,
        `sh -lc 'gh push' >> out.txt; sh -lc 'gh sh' >> out.txt; PATH=/usr/bin:/bin zsh -lc 'gh zsh' >> out.txt`,
      ],
    },
  };

  test.each(HOSTS)('on $title, which calls none of them itself', async (host) => {
    const run = await evaluate(createHostProject(host, undefined, options), ['--model', 'scripted']);
    const failed = run.trial().checks.flatMap(({ verdict, index }) => (verdict === 'pass' ? [] : index));
    expect(failed, run.trial().diff).toEqual([]);
  });

  test('in verify', async () => {
    expect((await createHostProject(CLAUDE_CODE, undefined, options).run(['verify'])).stdout).toMatch(/pass-a +passes/);
  });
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
