import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findToolchain } from '../../runner/authoring/add/toolchain.ts';
import { createProject, createShellProject } from '../support/project.ts';
import { commitAll, HISTORY } from './history.ts';

async function createShop(history = HISTORY, agent = 'true') {
  const project = createShellProject({ agent });
  await commitAll(project, history);
  return project;
}

test('--last keeps the commits whose tests fail before and pass after, and says why it passed over the others', async () => {
  const project = await createShop(
    HISTORY,
    "ls -R . | grep quantity; sed -i.old 's/item.price,/item.price * item.quantity,/' cart.js",
  );
  const { exitCode, json, stderr } = await project.json(['add', '--last', '20']);

  expect(exitCode).toBe(0);
  expect(json.passedOver.map(({ reason }) => reason.replace(/:.*/s, ''))).toEqual([
    'its tests fail even with the fix',
    'its tests pass without the fix',
    'it changes tests and no code',
    'it adds or changes no test file',
    'it has no parent here',
  ]);
  const [shipping, quantity] = json.added.map(({ file }) => JSON.parse(project.read(file)));
  // The test of tax was already broken, so it is not asked for.
  expect(project.read(`eval/${shipping.name}.hidden/passing-tests.txt`).trim().split('\n')).toEqual([
    'test/empty.test.js::no items',
    'test/one.test.js::one',
    'test/quantity.test.js::quantity',
  ]);
  expect(stderr.match(/^warning.*/gm)).toEqual([expect.stringMatching(/prompt-lacks-name.*shippingCost/)]);
  expect(stderr).toMatch(/^Tried 0 of 4 commits with tests · \w{7}: installing$/m);
  expect(quantity).toMatchObject({
    task: { prompt: 'Make this change:\n\nCount the quantity in a total' },
    checks: [{ type: 'tests', runner: 'node', run: ['node', '--test'], fixes: ['test/quantity.test.js::quantity'] }],
  });
  expect(readdirSync(join(project.root, `eval/${quantity.name}.hidden/test`))).toEqual(['quantity.test.js.hidden']);

  const run = await project.json(['eval', '--tag', 'commit']);
  expect([quantity, shipping].map(({ name }) => run.json.scenarios[name].trials[0].verdict)).toEqual(['pass', 'fail']);
  expect(run.json.scenarios[quantity.name].trials[0].answer?.bytes ?? 0).toBe(0);
  expect(await project.run(['add', '--from-commit', 'HEAD'])).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('is already there'),
  });
});

test('--setup and --test serve a project of any kind, and a message that holds the fix gets a warning', async () => {
  const fix = 'return sum(prices) / len(prices)';
  const project = await createShop([
    ['Start', { 'mean.py': 'def mean(prices):\n    return 0\n' }],
    [
      `Write ${fix} in mean`,
      {
        'mean.py': `def mean(prices):\n    ${fix}\n`,
        'test_mean.py': 'from mean import mean\n\ndef test_mean():\n    assert mean([1, 3]) == 2\n',
      },
    ],
  ]);
  const failed = await project.run(['add', '--from-commit', 'HEAD', '--setup', 'echo No index >&2; false']);
  expect([failed.exitCode, failed.stdout]).toEqual([1, expect.stringContaining('No index')]);

  const { exitCode, stderr } = await project.run([
    'add',
    'mean',
    '--from-commit',
    'HEAD',
    '--test',
    `${process.platform === 'linux' ? '/usr/bin/pytest-3' : 'pytest'} -q`,
  ]);
  expect([exitCode, stderr]).toEqual([0, expect.stringContaining('prompt-gives-fix')]);
  expect((await project.run(['verify', '--scenario', 'mean'])).exitCode).toBe(0);
});

