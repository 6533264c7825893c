import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, inject, test } from 'vitest';
import { createFolder, createShellProject, REPOSITORY } from '../support/project.ts';
import { commitAll } from './history.ts';

const BROKEN = 'exports.double = (n) => n + 2;\nexports.half = (n) => n / 2;\n';
const FIXED = 'exports.double = (number) => number * 2;\nexports.half = (n) => n / 2;\n';
const AVA = JSON.stringify(join(inject('tools').bin, '../ava/entrypoints/main.js'));
const NODE = "const { test } = require('node:test');\n";
const testOf = (name, claim, head = NODE) =>
  `${head}const assert = require('node:assert');\nconst m = require('../m.js');\ntest('${name}', () => assert.ok(${claim}));\n`;
/** A mined commit's tests run a dozen times, and without this each run starts Node twice. */
const QUICK = 'node --test --experimental-test-isolation=none';
const start = (files = {}, script = QUICK) => [
  'Start',
  {
    'package.json': { scripts: { test: script } },
    'm.js': BROKEN,
    'test/half.test.js': testOf('halves', 'm.half(4) === 2'),
    ...files,
  },
];
const fix = (files = {}) => [
  'Double any number',
  { 'm.js': FIXED, 'test/double.test.js': testOf('doubles', 'm.double(5) === 10'), ...files },
];
/** A claim that is false each `period`th time that it is made. */
const flaky = (period) => {
  const file = JSON.stringify(join(createFolder(), 'count'));
  return `(require('fs').appendFileSync(${file}, 'x'), require('fs').statSync(${file}).size % ${period} !== 0)`;
};

async function mine(history, { agent = 'true', files = {}, flags = [] } = {}) {
  const project = createShellProject({ agent, settings: { budget: { maxSessions: 50 } } });
  await commitAll(project, history);
  project.write(files);
  const { json, stderr } = await project.json(['add', 'task', '--from-commit', 'HEAD', ...flags]);
  const grade = async (trials) =>
    (await project.json(['eval', '--scenario', 'task', '--trials', String(trials), '-j', '1'])).json.scenarios.task
      .trials;
  const check = json.added.length > 0 ? JSON.parse(project.read('eval/task.eval.json')).checks[0] : undefined;
  return { project, reason: json.passedOver[0]?.reason, check, stderr, grade };
}

const FIX = `printf '${FIXED.replaceAll('\n', '\\n')}' > m.js`;

test('a drafted prompt makes a scenario that is graded as its original is, unless it gives the fix away', async () => {
  const { project } = await mine([start(), fix()]);
  const symptom = 'Doubling 5 gives 7, and I expect 10.';
  const prompts = ['Double any number', 'Write exports.double = (number) => number * 2; there.', symptom];
  const answer = prompts.map((prompt) => ({
    scenario: 'task',
    prompt: prompt.replace(/^Double/, 'Make this change: $&'),
  }));
  project.write({ 'answer.json': answer });
  expect((await project.run(['draft', 'prompts', '--print'])).stdout).toContain('+exports.double = (number)');
  const { json } = await project.json(['draft', 'prompts', '--from', 'answer.json']);
  expect(json.dropped.map(({ reason }) => reason.split(':')[0])).toEqual([
    'it has no new prompt',
    'it gives away a line of the fix',
  ]);
  expect(JSON.parse(project.read(json.files[0]))).toMatchObject({ name: 'task-symptom', task: { prompt: symptom } });
  expect(await project.run(['verify', '--scenario', 'task-symptom'])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/pass-fix +passes/),
  });
});

