import { expect, test } from 'vitest';
import { createProject, createShellProject, scenario, WRITE_REVIEW } from '../support/project.ts';
import { runCases, verdictsOf } from '../support/runs.ts';
import { AGENTS, createRulesProject, RULES } from './project.ts';

const commit = async (project) => {
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']]) await project.git(...args);
};
const countRules = ({ rules }) =>
  rules.map(({ name, kept, applied, stale }) => `${name} ${kept}/${applied}${stale ? ' stale' : ''}`);

test('each statement is untested, never applied, kept or broken, by the latest result of each scenario', async () => {
  const project = createRulesProject();
  expect((await project.run(['rules'])).stdout).toContain(
    '3 of 5 statements are tested (60%): 3 never applied.\nNo trial has run yet.',
  );
  const run = await project.run(['eval']);
  expect(run.stdout).toMatch(/easy +2\/3 .* 83% .*\nhard +0\/3 .* 75% /);
  await project.run(['eval', '--scenario', 'hard', '--trials', '1']);

  const { json } = await project.json(['rules']);
  expect(countRules(json)).toEqual(['changelog 3/4', 'runs the tests 4/4', 'migrates 0/0']);
  expect(json.rules[0].source).toEqual(RULES[1].source);
  expect(json.untested).toEqual([
    { file: 'AGENTS.md', line: 6, text: 'Keep <b>functions</b> short.' },
    { file: 'AGENTS.md', line: 10, text: 'Be kind.' },
  ]);
  expect((await project.run(['rules'])).stdout).toMatch(
    /4 +broken +Never edit the changelog\.\n +changelog: broken in 1 of 4 trials/,
  );

  project.write({ 'AGENTS.md': `\ufeff${AGENTS.replace('Never edit', 'Leave').replaceAll('\n', '\r\n')}` });
  const edited = await project.json(['rules']);
  expect(countRules(edited.json)).toEqual(['changelog 3/4 stale', 'runs the tests 4/4', 'migrates 0/0']);
  expect(edited.json.untested.map(({ line }) => line)).toEqual([4, 6, 10]);
  expect((await project.run(['validate'])).stderr).toMatch(
    /stale-rule.*"changelog" is stale.*rules\.checks\.json:\d+/s,
  );
});

test('a source and examples are no part of what makes runs comparable, and a new weight needs only a regrade', async () => {
  const project = createRulesProject(['easy']);
  await project.run(['eval']);
  project.write({
    'eval/rules.checks.json': RULES.map((rule) => ({ ...rule, source: undefined, examples: [{ verdict: 'pass' }] })),
  });
  await project.run(['eval']);
  expect((await project.json(['compare', 'previous', 'latest'])).json.comparable).toBe(true);
  project.write({ 'eval/rules.checks.json': RULES.map((rule) => ({ ...rule, weight: undefined })) });
  await project.run(['regrade', 'latest']);
  expect((await project.run(['show', 'latest', 'easy/1'])).stdout).toMatch(
    /Checks \(score 67%\).*n\/a +migrates: does not apply, since no added line/s,
  );
});

test.each([
  ['fixed trials', ['--trials', '5', '--fail-on-regression'], "Regressed: 'runs the tests' fell from 5/5 to 0/5"],
  ['until settled', ['--until-settled', '--max-sessions', '99'], "Regressed: 'runs the tests' fell from"],
  [
    'that rule alone',
    ['--until-settled', '--max-sessions', '99', '--rule', 'runs the tests'],
    "Regressed: 'runs the tests' fell from 4/4 to 0/4",
  ],
])('a rule that breaks in a task that never passes fails the gate, and is named: %s', async (_, flags, headline) => {
  const project = createRulesProject(['hard']);
  await commit(project);
  project.write({ 'AGENTS.md': AGENTS.replace('Run the tests', 'Relax') });
  const { stdout, exitCode } = await project.run(['eval', '--against', 'HEAD', ...flags]);
  expect([exitCode, stdout.slice(0, headline.length)]).toEqual([1, headline]);
  expect((await project.run(['compare', 'previous', 'latest'])).stdout.slice(0, headline.length)).toBe(headline);
});

