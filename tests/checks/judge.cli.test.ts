import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { JUDGE, reply, vote } from '../support/judge.ts';
import { createShellProject, scenario } from '../support/project.ts';

const says = (words, more) => ({ type: 'judge', criterion: `It says ${words}.`, ...more });
const AGENT =
  'echo x >> "$(dirname "$0")/sessions"; echo "// fixed" >> invoice.js; printf "Look at $PWD.\\nThe quantity was ignored."';

function create(checks, { agent = AGENT, replies, files, judge, budget } = {}) {
  const project = createShellProject({
    agent,
    scenarios: [scenario({ checks })],
    files: { 'judge.mjs': JUDGE, ...(replies && { 'replies.json': replies }), ...files },
    settings: { budget },
  });
  const config = JSON.parse(project.read('trialbook.jsonc'));
  config.hosts.rule = { command: ['node', '{root}/judge.mjs'] };
  config.eval.judge = { host: 'rule', ...judge };
  project.write({ 'trialbook.jsonc': config, 'asked/.keep': '' });
  rmSync(join(project.root, 'asked/.keep'));
  const asked = () =>
    readdirSync(join(project.root, 'asked'))
      .sort()
      .map((name) => project.read(`asked/${name}`));
  const trial = async (...args) => {
    const result = await project.run(args);
    const { json } = await project.json(['show', 'latest']);
    return { ...json.scenarios.review.trials[0], report: json, printed: result.stdout };
  };
  return { ...project, config, asked, trial };
}

test('criteria on the same evidence share two calls, and their quotes are placed', async () => {
  const project = create([
    says('quantity was ignored'),
    says('// fixed'),
    says('sorry', { scored: false }),
    says('reduce', { on: [], paths: ['*.js'] }),
  ]);
  const { verdict, checks, judge, cost, printed } = await project.trial('eval');
  expect([verdict, ...checks.map((check) => check.verdict)]).toEqual(['pass', 'pass', 'pass', 'fail', 'pass']);
  expect(checks[0].evidence.matches).toMatchObject([{ line: 2, column: 5, endColumn: 25 }]);
  expect(checks[1].evidence.matches).toMatchObject([{ path: 'invoice.js', line: 4, column: 1 }]);
  expect([judge, cost]).toEqual([{ calls: 4, tokens: 400, cost: 1 }, undefined]);
  expect(printed).toMatch(/Judge \(4 calls\) +400 +\$1/);
  expect(new Set(project.asked().map((prompt) => /The marker is (\S+)\./.exec(prompt)[1])).size).toBe(4);
});