test('--prompt writes a scenario on HEAD that idleness fails', async () => {
  const project = await createShop(HISTORY.slice(0, 2));
  project.write({ 'cart.js': 'Not committed.' });
  const { exitCode, stderr } = await project.run(['add', 'tax', '--prompt', 'Add tax.']);
  expect([exitCode, stderr]).toEqual([0, expect.stringContaining('without your changes to cart.js')]);

  const { json } = await project.json(['eval', '--scenario', 'tax']);
  expect(json.scenarios.tax.trials[0].checks.map(({ verdict }) => verdict)).toEqual(['fail', 'pass', 'pass']);
});

test.each([
  [[], 'one of a prompt, a commit and a session'],
  [['--prompt', 'Go.'], 'needs a name'],
  [['My Task', '--prompt', 'Go.'], 'Write "my-task"'],
  [['review', '--prompt', 'Go.'], 'already a scenario'],
  [['--from-commit', 'nowhere'], 'unknown-ref'],
])('add %j is refused', async (args, words) => {
  const { exitCode, stderr } = await (await createShop(HISTORY.slice(0, 1))).run(['add', ...args]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(words)]);
});

const NODE = { 'package.json': { scripts: { test: 'vitest run' }, devDependencies: { vitest: '*' } } };
const PYTHON = { 'tests/test_a.py': '' };

test.each([
  [{ ...NODE, 'package-lock.json': '' }, /^npm ci/, 'npm test'],
  [{ ...NODE, 'pnpm-lock.yaml': '' }, /^pnpm install --frozen-lockfile/, 'pnpm test'],
  [{ ...NODE, 'yarn.lock': '', '.yarnrc.yml': '' }, /^yarn install --immutable/, 'yarn test'],
  [{ ...PYTHON, 'uv.lock': '', 'package.json': {} }, /^uv sync/, '.venv/bin/python -m pytest'],
  [
    {
      ...PYTHON,
      'pyproject.toml': '[project]\n[project.optional-dependencies]\ntest = ["x"]\n',
      'requirements.txt': '',
    },
    /pip install -e '\.\[test\]' -r requirements.txt pytest$/,
    '.venv/bin/python -m pytest',
  ],
  [
    { ...PYTHON, 'uv.lock': '', 'pyproject.toml': '[project.optional-dependencies]\ncpu = []\ngpu = []\ntest = []\n' },
    /^uv sync --frozen --extra=test$/,
    '.venv/bin/python -m pytest',
  ],
  [
    {
      ...PYTHON,
      'pyproject.toml': '[project]\n[dependency-groups]\ndev = ["x", {include-group = "more"}]\nmore = ["y"]\n',
    },
    /pip install -e \. x y pytest$/,
    '.venv/bin/python -m pytest',
  ],
  [{ 'go.mod': '' }, /^go mod download/, 'go test ./...'],
  [{ 'Cargo.toml': '' }, /^cargo fetch/, 'cargo test'],
])('the commands of a project are found (%#)', async (files, setup, command) => {
  const project = createProject();
  await commitAll(project, [['Start', files]]);
  const found = await findToolchain(project.root, (await project.git('rev-parse', 'HEAD')).stdout);
  expect([found.setup.join(' '), found.test.join(' ')]).toEqual([expect.stringMatching(setup), command]);
});

test('init names the command that fits the project, and writes nothing of this machine', async () => {
  const advise = async (project) =>
    /trialbook (import|add) \S+( \d+)?/.exec((await project.run(['init', '--host', 'codex'])).stdout)[0];
  const [skills, code, empty] = [
    createProject({ 'a/evals/evals.json': [{ prompt: 'A', expectations: ['B'] }] }),
    createProject(),
    createProject(),
  ];
  await commitAll(code, HISTORY);

  expect([await advise(skills), await advise(code), await advise(empty)]).toEqual([
    'trialbook import .',
    'trialbook add --last 7',
    'trialbook add <name>',
  ]);
  expect(empty.read('trialbook.jsonc') + empty.read('eval/scenarios/first-fix.eval.json')).not.toContain('$schema');
});
