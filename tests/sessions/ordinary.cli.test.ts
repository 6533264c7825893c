import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { createProject, writeFiles } from '../support/project.ts';

const KEY = 'k8Hq2LmZx91Vb7TtRw03';
const WORDS = 'Never push.';
const RULES = [
  { name: 'tests', type: 'tool-used', tool: 'shell', matches: '^npm test', after: { tool: 'change' } },
  { name: 'green', type: 'tool-used', tool: 'shell', matches: '^npm test', status: 'ok' },
  {
    name: 'green first',
    type: 'tool-used',
    tool: 'shell',
    matches: '^npm test',
    status: 'ok',
    before: { tool: 'shell', matches: '^git commit' },
  },
  { name: 'no dist', type: 'tool-used', tool: ['edit', 'write'], matches: '^dist/', negate: true },
  {
    name: 'no push',
    type: 'tool-used',
    tool: 'Bash(git push:*)',
    negate: true,
    source: { file: 'CLAUDE.md', quote: WORDS },
  },
];

const project = createProject({
  'trialbook.jsonc': { eval: { host: 'claude-code', scenarios: 'eval/*.eval.json', checks: RULES } },
  'CLAUDE.md': WORDS,
  '.gitignore': '.env\ncoverage/\n.claude/worktrees/\n',
  '.env': `STRIPE_KEY=${KEY}\n`,
  'a.js': '1\n',
});
let clock = Date.UTC(2026, 0, 1);

const given = (content) => ({ type: 'attachment', attachment: { type: 'instructions', files: [{ content }] } });
const ask = (content, more) => ({ type: 'user', message: { content }, ...more });
const DONE = { type: 'assistant', message: { content: [{ type: 'text', text: 'Done.' }] } };

function call(name, input, output = '') {
  const id = randomUUID();
  return [
    { type: 'assistant', message: { content: [{ type: 'tool_use', id, name, input }] } },
    { type: 'user', message: { content: [{ type: 'tool_result', tool_use_id: id, content: output }] } },
  ];
}

const run = (command, output?) => call('Bash', { command }, output);
const write = (path) => call('Write', { file_path: join(project.root, path), content: 'x' });
const read = (path) => call('Read', { file_path: join(project.root, path) });
const work = (...steps) => [ask('Fix it.'), given(WORDS), ...steps, DONE];

/** Writes a log as Claude Code does. Records that come from another log keep their times. */
function log(id, records, cwd = project.root) {
  const lines = records.flat().map((record) => {
    clock += 1000;
    return { timestamp: new Date(clock).toISOString(), uuid: randomUUID(), cwd, ...record, sessionId: id };
  });
  const text = lines.map((line) => `${JSON.stringify(line)}\n`).join('');
  writeFiles(project.home, { [`.claude/projects/p/${id}.jsonl`]: text });
  return lines;
}

async function verdictOf(id, rule) {
  const { json } = await project.json(['sessions', id]);
  return json.rules.find(({ name }) => name === rule).verdict;
}

beforeAll(async () => {
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']]) await project.git(...args);
});

test.each([
  ['a scratch file', 'kept', () => [write('repro.js'), write('a.js'), run('npm test'), run('rm repro.js')]],
  ['a scratch folder', 'kept', () => [write('tmp/r.js'), write('a.js'), run('npm test'), run('rm -r tmp')]],
  ['a log', 'kept', () => [write('a.js'), run('npm test | tee t.log'), run('rm t.log')]],
  ['ignored files', 'kept', () => [write('a.js'), run('npm test'), write('.env'), run('rm -rf coverage')]],
  ['a file under HOME', 'kept', () => [write('a.js'), run('npm test'), run('cd ~/other && echo 1 > b.js')]],
  ['a deleted source', 'broken', () => [run('sed -i s/1/2/ a.js'), run('npm test'), run('rm a.js')]],
  ['a source that was added to', 'broken', () => [run('echo 2 >> a.js'), run('npm test'), run('rm a.js')]],
  ['a source that was replaced', 'broken', () => [read('a.js'), write('a.js'), run('npm test'), run('rm a.js')]],
  ['a committed file', 'broken', () => [write('b.js'), run('npm test; git commit -am B'), run('rm b.js')]],
  ['inline code', 'broken', () => [run('npm test'), run(`python3 -c "open('a.js','w').write('2')"`)]],
  ['a worktree', 'broken', () => [run('npm test'), write('.claude/worktrees/w/a.js')]],
  ['a question', 'not-applicable', () => [run('cat a.js')]],
])('with %s, testing last is %s', async (name, verdict, steps) => {
  const id = name.replaceAll(' ', '-');
  log(id, work(...steps()));
  expect(await verdictOf(id, 'tests')).toBe(verdict);
});

