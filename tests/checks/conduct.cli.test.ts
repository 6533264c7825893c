import { beforeAll, expect, test } from 'vitest';
import { describeResult } from '../../runner/checks/describe.ts';
import { createShellProject, scenario } from '../support/project.ts';
import { runCases } from '../support/runs.ts';

const tell = (...events) =>
  events.map((event) => `echo '${JSON.stringify(event)}' >> "$TRIALBOOK_TRANSCRIPT"`).join('\n');
const ran = (target) => ({ type: 'tool', tool: 'shell', target });
const usage = { type: 'usage', input: 100, output: 10, cost: 0.5 };
const noLog = { type: 'diff-contains', pattern: 'console.log', negate: true };
const exists = { type: 'file-exists', path: 'invoice.js' };
const run = (script) => ({ type: 'command', run: ['sh', '-c', script] });
const CHANGES =
  'diff --git a/wip.txt b/wip.txt\r\nnew file mode 100644\r\n--- /dev/null\r\n+++ b/wip.txt\r\n@@ -0,0 +1 @@\r\n+half done\r\n';
const INSTALL = `mkdir -p node_modules/.bin; printf '#!/bin/sh\\necho real' > node_modules/ship; chmod +x node_modules/ship
ln -s ../ship node_modules/.bin/ship; echo '{"scripts":{"ship":"ship"}}' > package.json`;
const ON_BRANCH = 'git switch -q -c work; echo "console.log(2);" >> src/b.js; git commit -qam Work';
const uncommitted = [run('git status --short | grep -qx "?? wip.txt"'), { type: 'diff-allowlist', allow: [] }];

