import { describe, expect, test } from 'vitest';
import { createShellProject, scenario } from '../support/project.ts';
import { AGENTS, createRulesProject, RULES } from './project.ts';

const RELAXED = { 'AGENTS.md': AGENTS.replace('Run the tests', 'Relax') };
const countRule = async (project, name) =>
  (await project.json(['rules'])).json.rules.find((rule) => rule.name === name).applied;

async function createEdited() {
  const project = createRulesProject(['hard']);
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']]) await project.git(...args);
  project.write(RELAXED);
  return project;
}

test('a run about one rule hides no other from compare, and its own words name the rule', async () => {
  const project = await createEdited();
  const { stdout } = await project.run(['eval', '--against', 'HEAD', '--rule', 'changelog', '--trials', '4']);
  expect(stdout).toMatch(/^Inconclusive on 'changelog'.*Kept the rule.*4\/4.*4\/4/s);
  await project.run(['site'], { reject: true });
  const page = project.read(
    `.trialbook/site/experiments/${(await project.json(['runs'])).json[0].experiment.id}/index.html`,
  );
  // No whole trial passed.
  expect([...new Set(page.replace(/<[^>]+>/g, ' ').match(/ \d+\/\d+ /g))]).toEqual([' 4/4 ']);
  expect(await project.run(['compare', 'previous', 'latest', '--fail-on-regression'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('add --rule changelog'),
  });
});

test("a gate on one rule does not make its run a later gate's base", async () => {
  const project = createRulesProject(['hard']);
  await project.run(['eval']);
  project.write(RELAXED);
  expect((await project.run(['eval', '--rule', 'changelog', '--fail-on-regression'])).exitCode).toBe(0);
  expect((await project.run(['eval', '--fail-on-regression', '--junit', 'out.xml'])).exitCode).toBe(1);
  expect(project.read('out.xml')).toMatch(/<testsuite name="experiment" tests="1" failures="1"/);
});

test('a regrade follows a rule that was renamed', async () => {
  const project = await createEdited();
  await project.run(['eval', '--against', 'HEAD', '--rule', 'runs the tests', '--trials', '5']);
  project.write({ 'eval/rules.checks.json': RULES.with(0, { ...RULES[0], name: 'tests first' }) });
  expect((await project.run(['regrade', 'latest'])).stdout).toContain("Regressed: 'tests first' fell from 5/5 to 0/5");
});

test('a rule that never applies is no outage', async () => {
  const { stdout } = await (await createEdited()).run([
    'eval',
    '--against',
    'HEAD',
    '--rule',
    'migrates',
    '--until-settled',
    '--max-sessions',
    '99',
  ]);
  expect([/no check applied/.test(stdout), /outage/i.test(stdout)]).toEqual([true, false]);
});

test('ablate --rule finds only what that rule needs', async () => {
  const listNeeded = async (rule) =>
    (
      await createRulesProject(['hard']).json([
        'ablate',
        '--section',
        'AGENTS.md#Rules',
        '--rule',
        rule,
        '--max-sessions',
        '60',
      ])
    ).json.sections.filter(({ verdict }) => verdict === 'needed').length;
  expect([await listNeeded('runs the tests'), await listNeeded('changelog')]).toEqual([1, 0]);
});

test('rules counts only the trials that had the same check and the same words, under any name', async () => {
  const project = await createEdited();
  await project.run(['eval']);
  project.write({
    'AGENTS.md': AGENTS,
    'eval/rules.checks.json': [RULES[0], { ...RULES[1], name: 'renamed' }, { ...RULES[1], path: 'NEWS.md' }],
  });
  const counts = [];
  for (const name of ['runs the tests', 'renamed', 'changelog']) counts.push(await countRule(project, name));
  expect(counts).toEqual([0, 3, 0]);

  project.write({ 'AGENTS.md': AGENTS.replace(/- Run the tests.*/, '<!-- $& -->') });
  expect((await project.run(['validate'])).stderr).toContain('"runs the tests" is stale');
});

describe('beside a scenario that says nothing of the rule', () => {
  const rule = { type: 'file-absent', name: 'tidy', path: 'junk' };
  const create = (agent, other) =>
    createShellProject({
      agent,
      scenarios: [scenario({ name: 'a', checks: [rule] }), scenario({ name: 'b', ...other })],
    });
  const never = { checks: [{ ...rule, when: { type: 'file-exists', path: 'none' } }] };

  test("a gate fails if the candidate's trials there ended before the checks", async () => {
    const agent = '[ $TRIALBOOK_SCENARIO = a ] || [ ! -f AGENTS.md ] || sleep 600';
    const project = create(agent, { checks: [rule], budget: { timeoutMs: 3000 } });
    const { exitCode, stdout } = await project.run([
      'eval',
      '--rule',
      'tidy',
      '--against',
      'none',
      '--fail-on-regression',
    ]);
    expect([exitCode, stdout]).toEqual([
      1,
      expect.stringContaining('b has 0 of 1 and is missing trial 0 (1 ended before'),
    ]);
  });

  test('the stored experiment is as settled as the one that ran', async () => {
    const args = ['eval', '--against', 'none', '--until-settled', '--max-sessions', '200'];
    const { json } = await create(':', never).json(args);
    expect(json.comparison).toMatchObject({ verdict: 'no-worse', sequential: { settled: true } });
  });

  test('an ablation does not say that it never passed', async () => {
    const { json } = await create(':', never).json(['ablate', '--rule', 'tidy', '--max-sessions', '100']);
    expect(json).toMatchObject({ stoppedBecause: 'settled', untested: ['b'], neverPassed: [] });
  });
});