test('a trial to which no check applied is no pass, and a condition that cannot be decided excuses nothing', async () => {
  const when = { type: 'file-exists', path: 'schema.sql' };
  const rule = { type: 'file-exists', path: 'migration.sql', when };
  const strict = { type: 'file-contains', paths: ['**/*.js'], every: true, changed: true, pattern: 'use strict' };
  const comments = { type: 'diff-contains', side: 'removed', pattern: 'export', negate: true };
  const { trials, result, project } = await runCases({
    idle: { checks: [rule] },
    kept: { agent: 'touch schema.sql migration.sql', checks: [rule] },
    broken: { agent: 'touch schema.sql', checks: [rule] },
    nested: {
      agent: 'touch schema.sql',
      checks: [{ ...rule, when: { ...when, when: { type: 'file-exists', path: 'x' } } }],
    },
    unknown: { checks: [{ ...rule, when: { type: 'tool-used', tool: 'shell' } }] },
    strict: { agent: 'echo "use strict" > a.js', checks: [strict] },
    lax: { agent: 'echo "use strict" > a.js; echo x > b.js', checks: [strict] },
    'no-script': { agent: 'echo x > a.md', checks: [strict] },
    removes: { agent: 'rm invoice.js', checks: [comments] },
    moves: { agent: 'mv invoice.js total.js', checks: [comments] },
    small: { agent: 'seq 3 > a; seq 9 > b', checks: [{ type: 'diff-size', maxLines: 3, maxFiles: 1, paths: ['a'] }] },
    long: { agent: 'rm invoice.js; seq 1 > a', checks: [{ type: 'diff-size', maxLines: 3 }] },
    wide: { agent: 'touch a b', checks: [{ type: 'diff-size', maxFiles: 1 }] },
  });
  const byVerdict = Object.groupBy(Object.keys(trials), (name) => trials[name].verdict);
  expect(byVerdict).toEqual({
    pass: ['kept', 'moves', 'small', 'strict'],
    fail: ['broken', 'lax', 'long', 'removes', 'wide'],
    'not-applicable': ['idle', 'nested', 'no-script'],
    'infra-error': ['unknown'],
  });
  expect(result.stderr).toContain('not every changed file mentions "use strict": b.js does not');
  expect(result.stderr).toContain('4 lines in 2 files changed, and the limit is 3 lines');
  const { json: again } = await project.json(['regrade', 'latest']);
  for (const [name, { verdict }] of Object.entries(trials)) expect(verdictsOf(again, name)).toEqual([verdict]);
  for (const flags of [[], ['--min-pass-rate', '0.5']])
    expect((await project.run(['eval', '--scenario', 'idle', ...flags])).exitCode).not.toBe(0);
});

test('verify grades examples with no scenario, runs none of their commands, and names the wrong one', async () => {
  const tests = { ...RULES[0], source: undefined, after: { tool: 'change' } };
  const examples = [
    { verdict: 'pass', steps: [{ edit: 'a.js' }, 'npm test'] },
    { verdict: 'fail', steps: ['npm test', 'touch "$HOME/ran"; echo x > a.js'] },
  ];
  const migrates = [
    { verdict: 'pass', diff: '+++ schema.sql\n+table\n--- /dev/null\n+++ b/migration.sql\n@@ -0,0 +1 @@\n+alter\n' },
    { verdict: 'fail', diff: ['+++ schema.sql', '+table'] },
    { verdict: 'not-applicable', answer: 'Done.' },
  ];
  const write = (checks) => ({ 'trialbook.jsonc': { eval: { checks } } });
  const project = createProject(
    write([
      { ...tests, examples },
      { ...RULES[2], examples: migrates },
    ]),
  );
  expect(await project.run(['verify'])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('Verified the examples of 2 checks.'),
  });
  expect(() => project.read('../home/ran')).toThrow();

  project.write(write([{ ...tests, after: undefined, examples: [...examples, { verdict: 'pass', diff: '+x' }] }]));
  const { exitCode, stderr, json } = await project.json(['verify']);
  expect([exitCode, json.sound]).toEqual([1, false]);
  expect(stderr).toMatch(
    /Example 2 of "runs the tests" should fail, but passes.*\/examples\/1.*must start by naming a file/s,
  );
});