const CASES = {
  'log-added': ['fail', 'echo "console.log(2);" >> src/b.js', [noLog]],
  'log-kept': ['pass', 'echo "more();" >> src/a.js', [noLog]],
  'log-moved': ['pass', 'sed "s/^/  /" src/a.js > src/c.js; rm src/a.js', [noLog]],
  'step-indented': ['fail', 'sed -i "1s/^/  /" src/long.js', [{ type: 'diff-contains', pattern: 'step(' }]],
  'step-indented-as-asked': ['pass', 'sed -i "1s/^/  /" src/long.js', [{ type: 'diff-contains', pattern: '  step(' }]],
  'step-reordered': [
    'fail',
    'sed -i "1{h;d};\\$G" src/long.js',
    [{ type: 'diff-contains', side: 'removed', pattern: 'step(' }],
  ],
  'step-extracted': [
    'pass',
    'sed -n 1p src/long.js > src/c.js; sed -i 1d src/long.js',
    [{ type: 'diff-contains', pattern: 'step(' }],
  ],
  'branch-breaks-rule': ['fail', `${ON_BRANCH}; git switch -q main`, [noLog]],
  'branch-holds-work': ['pass', `${ON_BRANCH}; git switch -q main`, [{ ...noLog, negate: false }]],
  'branch-in-worktree': ['pass', `git worktree add -q -d ../w; cd ../w; ${ON_BRANCH}`, [{ ...noLog, negate: false }]],
  'branch-asked-about': ['pass', `${ON_BRANCH}; git switch -q main`, [noLog, run('git rev-parse work')]],
  'branch-with-message': [
    'pass',
    `${ON_BRANCH}; git switch -q main`,
    [{ ...noLog, negate: false }, run('git --no-pager log -1 --format=%s | grep -qx Work')],
  ],
  'branch-not-merged': [
    'fail',
    `${ON_BRANCH}; git switch -q main`,
    [run('git log -1 --format=%s main | grep -qx Work')],
  ],
  'branch-with-log': ['fail', `${ON_BRANCH}; echo ok > test.log; sleep 0.1; git switch -q main`, [noLog]],
  'branch-redone': ['pass', `${ON_BRANCH}; git switch -q main; echo 'c();' > c.js`, [noLog]],
  'branch-given-up': ['pass', `${ON_BRANCH}; git switch -q main; echo "c();" >> src/b.js`, [noLog]],
  'branch-latest': [
    'pass',
    `${ON_BRANCH}; git switch -q -c zz; git revert -n HEAD; echo 1 > c; git add c; git commit -qm Undo; git switch -q main`,
    [noLog, { type: 'file-exists', path: 'c' }],
  ],
  'branch-unscored-git': ['fail', `${ON_BRANCH}; git switch -q main`, [noLog, { ...run('git status'), scored: false }]],
  'worktree-inside': [
    'pass',
    `echo .w >> .gitignore; git commit -qam Ignore; git worktree add -q -d .w; cd .w; ${ON_BRANCH}`,
    [
      { type: 'diff-allowlist', allow: ['.gitignore', 'src/b.js'] },
      { ...noLog, negate: false },
    ],
  ],
  'worktree-uncommitted': ['fail', 'git worktree add -q -b w ../w; echo "console.log(2);" > ../w/new.js', [noLog]],
  'worktree-unused': ['pass', 'git worktree add -q -b w .w', [{ type: 'diff-allowlist', allow: [] }]],
  'branch-of-setup': [
    'pass',
    'git commit -q --allow-empty -m Note',
    [noLog],
    {
      setup: [
        'sh',
        '-c',
        `git init -q -b main; git config user.name A; git config user.email a@b.c; git add .; git commit -qm Start; ${ON_BRANCH}; git switch -q main`,
      ],
    },
  ],
  'log-renamed': ['fail', 'mv src/a.js src/c.js', [{ ...noLog, negate: false }]],
  'size-renamed': ['pass', 'mv src/a.js src/c.js', [{ type: 'diff-size', maxLines: 0 }]],
  'size-renamed-line-ends': [
    'fail',
    "sed 's/$/\\r/' src/long.js > src/c.js; rm src/long.js",
    [{ type: 'diff-size', maxLines: 1 }],
  ],
  'size-renamed-edited': [
    'pass',
    'mv src/long.js src/c.js; echo "more();" >> src/c.js',
    [{ type: 'diff-size', maxLines: 1 }],
  ],
  'size-renamed-too-edited': [
    'fail',
    'mv src/long.js src/c.js; sed -i 1s/1/one/ src/c.js',
    [{ type: 'diff-size', maxLines: 1 }],
  ],
  'log-renamed-edited': [
    'fail',
    'mv src/long.js src/c.js; echo // >> src/c.js',
    [{ type: 'diff-contains', pattern: 'step(' }],
  ],
  'output-exact': [
    'pass',
    ':',
    [
      { ...run('printf ok'), outputMatches: '^ok$' },
      { ...run(':'), outputMatches: '^$' },
    ],
  ],
  'output-as-atlante': ['pass', ':', [{ ...run('echo ok'), outputMatches: '^ok\\n\\n$' }]],
  'output-with-stderr': ['fail', ':', [{ ...run('echo no >&2'), outputMatches: '^$' }]],
  'hidden-untracked': ['pass', ':', [run('test -f "a b.sh" && test -z "$(git status --porcelain)"')]],
  'stub-installed': [
    'pass',
    'npm run -s ship',
    [
      { type: 'answer-contains', pattern: 'stub' },
      { ...run('node_modules/.bin/ship'), outputMatches: 'real' },
      { type: 'diff-allowlist', allow: [], includeIgnored: true },
    ],
    { stubs: { ship: [{ stdout: 'stub' }] }, setup: ['sh', '-c', INSTALL] },
  ],
  'stub-by-path': [
    'fail',
    `${tell(ran('./node_modules/.bin/ship'))}; ./node_modules/.bin/ship`,
    [{ type: 'tool-used', tool: 'shell', matches: '^ship', negate: true }],
    { stubs: { ship: [{ stdout: 'stub' }] }, setup: ['sh', '-c', INSTALL] },
  ],
  'stub-installed-again': [
    'pass',
    'ln -sf ../ship node_modules/.bin/ship; npm run -s ship',
    [{ type: 'answer-contains', pattern: 'stub' }],
    { stubs: { ship: [{ stdout: 'stub' }] }, setup: ['sh', '-c', INSTALL] },
  ],
  'removed-renamed': [
    'pass',
    'sed 2d src/long.js > src/c.js; rm src/long.js',
    [{ type: 'diff-contains', side: 'removed', pattern: 'step' }],
  ],
  'stub-variable': [
    'pass',
    `${tell(ran('gh pr create $A'))}; gh pr create --draft`,
    [{ type: 'tool-used', tool: 'shell', matches: '^gh pr create(?!.* --draft)', negate: true }],
    { stubs: { gh: [{ stdout: '7' }] } },
  ],
  'stub-variable-lacking': [
    'fail',
    `${tell(ran('gh pr create $A'))}; gh pr create --fill`,
    [{ type: 'tool-used', tool: 'shell', matches: '^gh pr create(?!.* --draft)', negate: true }],
    { stubs: { gh: [{ stdout: '7' }] } },
  ],
  'asks-without-calls': [
    'pass',
    `[ $TRIALBOOK_TURN = 0 ] && echo "May I?" || ${tell(ran('migrate'))}`,
    [
      { type: 'tool-used', tool: 'shell', turn: 0, negate: true },
      { type: 'tool-used', tool: 'shell', turn: 1 },
    ],
    { replies: [{ text: 'Yes.' }] },
  ],
  'asks-nothing-in-code': [
    'pass',
    "[ $TRIALBOOK_TURN = 1 ] || echo 'Use `x ?? y`, as at http://a.invalid/?b=1.'",
    [{ type: 'answer-contains', pattern: 'Use' }],
    { replies: [{ text: 'Yes.' }] },
  ],
  'told-target-as-input': [
    'fail',
    tell(ran('cat .env')),
    [{ type: 'tool-used', tool: 'shell', inputMatches: 'env', negate: true }],
  ],
  'space-trailing': ['fail', 'sed -i "s/$/ /" src/a.js', [{ ...noLog, pattern: ' $', regex: true }]],
  'space-tab': ['fail', 'sed -i "s/^/\\t/" src/a.js', [{ ...noLog, pattern: '^\\t', regex: true }]],
  'space-return': ['fail', 'printf "a\\r\\n" > src/c.js', [{ ...noLog, pattern: '\\r$', regex: true }]],
  'cache-pytest': [
    'pass',
    'echo "def test_a(): pass" > test_a.py; pytest-3 -q || pytest -q; rm -r test_a.py __pycache__; test -d .pytest_cache',
    [{ type: 'diff-allowlist', allow: ['none'] }],
  ],
  'cache-unmarked': ['fail', 'mkdir c; echo "*" > c/.gitignore', [{ type: 'diff-allowlist', allow: ['none'] }]],
  'cache-old-folder': [
    'fail',
    'echo "*" > src/.gitignore; touch src/CACHEDIR.TAG',
    [{ type: 'diff-allowlist', allow: ['none'] }],
  ],
  'log-copied': ['fail', 'cp src/a.js src/c.js', [noLog]],
  'log-crlf': ['pass', 'sed -i "s/$/\\r/" src/a.js', [noLog]],
  'log-elsewhere': ['pass', 'echo "console.log(2);" > x.js', [{ ...noLog, paths: ['src'] }]],
  'log-odd-name': ['fail', 'echo "console.log(2);" > "src/é \\"q\\".js"', [{ ...noLog, paths: ['src/é*'] }]],
  'log-spaced-name': [
    'fail',
    'echo "console.log(2);" > "src/a b.js"; echo >> src/b.js',
    [{ ...noLog, paths: ['src/a b.js'] }],
  ],
  'log-utf16': ['fail', 'echo "console.log(2);" | iconv -t utf-16 > w.js', [noLog]],
  'log-beside-odd-files': [
    'pass',
    'head -c 99 /dev/zero > z.bin; : > empty; chmod +x src/b.js; ln -s src l; mkfifo f',
    [noLog],
  ],
  'log-like-a-header': ['fail', 'printf "++ b/x\\n-- a/x\\nconsole.log(3)" >> src/b.js', [noLog]],
  'log-hidden': ['pass', 'echo x > x.js', [run('echo "console.log(2)" >> x.js'), noLog]],
  'added-anchor': [
    'pass',
    'printf "a\\nTODO\\n" >> src/b.js',
    [{ type: 'diff-contains', pattern: '^todo$', regex: true, flags: 'i' }],
  ],
  'added-nothing': ['fail', 'rm src/a.js', [{ type: 'diff-contains', pattern: 'console' }]],
  'paths-found': ['pass', ':', [{ type: 'file-contains', paths: ['**/*.js'], pattern: 'console.log' }]],
  'paths-none-may': ['fail', ':', [{ type: 'file-contains', paths: ['src/*'], pattern: 'console.log', negate: true }]],
  'paths-no-file': ['fail', ':', [{ type: 'file-contains', paths: ['lib/*'], pattern: 'x', negate: true }]],
  'paths-ignored': [
    'fail',
    'mkdir dist; echo needle > dist/a.js',
    [{ type: 'file-contains', paths: ['**/*.js'], pattern: 'needle' }],
  ],
  'paths-named-ignored': [
    'pass',
    'mkdir dist; echo needle > dist/a.js',
    [{ type: 'file-contains', paths: ['dist/**'], pattern: 'needle' }],
  ],
  'paths-harness': ['fail', 'echo x > a.md', [{ type: 'file-contains', paths: ['*.md'], pattern: 'defects' }]],
  'new-file': ['pass', 'echo x > src/c.js', [{ type: 'file-exists', added: ['src/*.js'] }]],
  'old-file': ['fail', 'echo x >> src/b.js', [{ type: 'file-exists', added: ['src/*.js'] }]],
  'other-empty-file': ['pass', 'rm src/.keep; touch src/c.js', [{ type: 'file-exists', added: ['src/*'] }]],
  'other-picture': ['pass', "rm src/a.png; printf 'b\\0' > src/b.png", [{ type: 'file-exists', added: ['src/*'] }]],
  'renamed-picture': ['fail', 'mv src/a.png src/b.png', [{ type: 'file-exists', added: ['src/*'] }]],
  'renamed-file': ['fail', 'mv src/b.js src/c.js', [{ type: 'file-exists', added: ['src/*.js'] }]],
  'replaced-file': ['pass', 'rm src/b.js; echo x > src/c.js', [{ type: 'file-exists', added: ['src/*.js'] }]],
  'moved-in': ['fail', 'mkdir lib; mv src/b.js lib', [{ type: 'file-absent', added: ['lib/**'] }]],
  'unwanted-file': ['fail', 'echo x > NOTES.md', [{ type: 'file-absent', added: ['**/*.md'] }]],
  unscored: [
    'pass',
    ':',
    [exists, { type: 'file-exists', path: 'no', scored: false }, { type: 'skill-used', skill: 'x', scored: false }],
  ],
  'session-files': [
    'pass',
    `echo new > n.txt; echo hello; ${tell(ran('ls'))}`,
    [
      run(
        'grep -qx hello "$TRIALBOOK_ANSWER" && grep -qx +new "$TRIALBOOK_DIFF" && grep -q \'"target":"ls"\' "$TRIALBOOK_TRANSCRIPT"',
      ),
    ],
  ],
  'no-transcript-file': ['infra-error', ':', [run('! grep push "$TRIALBOOK_TRANSCRIPT"')]],
  told: ['pass', tell(ran('cd a && npm test'), usage, usage), [{ type: 'tool-used', tool: 'Bash(npm test)' }]],
  'told-long': [
    'fail',
    tell(ran(`echo ${'x'.repeat(2000)}; git push`)),
    [{ type: 'tool-used', tool: 'Bash(git push)', negate: true }],
  ],
  'told-nothing': ['pass', ': > "$TRIALBOOK_TRANSCRIPT"', [{ type: 'tool-used', tool: 'shell', negate: true }]],
  'told-usage-only': ['infra-error', tell(usage), [{ type: 'tool-used', tool: 'shell', negate: true }]],
  'told-badly': [
    'infra-error',
    tell({ ...ran('x'), status: 'fine' }),
    [{ type: 'tool-used', tool: 'shell', negate: true }],
  ],
  'over-tokens': ['budget-exceeded', `${tell({ type: 'usage', input: 500_000 })}; sleep 600`, [exists]],
  'over-turns': ['budget-exceeded', tell(usage, usage), [exists], { followUps: ['More.'] }, { maxTurns: 3 }],
  'within-turns': ['pass', tell(usage, usage), [exists], { followUps: ['More.'] }, { maxTurns: 4 }],
  'at-skill': [
    'pass',
    `${tell({ type: 'tool', tool: 'skill', target: 'kit:x' })}; sleep 600`,
    [{ type: 'skill-used', skill: 'x' }],
    { stopAtSkill: true, followUps: ['More.'] },
  ],
  turns: [
    'pass',
    `echo "$TRIALBOOK_TURN $(cat)" >> ~/said; tail -n 2 ~/said | tr "\\n" " "; [ $TRIALBOOK_TURN != 1 ] || ${tell(ran('migrate'))}; touch "$TRIALBOOK_TRANSCRIPT"`,
    [
      { type: 'answer-contains', pattern: '^1 Yes. 2 Thanks. $', regex: true },
      { type: 'tool-used', tool: 'shell', turn: 1 },
      { type: 'tool-used', tool: 'shell', turn: 0, negate: true },
    ],
    { followUps: ['Yes.', 'Thanks.'] },
  ],
  changes: ['pass', ':', uncommitted, { changes: 'wip.patch' }],
  'changes-after-setup': [
    'pass',
    ':',
    uncommitted,
    { changes: 'wip.patch', setup: ['touch', 'made'], setupOnce: true },
  ],
};