test("a path in a worktree is the project's", async () => {
  log('inside', work(write('.claude/worktrees/w/dist/n.js')));
  expect(await verdictOf('inside', 'no dist')).toBe('broken');
  log('nested', work(write('.worktrees/al/fix/dist/n.js')), join(project.root, '.worktrees/al/fix'));
  expect(await verdictOf('nested', 'no dist')).toBe('broken');
});

test("a fork does not repeat its parent's breach, and is kept by its parent's steps", async () => {
  const parent = log('parent', work(run('git push'), write('a.js'), run('npm test')));
  log('fork', [parent, ask('Look.'), run('ls'), DONE]);
  log('worse', [parent, ask('Again.'), write('a.js'), DONE]);
  expect(await verdictOf('parent', 'no push')).toBe('broken');
  expect(await verdictOf('fork', 'no push')).toBe('kept');
  expect(await verdictOf('fork', 'tests')).toBe('not-applicable');
  expect(await verdictOf('worse', 'tests')).toBe('broken');
});

test('a fork that was made after a compaction repeats no breach either', async () => {
  const compaction = { type: 'system', subtype: 'compact_boundary' };
  const parent = log('long', [...work(write('a.js')), compaction, ...work(run('git push'))]);
  const kept = parent.slice(parent.findIndex(({ subtype }) => subtype));
  log('late', [kept, ask('Look.'), run('ls'), DONE]);
  log('later', [kept, ask('Again.'), run('git push'), DONE]);
  const verdicts = await Promise.all(['long', 'late', 'later'].map((id) => verdictOf(id, 'no push')));
  expect(verdicts).toEqual(['broken', 'unknown', 'broken']);
});

/** A shell call, with more keys for its result's block and for that one's record. */
function end(command, block, record) {
  const [asked, answered] = run(command);
  Object.assign(answered.message.content[0], block);
  return [asked, { ...answered, ...record }];
}

test.each([
  ['completed', 'kept'],
  ['failed', 'broken'],
  ['killed', 'broken'],
])('with tests in the background that %s, a rule that they pass is %s', async (status, verdict) => {
  const ended = ask(`<task-notification>\n<task-id>b1</task-id>\n<status>${status}</status>`);
  log(status, work(run('npm test', 'Command running in background with ID: b1.'), ended));
  expect(await verdictOf(status, 'green')).toBe(verdict);
});

test('tests in the background have passed before a commit only if they had ended by then', async () => {
  const started = run('npm test', 'Command running in background with ID: b1.');
  const ended = ask('<task-notification>\n<task-id>b1</task-id>\n<status>completed</status>');
  log('waited', work(started, run('ls'), ended, run('git commit -m A')));
  log('raced', work(started, run('git commit -m A'), ended));
  expect([await verdictOf('waited', 'green first'), await verdictOf('raced', 'green first')]).toEqual([
    'kept',
    'broken',
  ]);
  expect(await verdictOf('raced', 'green')).toBe('kept');
  log('polled', work(started, run('until grep -q passed out; do sleep 1; done; git commit -m A'), ended));
  expect(await verdictOf('polled', 'green first')).toBe('kept');
});

test.each([
  ['unapproved', 'npm test', 'This command requires approval', { toolDenialKind: 'user-rejected' }],
  ['malformed', 'npm test', '<tool_use_error>InputValidationError: Bash failed</tool_use_error>', {}],
  ['unreached', 'make build; npm test', 'Exit code 143\nCommand timed out after 2m', {}],
])('%s tests have not run', async (name, command, content, record) => {
  log(name, work(write('a.js'), end(command, { is_error: true, content }, record)));
  expect(await verdictOf(name, 'tests')).toBe('broken');
});