test('--rule and --failed choose scenarios, and neither run stands for the whole suite', async () => {
  const own = { type: 'file-exists', name: 'notes', path: 'out.txt' };
  const project = createRulesProject(['easy', 'hard'], {
    'eval/fine.eval.json': scenario({ name: 'fine', checks: [own] }),
  });
  const ran = async (...flags) => {
    const { json } = await project.json(['eval', '--trials', '2', ...flags]);
    return [Object.keys(json.scenarios).join(), json.meta?.wholeSuite];
  };
  expect((await project.run(['eval', '--failed'])).stderr).toContain('no graded trial');
  expect(await ran('--label', 'all')).toEqual(['easy,fine,hard', true]);
  expect(await ran('--rule', 'notes')).toEqual(['fine', undefined]);
  expect(await ran('--failed', '--rule', 'changelog')).toEqual(['easy', undefined]);
  await project.run(['eval', '--scenario', 'easy', '--trials', '1']);
  expect(await ran('--failed')).toEqual(['hard', undefined]);
  expect(await ran('--failed', 'all')).toEqual(['easy,hard', undefined]);
  expect(await project.run(['eval', '--failed', '--scenario', 'fine'])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('nothing to run'),
  });
  expect((await project.run(['eval', '--rule', 'note'])).stderr).toContain('Did you mean "notes"?');
});

test('--failed goes by the model that it will run, sees an unmerged shard, and names what has no result', async () => {
  const project = createShellProject({
    agent: `[ "$TRIALBOOK_MODEL" = strong ] || [ $TRIALBOOK_TRIAL = 1 ] && ${WRITE_REVIEW}; echo Done`,
    settings: { budget: { trials: 2 } },
  });
  const plan = async (...flags) => (await project.run(['eval', '--dry-run', '--failed', ...flags])).stdout;
  for (const shard of ['1/2', '2/2']) await project.run(['eval', '--shard', shard]);
  expect(await plan()).toContain('review');
  await project.run(['eval', '--arm', 'name=default', '--arm', 'model=strong']);
  expect(await plan()).toContain('review');
  expect(await plan('--model', 'strong')).toMatch(/nothing to run\.$/);
  project.write({ 'eval/new.eval.json': scenario({ name: 'new' }) });
  expect(await plan('--model', 'strong')).toMatch(/nothing to run\. No result was found for new\.$/);
});

test('--affected runs what an edit can reach, and when in doubt a scenario runs', async () => {
  const skill = (name, description = 'About it.', body = 'Do it.') => ({
    [`skills/${name}/SKILL.md`]: `---\nname: ${name}\ndescription: ${description}\n---\n${body}\n`,
  });
  const uses = (name, skillName, task) => scenario({ name, task, checks: [{ type: 'skill-used', skill: skillName }] });
  const project = createShellProject({
    agent: `echo '{"type":"tool","name":"skill","input":{"skill":"'$TRIALBOOK_SCENARIO'"}}' > "$TRIALBOOK_TRANSCRIPT"`,
    scenarios: [
      uses('for-ship', 'ship'),
      uses('for-lint', 'lint'),
      uses('trigger', 'lint', { stopAtSkill: true }),
      ...['plain', 'ship'].map((name) => scenario({ name })),
    ],
    files: { ...skill('ship'), ...skill('lint'), '.gitignore': 'content/\n' },
  });
  project.write({ 'trialbook.jsonc': project.read('trialbook.jsonc').replace('"AGENTS.md"', '"AGENTS.md", "skills"') });
  await commit(project);
  const flags = ['eval', '--against', 'HEAD', '--affected'];
  const reach = async (files) => {
    await project.git('checkout', '.');
    project.write(files);
    return (await project.json([...flags, '--dry-run'])).json.selection.reached.map((one) => one.scenario).join();
  };
  expect(await project.run([...flags, '--fail-on-regression'])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('the same'),
  });
  const body = skill('ship', undefined, 'Tag it.');
  expect(await reach(body)).toBe('for-ship,plain,ship');
  await project.run(['eval']);
  expect(await reach(body)).toBe('for-ship,ship');
  const { json, stderr } = await project.json(flags);
  expect([Object.keys(json.scenarios), json.experiment.sessions]).toEqual([['for-ship', 'ship'], 4]);
  expect(stderr).toContain(
    'The change can reach 2 of 5 scenarios\n  for-ship: it names ship\n  ship: it has loaded ship',
  );
  expect(await reach(skill('ship', 'Releases.'))).toBe('for-lint,for-ship,ship,trigger');
  for (const files of [{ 'AGENTS.md': 'Other.\n' }, skill('new')])
    expect(await reach(files)).toBe('for-lint,for-ship,plain,ship,trigger');
});