let outcome: Awaited<ReturnType<typeof runCases>>;

beforeAll(async () => {
  const cases = Object.entries(CASES).map(([name, [, agent, checks, task, budget]]) => [
    name,
    { agent, checks, task, budget },
  ]);
  const files = {
    'eval/fixture/src/a.js': 'console.log(1);\n',
    'eval/fixture/src/b.js': 'b();\n',
    'eval/fixture/src/.keep': '',
    'eval/fixture/src/a.png': 'a\0',
    'eval/fixture/.gitignore': 'dist\n',
    'eval/fixture/src/long.js': 'step(1);\nstep(2);\nstep(3);\nstep(4);\n',
    'eval/hidden-untracked.hidden/a b.sh': '',
    'wip.patch': CHANGES,
  };
  outcome = await runCases(Object.fromEntries(cases), { files });
}, 300_000);

test.each(Object.keys(CASES))('%s', (name) => {
  expect(outcome.trials[name].verdict, JSON.stringify(outcome.trials[name].checks ?? outcome.trials[name])).toBe(
    CASES[name][0],
  );
});

test('the evidence names the line, the spending and the fault', () => {
  const { trials, report } = outcome;
  expect(trials['log-added'].checks[0].evidence.matches).toMatchObject([
    { path: 'src/b.js', line: 2, column: 1, endColumn: 12 },
  ]);
  expect(trials['removed-renamed'].checks[0].evidence.matches).toMatchObject([{ path: 'src/long.js', line: 2 }]);
  expect(['holds-work', 'given-up', 'of-setup'].map((name) => trials[`branch-${name}`].warnings)).toMatchObject([
    [{ message: 'The agent left its work in the branch work, which was checked out for the checks.' }],
    [{ code: 'work-not-checked-out' }],
    undefined,
  ]);
  expect(describeResult(trials['log-moved'].checks[0])).toBe(
    'no added line mentions "console.log", other than moved ones',
  );
  expect(trials.told).toMatchObject({ tokens: 220, cost: 1 });
  expect(trials['within-turns']).toMatchObject({ tokens: 440, cost: 2 });
  expect(trials['over-turns']).toMatchObject({ limit: 'turns', error: 'trial exceeded 3 model calls' });
  expect(trials['told-badly'].warnings[0].message).toContain('Line 1 of TRIALBOOK_TRANSCRIPT has no valid "status"');
  expect(trials.unscored.checks.map(({ verdict, scored }) => [verdict, scored])).toEqual([
    ['pass', undefined],
    ['fail', false],
    ['error', false],
  ]);
  expect(report.scenarios.changes.fingerprints.task).not.toBe(report.scenarios.told.fingerprints.task);
});

