import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { XMLParser } from 'fast-xml-parser';
import { expect, test } from 'vitest';
import { compareRuns, runEval } from '../../runner/index.ts';
import { createShellProject, WRITE_REVIEW } from '../support/project.ts';
import { arms, createPlanted, listRunIds, verdictsOfArms } from './planted.ts';

const THREE = arms('name=full', 'name=cut,without=AGENTS.md#Testing', 'name=short,without=AGENTS.md#Manners');

test('arms that differ in harness, host and model are stored as runs, and take turns to go first', async () => {
  const { root } = createPlanted(['tests']);
  const order = [];
  const { runs, experiment } = await runEval({
    path: root,
    arms: [{}, { harness: 'none' }, { host: 'idle' }, { model: 'weak' }],
    concurrency: 1,
    onEvent: (event) => event.type === 'trial-start' && order.push(event.job.arm),
  });
  expect(order.slice(0, 8)).toEqual([0, 1, 2, 3, 1, 2, 3, 0]);
  expect(
    runs.map(({ report }) => [
      report.meta.host,
      report.meta.model,
      report.harness.files.length,
      report.scenarios.tests.passed,
    ]),
  ).toEqual([
    ['shell', 'unknown', 2, 5],
    ['shell', 'unknown', 0, 0],
    ['idle', 'unknown', 2, 0],
    ['shell', 'weak', 2, 0],
  ]);
  expect(experiment).toMatchObject({ id: runs[3].report.runId, sessions: 20, stoppedBecause: 'complete' });
  expect(experiment.arms.map(({ name, comparison }) => [name, comparison?.verdict])).toEqual([
    ['working tree', undefined],
    ['no harness', 'regressed'],
    ['idle', 'regressed'],
    ['weak', 'regressed'],
  ]);
  expect((await compareRuns(runs[0], runs[3])).notes).toContain('As intended, the model differs (unknown, then weak).');
  await expect(compareRuns(runs[0], runs[3], { margin: 10 })).rejects.toThrow('options.margin');
});

test('the answer comes first, and the gate, JUnit and the summary cover every candidate', async () => {
  const project = createPlanted();
  const flags = [
    '--margin',
    '0.4',
    '--fail-on-regression',
    '--junit',
    'out.xml',
    '--summary',
    'out.md',
    '--trials',
    '6',
  ];
  const { stdout, stderr, exitCode } = await project.run(['eval', ...THREE, ...flags]);
  const answer = 'Against "full": "cut" regressed; "short" is no worse, after 36 sessions';
  expect([exitCode, stdout.split('\n')[0]]).toEqual([1, answer]);
  expect(stdout).toContain('short: no worse (within 40 points), and 41% cheaper.');
  expect(stdout).toContain('Gate --fail-on-regression failed. cut: The suite regressed.');
  expect(stderr).toContain('tests (cut) trial 0: fail');
  expect(project.read('out.md').split('\n')[0]).toBe(`## Trialbook: ${answer}`);
  const { testsuite } = new XMLParser({ ignoreAttributes: false, attributeNamePrefix: '' }).parse(
    project.read('out.xml'),
  ).testsuites;
  expect(testsuite.map(({ name, failures }) => `${name} ${failures}`)).toEqual([
    'experiment 1',
    'cut/other 0',
    'cut/tests 6',
    'short/other 0',
    'short/tests 0',
    'gates 1',
  ]);

  // Only the arm with the project's own harness is a later run's baseline.
  const [, , full] = await listRunIds(project);
  expect((await project.json(['eval', '--fail-on-regression'])).json.comparison.base).toBe(full);
});

test('--against is two arms, and swapping two arms changes only which is the base', async () => {
  const project = createPlanted(['tests']);
  const run = async (flags) => {
    const { experiment, comparison } = (await project.json(['eval', ...flags, '--junit', 'junit.xml'])).json;
    const [, finding] = /<testcase name="(.*?)" classname="experiment"/.exec(project.read('junit.xml'));
    const { base, candidate } = comparison.scenarios.tests;
    return [...experiment.arms.map(({ name }) => name), finding, comparison.verdict, base.passed, candidate.passed];
  };
  const [old, today] = ['name=old,harness=none', 'name=new'];
  expect(await run(['--against', 'none'])).toEqual(['base', 'candidate', 'candidate', 'improved', 0, 5]);
  expect(await run(arms(old, today))).toEqual(['old', 'new', 'new', 'improved', 0, 5]);
  expect(await run(arms(today, old))).toEqual(['new', 'old', 'old', 'regressed', 5, 0]);
});

test("a file that an arm is without is not supplied by the fixture's", async () => {
  const project = createPlanted(['tests'], { files: { 'eval/fixture/AGENTS.md': 'Run make check.\n' } });
  const { json } = await project.json(['eval', ...arms('name=a', 'without=AGENTS.md')]);
  expect(verdictsOfArms(json)).toEqual([undefined, 'regressed']);
});