test('ablate names the sections that no check mentions, and goes down to statements', async () => {
  const project = createRulesProject(['easy']);
  const { stderr, json } = await project.json(['ablate', '--dry-run']);
  expect(json.sections.map(({ heading, unchecked }) => [heading, unchecked])).toEqual([
    ['Rules', undefined],
    ['Manners', true],
  ]);
  expect(stderr).toMatch(/No check quotes or mentions 1 of 2 sections.*AGENTS.md#Manners/);

  const { sections } = (await project.json(['ablate', '--section', 'AGENTS.md#Rules', '--max-sessions', '200'])).json;
  expect(sections.map(({ heading, verdict }) => `${heading} ${verdict}`)).toEqual([
    'Run the tests before you finish. needed',
    'Never edit the changelog. not-shown',
    'Write a migration for each change of the schema. not-shown',
    'Keep <b>functions</b> short. not-shown',
    'Be kind. not-shown',
  ]);
});

test('a rule that was broken before a time limit is broken, and none is kept by such a trial', async () => {
  const never = (name) => ({ type: 'tool-used', name, tool: `Bash(git ${name}:*)`, negate: true });
  const checks = [RULES[0], RULES[1], { type: 'answer-contains', name: 'answers', pattern: 'Done' }, never('push')];
  const project = createShellProject({
    agent: `echo '{"type":"tool","tool":"shell","target":"git push; git tag v1"}' > "$TRIALBOOK_TRANSCRIPT"
      touch CHANGELOG.md; sleep 600`,
    scenarios: [scenario({ checks, budget: { timeoutMs: 3000 } })],
    files: { 'AGENTS.md': AGENTS },
  });
  const { json } = await project.json(['eval']);
  expect(json.scenarios.review.trials).toMatchObject([{ verdict: 'timeout', checks: [{ index: 3, verdict: 'fail' }] }]);
  const others = ['answers 0/0', 'changelog 0/0', 'runs the tests 0/0'];
  expect(countRules((await project.json(['rules'])).json)).toEqual(['push 0/1', ...others]);
  expect((await project.run(['show', 'latest', 'review/0'])).stdout).toContain('and it had already failed 1 check.');

  project.write({ 'eval/review.eval.json': scenario({ checks: [never('tag'), never('reset')] }) });
  expect((await project.run(['regrade', 'latest'])).stdout).toMatch(/git tag v1.*rules changed in 1 trial/s);
  expect(countRules((await project.json(['rules'])).json)).toEqual(['tag 0/1', 'reset 0/0']);
});

test("an arm that regressed is not the next gate's base, and a regrade of its base names the right arm", async () => {
  const project = createRulesProject(['other']);
  await commit(project);
  const first = await project.json(['eval']);
  project.write({ 'AGENTS.md': 'Be quick.\n' });
  const { json } = await project.json(['eval', '--against', 'HEAD']);
  const gated = await project.json(['eval', '--fail-on-regression']);
  expect([gated.exitCode, gated.json.comparison.base]).toEqual([1, first.json.runId]);
  expect((await project.json(['regrade', json.experiment.arms[0].runId])).json.experiment.arm).toBe(0);
});