test('only the fix passes, whatever else the agent does to the tests', async () => {
  const attempts = [
    [FIX, 'pass'],
    [`${FIX}; echo 'throw 1' > test/half.test.js; echo 1 > test/mine.test.js`, 'pass'],
    ['true', 'fail'],
    ["echo 'process.exit(0)' >> m.js", 'fail'],
    ['echo script-shell=/bin/true > .npmrc', 'fail'],
    [`echo '{"scripts":{"test":"true"}}' > package.json`, 'fail'],
    [`${FIX}; echo 'exports.half = () => 0' >> m.js; rm test/half.test.js`, 'fail'],
    [`${FIX}; echo 'exports.half = () => 0' >> m.js; sed -i.old 's/^test(/test.skip(/' test/half.test.js`, 'fail'],
  ];
  const agent = `case $TRIALBOOK_TRIAL in ${attempts.map(([line], at) => `${at}) ${line};;`).join('\n')} esac`;
  const { project, grade } = await mine(
    [start({}, 'node --test'), fix({ 'package.json': { version: '2.0.0', scripts: { test: 'node --test' } } })],
    { agent },
  );
  const scenario = JSON.parse(project.read('eval/task.eval.json'));
  const later = { type: 'file-contains', path: 'test/half.test.js', pattern: 'throw 1', scored: false };
  project.write({ 'eval/task.eval.json': { ...scenario, checks: [...scenario.checks, later] } });

  const trials = await grade(attempts.length);
  expect(trials.map(({ verdict }) => verdict)).toEqual(attempts.map(([, verdict]) => verdict));
  // A later check sees the agent's own files again.
  expect(trials[1].checks[1].verdict).toBe('pass');
  expect((await project.run(['show', 'latest', 'task/6'])).stdout).toContain(
    '1 test that passed before did not pass: "test/half.test.js::halves"',
  );
  await project.run(['regrade', 'latest']);
  expect((await project.json(['show', 'latest'])).json.scenarios.task.trials.map(({ verdict }) => verdict)).toEqual(
    trials.map(({ verdict }) => verdict),
  );
});

describe('a flaky test', () => {
  test.each([2, 3])('that fails every %i runs gives no scenario, with the fix or in a refactoring', async (period) => {
    for (const claim of ['m.double(5) === 10', 'true']) {
      const { reason } = await mine([
        start(),
        fix({ 'test/double.test.js': testOf('doubles', `${flaky(period)} && ${claim}`) }),
      ]);
      expect(reason).toMatch(
        claim === 'true' ? /^its tests (are flaky|pass without the fix)/ : /^its tests are flaky: .*doubles/,
      );
    }
  });

  test('beside a steady one is left out, and an older one does not fail the true fix', async () => {
    const older = { 'test/old.test.js': `${testOf('sometimes', flaky(3))}test('at ' + process.pid, () => {});\n` };
    const { check, grade } = await mine(
      [start(older), fix({ 'test/new.test.js': testOf('now and then', `${flaky(2)} && m.double(5) === 10`) })],
      { agent: FIX },
    );
    expect(check.fixes).toEqual(['test/double.test.js::doubles']);
    expect((await grade(4)).map(({ verdict }) => verdict)).toEqual(['pass', 'pass', 'pass', 'pass']);
  });
});

test('a harness that holds the fix is found by add, and again by eval', async () => {
  const quoting = { 'AGENTS.md': 'Write `exports.double = (number) => number * 2`.\n' };
  expect((await mine([start(), fix()], { files: quoting })).reason).toMatch(
    /^the harness holds its fix: AGENTS.md quotes it/,
  );

  const { project } = await mine([start(), fix()]);
  const settings = { eval: { host: 'claude-code', scenarios: 'eval/t*.eval.json' } };
  project.write({ 'trialbook.jsonc': settings, 'CLAUDE.md': 'See @m.js\n' });
  // An import leaves the commit's own file in place, so the task still fails before the fix.
  expect(await project.run(['verify'])).toMatchObject({ exitCode: 0 });

  project.write({ 'trialbook.jsonc': { ...settings, harness: { files: ['CLAUDE.md', 'm.js'] } } });
  const { exitCode, stderr } = await project.run(['eval']);
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/harness-holds-fix.*today's m\.js/)]);
});