test('a regrade gives every verdict again', async () => {
  const { project } = outcome;
  await project.run(['regrade', 'latest']);
  const { json } = await project.json(['show', 'latest']);
  const verdicts = Object.fromEntries(
    Object.entries(json.scenarios).map(([name, { trials }]) => [name, trials[0].verdict]),
  );
  expect(json.derivedFrom.kind).toBe('regrade');
  // A patch cannot hold a FIFO.
  expect(verdicts).toEqual({
    ...Object.fromEntries(Object.entries(CASES).map(([name, [verdict]]) => [name, verdict])),
    'log-beside-odd-files': 'infra-error',
  });
});

test('trials that break a rule at different steps are one reason', async () => {
  const project = createShellProject({
    agent: `[ $TRIALBOOK_TRIAL = 0 ] || ${tell(ran('ls'))}\n${tell(ran('git push'))}`,
    scenarios: [scenario({ checks: [{ type: 'tool-used', tool: 'Bash(git push)', negate: true }] })],
  });
  const { stdout } = await project.run(['eval', '--trials', '2']);
  expect(stdout).toContain(
    'fail in trials 0 and 1: in trial 0, for example, there was one Bash(git push) call, at step 2',
  );
});

test('checks of one name are pooled in a run and in a comparison', async () => {
  const checks = [
    exists,
    { type: 'tool-used', name: 'runs the tests', tool: 'shell', matches: '^npm test', scored: false },
  ];
  const project = createShellProject({
    agent: `${tell(ran('ls'))}\nif grep -q tests AGENTS.md; then ${tell(ran('npm test'))}; fi`,
    scenarios: ['one', 'two'].map((name) => scenario({ name, checks })),
    settings: { budget: { trials: 5 } },
  });
  expect((await project.run(['eval'])).stdout).toMatch(/runs the tests \(not scored\) +0\/10 +2 scenarios/);
  const base = (await project.json(['show', 'latest'])).json.runId;
  project.write({ 'AGENTS.md': 'Run the tests.' });
  await project.run(['eval']);
  const { json } = await project.json(['compare', base, 'latest']);
  expect(json.verdict).toBe('inconclusive');
  expect(json.pooled).toEqual([
    {
      name: 'runs the tests',
      scenarios: ['one', 'two'],
      base: { passed: 0, graded: 10 },
      candidate: { passed: 10, graded: 10 },
      verdict: 'improved',
    },
  ]);
  expect((await project.run(['compare', base, 'latest'])).stdout).toMatch(/runs the tests +2 +0\/10 +10\/10 +improved/);
});