test('arms are capped, resumed, regraded and pruned together', async () => {
  const project = createPlanted();
  const capped = await project.json(['eval', ...THREE, '--max-cost', '0.1', '-j', '1']);
  expect(capped.json.experiment).toMatchObject({ stoppedBecause: 'cap', sessions: 4 });
  const [base] = capped.json.experiment.arms;
  const changed = await project.run(['eval', '--resume', base.runId, ...THREE.slice(0, 4)]);
  expect([changed.exitCode, changed.stderr]).toEqual([2, expect.stringContaining('the list of arms')]);
  const { json } = await project.json(['eval', '--resume', base.runId, '--max-cost', '9']);
  expect([json.runId, json.experiment.sessions, ...verdictsOfArms(json)]).toEqual([
    capped.json.runId,
    30,
    undefined,
    'regressed',
    'inconclusive',
  ]);

  const regraded = (await project.json(['regrade', 'latest'])).json;
  expect([regraded.experiment.id, ...verdictsOfArms(regraded)]).toEqual([
    json.runId,
    undefined,
    'regressed',
    'inconclusive',
  ]);
  await project.run(['prune', '--keep', '1', '--yes']);
  expect(await listRunIds(project)).toHaveLength(6);
  await project.run(['eval', '--trials', '1']);
  await project.run(['prune', '--keep', '1', '--yes']);
  expect(await listRunIds(project)).toHaveLength(1);
});

test('the shards of three arms merge into one experiment', async () => {
  const project = createPlanted();
  const shards = [];
  for (const shard of ['1/2', '2/2'])
    shards.push((await project.json(['eval', ...THREE, '--margin', '0.5', '--shard', shard])).json.runId);
  const { json, exitCode } = await project.json(['merge', ...shards, '--fail-on-regression']);
  expect([exitCode, json.experiment.sessions, ...verdictsOfArms(json)]).toEqual([
    1,
    30,
    undefined,
    'regressed',
    'no-worse',
  ]);
  expect(json.experiment.arms.map(({ runId }) => runId).reverse()).toEqual((await listRunIds(project)).slice(0, 3));

  const other = (await project.json(['eval', ...THREE, '--margin', '0.3', '--shard', '2/2'])).json.runId;
  expect((await project.run(['merge', shards[0], other])).stderr).toContain('--margin differs (0.5, then 0.3)');
});

test('compare takes a margin, and runs that differ on purpose', async () => {
  const project = createPlanted(['other']);
  for (const model of ['one', 'two']) await project.run(['eval', '--model', model, '--trials', '40']);
  const compare = async (...flags) => (await project.json(['compare', 'previous', 'latest', ...flags])).json.verdict;
  expect(await compare()).toBe('not-comparable');
  expect(await compare('--across', 'host', '--margin', '0.1')).toBe('not-comparable');
  expect(await compare('--across', 'model')).toBe('inconclusive');
  expect(await compare('--across', 'host, model', '--margin', '0.1')).toBe('no-worse');
  expect(await compare('--across', 'model', '--margin', '0.02')).toBe('inconclusive');
});

test('--dry-run lists the arms, and prices an open-ended run from earlier trials', async () => {
  const project = createPlanted();
  await project.run(['eval', '--trials', '1']);
  const flags = ['eval', ...THREE, '--until-settled', '--max-sessions', '500', '--dry-run'];
  const { json } = await project.json(flags);
  expect(json).toMatchObject({
    sessions: 500,
    likelySessions: 98,
    margin: 0.1,
    arms: [{ name: 'full' }, { name: 'cut' }, { name: 'short' }],
  });
  expect(json.estimate.costUsd).toBeCloseTo(98 * 0.0257, 6);
  expect((await project.run(flags)).stdout).toMatch(/cut +the working tree without AGENTS.md#Testing +shell/);
  expect(await listRunIds(project)).toHaveLength(1);
});

test('bad specs are refused before any session', async () => {
  const project = createPlanted(['tests'], { files: { 'hook.sh': 'touch "$here/ran"' } });
  const open = ['--until-settled', '--max-sessions', '50'];
  const cases = [
    [arms('main'), 'Give key=value pairs joined by commas'],
    [arms('modle=a'), '"modle" is not a key of --arm'],
    [arms('model='), '"model" has no value'],
    [arms('model=a,model=b'), '"model" is given twice'],
    [arms('model=a,b'), '"b" has no key'],
    [arms('name=a', 'name=a'), 'Two arms are named "a"'],
    [arms('name=a', 'host=idel'), 'Did you mean "idle"?'],
    [arms('name=a', 'harness=./nowhere'), 'is not a folder'],
    [arms('name=a', 'without=AGENTS.md#not a heading'), 'AGENTS.md has no heading "not a heading"'],
    [[...arms('name=a'), '--against', 'none'], 'cannot be given together'],
    [open, 'needs two or more arms'],
    [[...THREE, '--until-settled'], 'needs a cap'],
    [[...THREE, '--until-settled', '--max-sessions', '2'], 'One round takes 3 sessions'],
    [[...THREE, ...open, '--shard', '1/2'], 'cannot be sharded'],
    [[...THREE, '--margin', '10'], 'such as 0.1 for 10 points'],
    [['--margin', '0.1'], 'needs something to compare with'],
  ];
  for (const [flags, words] of cases) {
    const { exitCode, stderr } = await project.run(['eval', ...flags]);
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining(words)]);
  }
  expect(['ran', 'content/runs'].filter((path) => existsSync(join(project.root, path)))).toEqual([]);
});

test('an arm without a file lacks the links to it too', async () => {
  const project = createShellProject({ agent: `[ ! -e CLAUDE.md ] || ${WRITE_REVIEW}` });
  symlinkSync('AGENTS.md', join(project.root, 'CLAUDE.md'));
  const config = JSON.parse(project.read('trialbook.jsonc'));
  project.write({ 'trialbook.jsonc': { ...config, harness: { files: ['AGENTS.md', 'CLAUDE.md'] } } });
  await project.run(['eval', '--arm', 'name=full', '--arm', 'without=AGENTS.md']);
  expect((await project.json(['runs'])).json.map(({ passed }) => passed).sort()).toEqual([0, 1]);
});