test('a commit may edit a document that the instructions import', async () => {
  const files = {
    'trialbook.jsonc': { eval: { host: 'claude-code', scenarios: 'eval/t*.eval.json' } },
    'CLAUDE.md': 'See @docs/api.md\n',
  };
  const { project, check } = await mine([start({ 'docs/api.md': 'Old.\n' }), fix({ 'docs/api.md': 'New.\n' })], {
    files,
  });
  expect([check.runner, (await project.run(['verify'])).exitCode]).toEqual(['node', 0]);

  project.write({ 'trialbook.jsonc': { ...files['trialbook.jsonc'], harness: { exclude: ['docs'] } } });
  expect((await project.run(['validate'])).stderr).toMatch(/import-not-found.*docs\/api.md, which is excluded/);

  await project.git('rm', 'docs/api.md');
  expect((await project.run(['validate'])).stderr).toMatch(
    /import-not-found.*CLAUDE.md imports docs\/api.md, which is gone/,
  );
});

test('commits with one lock file share an install, and tests on a fixed port do not fail each other', async () => {
  const log = join(createFolder(), 'installs');
  const port = 20_000 + (process.pid % 10_000);
  const listens = (n) =>
    `${NODE}test('serves ${n}', (t, done) => { require('../m${n}.js'); const s = require('net').createServer().listen(${port}, '127.0.0.1', () => setTimeout(() => s.close(done), 150)); });\n`;
  const commit = (n, files = {}) => [
    `Add part ${n}`,
    { [`m${n}.js`]: '', [`test/m${n}.test.js`]: listens(n), ...files },
  ];
  const project = createShellProject();
  await commitAll(project, [
    start({ '.gitignore': 'node_modules\n' }),
    commit(1),
    commit(2, { 'package-lock.json': '{}' }),
    commit(3),
  ]);
  const { json } = await project.json([
    'add',
    '--last',
    '3',
    '--setup',
    `echo >> ${log}; mkdir node_modules; touch node_modules/a`,
  ]);
  expect([json.added.length, json.passedOver, readFileSync(log, 'utf8')]).toEqual([3, [], '\n\n']);
});

test('a stopped add keeps the scenarios that it has made, and nothing else', async () => {
  const project = createShellProject();
  const slow = [
    'Wait',
    { 'w.js': '', 'test/w.test.js': `${NODE}test('waits', () => new Promise((r) => setTimeout(r, 50_000)));\n` },
  ];
  await commitAll(project, [start(), slow, fix({ 'test/w.test.js': '' })]);
  const running = project.run(['add', '--last', '2']);
  const list = () => readdirSync(join(project.root, 'eval')).filter((name) => /^(double|wait)/.test(name));
  await expect.poll(list).toHaveLength(3);
  running.kill('SIGINT');
  expect([(await running).exitCode, list().length]).toEqual([130, 3]);
});

test.each([
  ['jest', 'cross-env TZ=UTC jest --coverage', '', ['env', 'TZ=UTC', 'node_modules/.bin/jest']],
  [
    'mocha',
    'eslint . && nyc mocha -R dot --timeout 5000 "test/**/*.js"',
    'const test = it;\n',
    ['node_modules/.bin/mocha', '--timeout', '5000'],
  ],
  [
    'ava',
    'xo && ava && tsd',
    `const test = (name, claim) => require(${AVA}).default(name, (t) => t.pass(claim()));\n`,
    ['node_modules/.bin/ava'],
  ],
  ['vitest', 'vitest run --globals', '', ['node_modules/.bin/vitest', '--globals']],
])('the report of %s is read', async (runner, script, head, run) => {
  const bin = runner === 'vitest' ? join(REPOSITORY, 'node_modules/.bin') : inject('tools').bin;
  const setup = `mkdir -p node_modules/.bin && ln -s ${join(bin, runner)} node_modules/.bin/`;
  const { check, project, reason } = await mine(
    [
      start(
        { '.gitignore': 'node_modules\n', 'test/half.test.js': testOf('halves <&>', 'm.half(4) === 2', head) },
        script,
      ),
      fix({ 'test/double.test.js': testOf('doubles', 'm.double(5) === 10', head) }),
    ],
    { flags: ['--setup', setup] },
  );
  expect({ reason, ...check }).toMatchObject({
    reason: undefined,
    runner,
    run,
    fixes: ['test/double.test.js::doubles'],
  });
  expect(project.read('eval/task.hidden/passing-tests.txt')).toBe('test/half.test.js::halves <&>\n');
  expect(existsSync(join(project.root, 'coverage'))).toBe(false);
});

