import { expect, test } from 'vitest';
import { createShellProject, scenario, WRITE_REVIEW } from '../support/project.ts';
import { readStored, runCases, verdictsOf } from '../support/runs.ts';

const INSTALL = ['sh', '-c', 'mkdir -p node_modules/a; echo $$ > node_modules/a/index.js; echo KEY=1 > .env'];
const ALLOW = { type: 'diff-allowlist', allow: ['review.md'] };
const CACHE = 'mkdir -p node_modules/.vite; date > node_modules/.vite/results.json';
const installed = (agent, checks = [ALLOW]) => ({ task: { setup: INSTALL }, agent, checks });

const { project, report, trials } = await runCases(
  {
    cache: installed(`${CACHE}; ${WRITE_REVIEW}`),
    commit: installed('git ls-files; git status --short'),
    'own-rule': installed('echo notes >> .gitignore; touch notes'),
    'own-exclude': installed('mkdir -p .git/info; echo notes >> .git/info/exclude; touch notes'),
    shipped: installed('echo more >> shipped.log'),
    counted: installed(CACHE, [{ ...ALLOW, includeIgnored: true }]),
    named: installed('echo KEY=2 > .env; touch debug.log', [
      { type: 'file-unchanged', path: '.env' },
      { type: 'file-absent', path: 'debug.log' },
      { type: 'file-unchanged', path: 'node_modules' },
    ]),
    'named-folder': { agent: 'touch tests/run.log', checks: [{ type: 'file-unchanged', path: 'tests' }] },
    'outer-rule': { agent: 'mkdir coverage; touch coverage/index.html', checks: [ALLOW] },
    link: {
      task: { setup: ['ln', '-s', 'invoice.js', 'link.js'] },
      agent: 'echo >> link.js',
      checks: [{ type: 'file-unchanged', path: 'link.js' }],
    },
  },
  {
    files: {
      '.gitignore': 'coverage/\n',
      'eval/fixture/.gitignore': 'node_modules\r\n.env\r\n*.log\r\n',
      'eval/fixture/shipped.log': 'old\n',
      'eval/fixture/tests/a.js': '',
    },
  },
);

test('a test cache is no change, and is listed by its top folder', () => {
  expect(trials.cache).toMatchObject({ verdict: 'pass', ignored: [{ path: 'node_modules', count: 1 }] });
  expect(trials.cache.changes.map(({ path }) => path)).toEqual(['review.md']);
  expect(readStored(project, report, trials.cache.patch)).not.toContain('node_modules');
});

test("what setup makes and the fixture ignores is in neither the commit nor the baseline's hash", () => {
  expect(readStored(project, report, trials.commit.answer)).toBe(
    '.gitignore\nAGENTS.md\ninvoice.js\nshipped.log\ntests/a.js\n',
  );
  expect(trials.commit.baseline).toBe(trials.cache.baseline);
});

test.each([
  ['own-rule', ['.gitignore', 'notes']],
  ['own-exclude', ['notes']],
  ['shipped', ['shipped.log']],
  ['counted', ['node_modules/.vite/results.json']],
])('%s fails the allowlist', (name, unexpected) => {
  expect(trials[name].checks[0]).toMatchObject({ verdict: 'fail', evidence: { unexpected } });
});

test('a check sees an ignored path that it names, but not a cache in a folder of sources', () => {
  expect(trials.named.checks.map(({ verdict }) => verdict)).toEqual(['fail', 'fail', 'pass']);
  expect(trials['named-folder'].verdict).toBe('pass');
});

test("the project's own rules reach a fixture inside it", () => {
  expect(trials['outer-rule']).toMatchObject({ verdict: 'pass', ignored: [{ path: 'coverage', count: 1 }] });
});

test('an edit through a link changes the link', () => {
  expect(trials.link.verdict).toBe('fail');
});

test('a regrade gives the same verdicts, and refuses a new check on ignored files that were not stored', async () => {
  const checks = [{ type: 'file-exists', path: 'node_modules/.vite/results.json' }];
  project.write({ 'eval/cache.eval.json': scenario({ name: 'cache', task: { setup: INSTALL }, checks }) });
  const { json } = await project.json(['regrade', 'latest']);
  const { cache, ...others } = json.scenarios;
  for (const name of Object.keys(others))
    expect([name, verdictsOf(json, name)]).toEqual([name, verdictsOf(report, name)]);
  expect(cache.trials[0]).toMatchObject({ fault: 'rebuild', error: expect.stringContaining('ignored files') });
});

test("the cache of a skill's Python script is no change, and its evals are not in the sandbox", async () => {
  const skilled = createShellProject({
    agent: `find skills -type f; mkdir skills/a/__pycache__; touch skills/a/__pycache__/x.pyc; ${WRITE_REVIEW}`,
    files: {
      'skills/a/SKILL.md': '---\nname: a\ndescription: A.\n---\n',
      'skills/a/x.py': '',
      'skills/a/evals/evals.json': {},
    },
  });
  skilled.write({
    'trialbook.jsonc': { ...JSON.parse(skilled.read('trialbook.jsonc')), harness: { files: ['skills'] } },
  });
  const { json } = await skilled.json(['eval']);
  const [trial] = json.scenarios.review.trials;
  expect(trial.verdict).toBe('pass');
  expect(readStored(skilled, json, trial.answer).split('\n').sort()).toEqual([
    '',
    'skills/a/SKILL.md',
    'skills/a/x.py',
  ]);
});