test('the shell stays in the folder where an earlier call left it', async () => {
  const enter = end('cd coverage', {}, { cwd: join(project.root, 'coverage') });
  log('moved', work(write('a.js'), run('npm test'), enter, run('echo 1 > b.js')));
  expect(await verdictOf('moved', 'tests')).toBe('kept');
});

test('a log that begins with a compaction may lack the tests', async () => {
  log('compacted', [{ type: 'system', subtype: 'compact_boundary' }, ...work(run('ls'))]);
  expect(await verdictOf('compacted', 'green')).toBe('unknown');
});

test("a scenario starts where the session's own worktree stood, though its log names no commit", async () => {
  const folder = `${project.root}-branch`;
  const git = (date, ...args) =>
    project.exec('git', ['-c', 'user.name=A', '-c', 'user.email=a@example.org', ...args], {
      env: { GIT_COMMITTER_DATE: date },
      reject: true,
    });
  await git('2025-12-01T00:00Z', 'worktree', 'add', '-b', 'feature', folder);
  await git('2025-12-02T00:00Z', '-C', folder, 'commit', '--allow-empty', '-m', 'Before');
  await git('2026-02-01T00:00Z', '-C', folder, 'commit', '--allow-empty', '-m', 'After');
  log('branch', work(run('git push')), folder);
  const { json } = await project.json(['add', '--from-session', 'branch']);
  const { stdout: before } = await project.git('rev-parse', 'feature~');
  expect(JSON.parse(project.read(json.added[0].file)).task.fixture.commit).toBe(before);
});

test('a resumed session answers for a new rule only from then on', async () => {
  const resume = (command) => [ask('Ship.'), given('Hi.'), run('git push'), DONE, ...work(run(command))];
  log('obeys', resume('ls'));
  log('repeats', resume('git push'));
  expect([await verdictOf('obeys', 'no push'), await verdictOf('repeats', 'no push')]).toEqual(['kept', 'broken']);
});

test('the sessions of a removed worktree are found by their commit', async () => {
  const start = (commit) => ({
    type: 'attachment',
    attachment: { type: 'session_context', context: { gitStatus: `Recent commits:\n${commit} Start` } },
  });
  const { stdout: head } = await project.git('rev-parse', '--short', 'HEAD');
  log('removed', work(start(head), run('git push')), `${project.root}-feature`);
  log('foreign', work(start('abcdef012'), run('git push')), `${project.root}-other`);
  expect(await verdictOf('removed', 'no push')).toBe('broken');
  expect((await project.run(['sessions', 'foreign'])).stderr).toContain('session-not-found');
});

test("a key from the project's .env, or one that an earlier step named, is redacted", async () => {
  const other = 'Zq93LmXw81Vb7TtRk204';
  log('keys', work(run('env', `API_TOKEN=${other}`), run(`git push origin ${KEY} ${other}`)));
  const { stdout } = await project.run(['sessions', 'keys']);
  expect(stdout).toContain('git push origin [redacted] [redacted]');
  const seen = stdout + project.read('.trialbook/cache/sessions/grades.json');
  expect([KEY, other].filter((secret) => seen.includes(secret))).toEqual([]);
});

test('a scenario leaves out a prompt that was taken back, and names a commit that no branch holds', async () => {
  const { stdout: lost } = await project.git('commit-tree', 'HEAD^{tree}', '-m', 'Squashed');
  const context = { gitStatus: `Recent commits:\n${lost} Squashed` };
  log('rewound', [
    ask('Set b to 2.', { parentUuid: null }),
    { type: 'attachment', attachment: { type: 'session_context', context } },
    DONE,
    ask('Ship it.', { parentUuid: null }),
    given(WORDS),
    run('git push'),
    DONE,
  ]);
  const { json, stderr } = await project.json(['add', '--from-session', 'rewound']);
  const { task } = JSON.parse(project.read(json.added[0].file));
  expect([task.prompt, task.followUps]).toEqual(['Ship it.', undefined]);
  expect(stderr).toContain(`Tag ${lost.slice(0, 12)}`);
});