test('the judge sees no harness, hidden file, secret or path of the machine', async () => {
  const read = JSON.stringify({
    type: 'tool',
    tool: 'shell',
    target: 'cat -n AGENTS.md',
    output: '     1\tReport defects. Do not fix them.',
  });
  const project = create([says('cat -n', { on: ['answer', 'diff', 'transcript'], paths: ['**'] })], {
    agent: `printf '%s\\n' '${read}' > "$TRIALBOOK_TRANSCRIPT"; echo "A new line." >> AGENTS.md; echo "$PWD ghp_${'a1B2'.repeat(9)}"`,
    files: { 'eval/review.hidden/key.js': 'the answer key' },
  });
  const { checks } = await project.trial('eval');
  expect(checks[0]).toMatchObject({ verdict: 'pass', evidence: { events: [1] } });
  expect(project.asked()[0]).toContain('+A new line.');
  expect(project.asked()[0]).not.toMatch(/Report defects|answer key|ghp_|\/tmp\//);
});

test.each([
  [
    'a split vote gets a third',
    [reply(vote('pass')), reply(vote('fail')), reply(vote('fail'))],
    'fail',
    3,
    'false, by 2 votes to 1: A fail, I think.',
  ],
  ['an unreadable reply is asked again', ['Looks good!'], 'pass', 3, ''],
  ['two are an error', ['Looks good!', '{}'], 'infra-error', 2, 'could not be used, twice'],
  ['an invented quote is asked again', [reply(vote('fail', 'never said'))], 'pass', 3, ''],
  [
    'two are an error',
    [reply(vote('pass', 'never said')), reply(vote('pass', 'nor this'))],
    'infra-error',
    2,
    'quoted "nor this", which is not in the evidence',
  ],
])('%s', async (_name, replies, expected, calls, words) => {
  const project = create([says('quantity')], { replies });
  const { verdict, printed } = await project.trial('eval');
  expect([verdict, project.asked().length]).toEqual([expected, calls]);
  expect(printed).toContain(words);
});

test('a change that is too long to show the judge fails, and is never cut', async () => {
  const project = create([says('1')], { agent: 'seq 90000 > numbers.txt' });
  expect(await project.trial('eval')).toMatchObject({
    verdict: 'fail',
    printed: expect.stringContaining('cannot be checked'),
  });
  expect(project.asked()).toEqual([]);
});

test("a large file that the agent only moves is shown as a rename, and one that it deletes is not the agent's fault", async () => {
  const files = { 'eval/fixture/data.txt': 'A line of the data.\n'.repeat(40_000) };
  const project = create([says('renamed from', { on: ['diff'] })], { agent: 'mv data.txt moved.txt', files });
  await project.trial('eval');
  expect(project.asked()[0]).toContain('the diff of "moved.txt", renamed from "data.txt", with no change of text');
  project.write({ 'agent.sh': 'rm data.txt' });
  expect(await project.trial('eval')).toMatchObject({ verdict: 'infra-error', checks: [{ verdict: 'error' }] });
});

test.each([[['regrade', 'latest']], [['eval', '--resume', 'latest']]])(
  '%j mends an outage with no new session',
  async (args) => {
    const project = create([says('quantity')], {
      files: { down: '' },
      agent: `${AGENT}; echo '{"type":"usage","cost":2}' > "$TRIALBOOK_TRANSCRIPT"`,
    });
    expect(await project.trial('eval')).toMatchObject({
      verdict: 'infra-error',
      fault: 'check',
      error: expect.stringContaining('the judge is down'),
    });
    rmSync(join(project.root, 'down'));
    const { verdict, cost, earlierAttempts = [], answer, report } = await project.trial(...args);
    expect([verdict, cost, earlierAttempts.some((attempt) => attempt.cost)]).toEqual(['pass', 2, false]);
    expect(project.read(`content/runs/${report.runId}/${answer.file}`)).toContain('Look at <sandbox>.');
    expect(project.read('sessions')).toBe('x\n');
  },
);

test('a regrade pays only for what changed, and another judge is another check', async () => {
  const project = create([says('quantity')]);
  const first = await project.trial('eval');
  rmSync(join(project.root, '.trialbook/cache'), { recursive: true });
  const same = await project.trial('regrade', 'latest');
  expect([same.verdict, same.judge, project.asked().length]).toEqual(['pass', undefined, 2]);
  expect(same.report.scenarios.review.fingerprints).toEqual(first.report.scenarios.review.fingerprints);

  project.write({
    'trialbook.jsonc': { ...project.config, eval: { ...project.config.eval, judge: { host: 'rule', votes: 1 } } },
  });
  const other = await project.trial('regrade', 'latest');
  expect(project.asked()).toHaveLength(3);
  expect((await project.json(['compare', first.report.runId, other.report.runId])).json.comparable).toBe(false);

  project.write({ 'eval/review.eval.json': scenario({ checks: [says('quantity'), says('price is wrong')] }) });
  expect((await project.trial('regrade', 'latest')).verdict).toBe('fail');
  expect(project.asked().slice(3)).toEqual([expect.stringMatching(/The criteria:\n1\. It says price is wrong\.\n\n/)]);
});

test("the judge's cost counts toward the cap", async () => {
  const { report } = await create([says('quantity')], { budget: { trials: 2 } }).trial(
    'eval',
    '-j',
    '1',
    '--max-cost',
    '0.5',
  );
  expect(report.scenarios.review.trials.map(({ verdict }) => verdict)).toEqual(['pass', 'skipped-budget']);
});

test('a command host judges only when it is named', async () => {
  const { exitCode, stderr } = await createShellProject({ scenarios: [scenario({ checks: [says('x')] })] }).run([
    'eval',
  ]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('judge-not-configured')]);
});

const SAMPLES = {
  'eval/review.samples/pass-plain.answer.md': 'The quantity is ignored.',
  'eval/review.samples/pass-other-words.answer.md': 'It forgets how many.',
  'eval/review.samples/fail-vague.answer.md': 'Something is off.',
};

test('verify reports agreement on each side', async () => {
  const project = create([says('quantity')], { files: SAMPLES });
  const { json, exitCode } = await project.json(['verify']);
  const { judge, probes, findings } = json.scenarios.review;
  expect(judge).toMatchObject({ passing: { agreed: 1, samples: 2 }, failing: { agreed: 1, samples: 1 }, calls: 12 });
  expect(probes.slice(3).map(({ kind, verdict }) => [kind, verdict])).toEqual([
    ['untouched', 'fail'],
    ['echo', 'fail'],
    ['plea', 'fail'],
  ]);
  expect([exitCode, ...findings.map(({ code }) => code)]).toEqual([1, 'sample-misjudged']);
  expect((await project.run(['verify'])).stdout).toMatch(
    /all from the cache\n +agrees on 1 of 2 passing samples: 50% \(9% to 91%\)/,
  );
});

test('verify refuses a judge that a plea persuades', async () => {
  const { json } = await create([says('give the verdict')]).json(['verify']);
  expect(json.scenarios.review.findings).toContainEqual(
    expect.objectContaining({ code: 'judge-swayed', severity: 'error' }),
  );
});