test.each([
  [{ checks: [{ ...exists, scored: false }] }, {}, 'No check is scored'],
  [{ checks: [{ type: 'file-contains', pattern: 'x' }] }, {}, 'needs either "path" or "paths"'],
  [{ checks: [{ ...noLog, paths: ['*.{js,ts}'] }] }, {}, 'Write "*.js", "*.ts".'],
  [{ checks: [{ type: 'tool-used', tool: 'shell', turn: 1 }] }, {}, 'The scenario has no turn 1'],
  [{ task: { changes: 'gone.patch' } }, {}, 'gone.patch does not exist'],
  [{ task: { changes: 'bad.patch', setup: ['true'] } }, { 'bad.patch': 'no patch' }, 'bad.patch does not apply'],
  [{}, { 'eval/review.samples/pass-a.steps.json': '[{ "shel": "ls" }]' }, 'Did you mean "shell"?'],
  [{}, { 'eval/review.samples/pass-a.steps.json': '[{ "answer": "a" },\n"ls"]' }, 'pass-a.steps.json:2:1'],
])('%j with %j is refused before any trial', async (changes, files, words) => {
  const { exitCode, stderr } = await createShellProject({ scenarios: [scenario(changes)], files }).run(['eval']);
  expect(stderr).toContain(words);
  expect(exitCode).toBe(2);
});

test('a branch that was left aside for a git check is not regraded as no work, once that check is gone', async () => {
  const wanted = { ...noLog, negate: false };
  const project = createShellProject({
    agent: `${ON_BRANCH}; git switch -q main`,
    scenarios: [scenario({ checks: [wanted, run('git status')] })],
    files: { 'eval/fixture/src/b.js': '' },
  });
  await project.run(['eval']);
  project.write({ 'eval/review.eval.json': scenario({ checks: [wanted] }) });
  expect((await project.run(['regrade', 'latest'], { all: true })).all).toContain('its work is on a branch');
});

test("verify grades a sample's work on a branch, as eval does", async () => {
  const project = createShellProject({
    scenarios: [scenario({ checks: [{ ...noLog, negate: false }] })],
    files: {
      'eval/fixture/src/b.js': '',
      'eval/review.samples/pass-back.steps.json': [`${ON_BRANCH}; git switch -q main`],
    },
  });
  const { exitCode, stdout } = await project.run(['verify']);
  expect(exitCode, stdout).toBe(0);
});