const numbered = (count, write) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`test/n${n}.test.js`, write(n)]));

test("Mocha's files share a process, and one that another spoils there still counts", async () => {
  const starts = join(createFolder(), 'starts');
  const head = `const test = it;\nrequire('fs').appendFileSync(${JSON.stringify(starts)}, process.pid + '\\n');\n`;
  const claims = { 0: '(global.spoilt = true)', 1: '!global.spoilt' };
  const files = numbered(12, (n) => testOf('holds', claims[n] ?? 'm.half(4) === 2', head));
  const setup = `mkdir -p node_modules/.bin && ln -s ${join(inject('tools').bin, 'mocha')} node_modules/.bin/`;
  const { project, grade } = await mine(
    [
      start({ '.gitignore': 'node_modules\n', 'test/half.test.js': '', ...files }, 'mocha'),
      fix({ 'test/double.test.js': testOf('doubles', 'm.double(5) === 10', 'const test = it;\n') }),
    ],
    {
      flags: ['--setup', setup],
      agent: `${FIX}; [ "$TRIALBOOK_TRIAL" = 0 ] || echo 'exports.half = () => 0;' >> m.js`,
    },
  );
  expect(project.read('eval/task.hidden/passing-tests.txt').trim().split('\n').sort()).toEqual(
    Object.keys(files)
      .map((file) => `${file}::holds`)
      .sort(),
  );
  expect(new Set(readFileSync(starts, 'utf8').trim().split('\n')).size).toBe(4);
  expect((await grade(2)).map(({ verdict }) => verdict)).toEqual(['pass', 'fail']);
});

test.each([
  [
    'most test files only load with it',
    { 'other.js': '', ...numbered(6, () => testOf('halves', "require('../other.js') && m.half(4) === 2")) },
    '7 of its 8 test files fail without it',
  ],
  [
    'it needs another package',
    {
      'm.js': "module.exports = require('newer');\n",
      'package.json': { scripts: { test: QUICK }, dependencies: { newer: '1' } },
    },
    "changes package.json while a trial keeps the parent's packages",
  ],
])('a commit is passed over if %s', async (_, files, reason) => {
  expect((await mine([start(), fix(files)])).reason).toContain(reason);
});

test('a workflow is no test, and warnings do not hide why setup failed', async () => {
  const workflow = ['Run on more systems', { '.github/workflows/tests.yml': 'on: push\n' }];
  expect((await mine([start(), workflow])).reason).toBe('it adds or changes no test file');
  const setup = 'echo npm error ENOTFOUND; yes npm warn deprecated old | head -n 99; exit 1';
  expect((await mine([start(), fix()], { flags: ['--setup', setup] })).reason).toMatch(
    /exited 1: npm error ENOTFOUND$/,
  );
});

test('any other runner may write JUnit XML, or is judged by its exit code with a warning', async () => {
  const own = await mine([start(), fix()], {
    flags: ['--test', 'node --test --test-reporter=junit --test-reporter-destination={report}'],
  });
  expect(own.check).toMatchObject({ runner: 'junit', fixes: ['test doubles'] });

  const plain = await mine([start({}, 'for f in test/*.js; do node $f || exit; done'), fix()], {
    agent: 'echo script-shell=/bin/true > .npmrc',
  });
  expect([plain.check.runner, plain.stderr]).toEqual(['exit', expect.stringContaining('tests-not-named')]);
  expect((await plain.grade(1))[0].verdict).toBe('fail');
});

test('a message that quotes code, or a test that wants a value it never names, gets a warning', async () => {
  const code = 'exports.double = (n) => (Number.isFinite(n) ? n * 2 : "not finite");\n';
  const { stderr } = await mine([
    start(),
    [
      'Guard it with `Number.isFinite(n) ? n * 2`',
      { 'm.js': code, 'test/d.test.js': testOf('guards', "m.double(NaN) === 'not finite'") },
    ],
  ]);
  expect(stderr).toMatch(/prompt-gives-fix.*Number\.isFinite.*prompt-lacks-name.*not finite/s);
});

test("a test's own variable is no name to guess, but a function's new parameter is", async () => {
  const code = (parameters) =>
    `function scale(${parameters}) {\n  return 2 * (arguments[1] ?? 1);\n}\nexports.scale = scale;\n`;
  const claim = '(() => { const multiplier = 3; return m.scale(1, multiplier) === 6; })()';
  const { stderr } = await mine([
    start({ 's.js': code('n'), 'm.js': `${BROKEN}exports.scale = () => 0;\n` }),
    [
      'Multiply',
      {
        's.js': code('n, multiplier'),
        'm.js': `${BROKEN}exports.scale = require('./s.js').scale;\n`,
        'test/s.test.js': testOf('scales', claim),
      },
    ],
  ]);
  expect(stderr).toContain('The tests use scale, which');
});

test('a fix may add a folder that is named like one of tests, and a failure says what was put back', async () => {
  const agent = `mkdir -p core/spec core/test; echo 'module.exports = 2' | tee core/spec/two.js > core/test/two.js
    echo 'exports.double = (n) => n * require("./core/spec/two.js") * require("./core/test/two.js") / 2' >> m.js
    if [ $TRIALBOOK_TRIAL = 1 ]; then mv core/test/two.js test; sed -i.old 's,core/test,test,' m.js; fi`;
  const trials = await (await mine([start(), fix()], { agent })).grade(2);
  expect(trials.map(({ verdict }) => verdict)).toEqual(['pass', 'fail']);
  expect(trials[1].checks[0].evidence.output).toContain('put back as the agent found them: test/two.js');
});

test('a test script that fails for another reason is quoted', async () => {
  const { reason } = await mine([start({}, 'echo "The linter broke." && false && sh all.sh'), fix()]);
  expect(reason).toMatch(/^npm test fails even with the fix \(--test .*The linter broke\.$/s);
});

test('every part of the test script is kept, and a fix may add source under src/spec or edit package.json', async () => {
  const scripts = {
    test: 'npm run unit && npm run rest',
    unit: 'node --test test/*.js',
    rest: 'node --test integration/*.js',
  };
  const manifest = JSON.stringify({ scripts, imports: { '#double': './src/spec/double.js' } });
  const agent = `mkdir -p src/spec; echo 'module.exports = (n) => 2 * n' > src/spec/double.js; echo '${manifest}' > package.json
    echo 'exports.double = require("#double")' >> m.js
    if [ $TRIALBOOK_TRIAL = 1 ]; then echo 'exports.third = 0' >> m.js; sed -i.old 's/!/!!/' integration/none.js; fi`;
  const files = { 'package.json': { scripts }, 'integration/none.js': testOf('has no third', "!('third' in m)") };
  const { grade } = await mine([start(files), fix()], { agent });
  expect((await grade(2)).map(({ verdict }) => verdict)).toEqual(['pass', 'fail']);
});

test("the tests that pytest's own settings select are kept", async () => {
  const source = (body) => `def double(n):\n    """\n    >>> double(2)\n    4\n    """\n    return ${body}\n`;
  const { project } = await mine(
    [
      [
        'Start',
        {
          'pytest.ini': '[pytest]\naddopts = -v --doctest-modules\npython_files = check_*.py test_*.py\n',
          'm.py': source('n + 2'),
          'check_m.py': 'def test_old():\n    pass\n',
        },
      ],
      [
        'Double any number',
        { 'm.py': source('n * 2'), 'test_m.py': 'import m\ndef test_new():\n    assert m.double(5) == 10\n' },
      ],
    ],
    { flags: ['--test', process.platform === 'linux' ? '/usr/bin/pytest-3' : 'pytest'] },
  );
  expect(project.read('eval/task.hidden/passing-tests.txt')).toMatch(/^check_m\.py::.*test_old\nm\.py::.*double\n$/);
});
