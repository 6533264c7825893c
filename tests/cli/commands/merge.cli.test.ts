import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { listEvidence } from '../../../runner/store/evidence.ts';
import { storeRun } from '../../stats/reports.ts';
import { createProject } from '../../support/project.ts';
import { createReviewProject, listStored, POOR_RULES, parseJunit } from '../output/projects.ts';

const SUITE = { names: ['a', 'b'], trials: 4, marks: ['a-1.miss', 'b-2.miss'] };
const VARYING = new Set(['runId', 'startedAt', 'endedAt', 'durationMs', 'meanDurationMs', 'spread', 'derivedFrom']);

const withoutTimes = (report) =>
  JSON.parse(JSON.stringify(report, (key, value) => (VARYING.has(key) ? undefined : value)));

/** Returns the shard's folder. */
async function runShard(project, shard, ...flags) {
  const { json } = await project.json(['eval', '--shard', shard, '--out', 'shards', ...flags]);
  return join(project.root, 'shards', json.runId);
}

describe('three shards from three machines', () => {
  const shards = [];
  beforeAll(async () => {
    for (const shard of ['1/3', '2/3', '3/3']) shards.push(await runShard(createReviewProject(SUITE), shard));
  });

  test('merge into the same results and evidence as one run', async () => {
    const project = createReviewProject(SUITE);
    const whole = await project.json(['eval']);
    const merged = await project.json(['merge', shards[2], join(shards[0], 'report.json'), shards[1]]);
    expect(withoutTimes(merged.json)).toEqual(withoutTimes(whole.json));
    expect(merged.exitCode).toBe(1);
    expect(merged.json.derivedFrom).toEqual({ kind: 'merge', runs: shards.map((path) => path.split('/').at(-1)) });

    const read = ({ runId, harness, scenarios }) =>
      [...harness.files, ...Object.values(scenarios).flatMap(({ trials }) => trials.flatMap(listEvidence))].map(
        ({ file }) => project.read(`content/runs/${runId}/${file}`),
      );
    expect(read(merged.json)).toEqual(read(whole.json));
    expect(read(merged.json)).toContain('invoiceTotal ignores quantity (b 3).\n');
    expect((await project.json(['show', 'latest'])).json.runId).toBe(merged.json.runId);
  });

  test('take the gates and outputs of eval, with no project', async () => {
    const empty = createProject();
    const flags = ['--out', 'out', '--label', 'nightly', '--junit', 'junit.xml', '--summary', 'summary.md'];
    expect((await empty.run(['merge', ...shards, ...flags, '--min-pass-rate', '0.75'])).exitCode).toBe(0);
    expect(parseJunit(empty.read('junit.xml'))).toMatchObject({ tests: '8', failures: '2' });
    expect(empty.read('summary.md')).toContain('(nightly, merge of 3 shards)');
    expect((await empty.run(['merge', ...shards, ...flags, '--min-pass-rate', '0.76'])).exitCode).toBe(1);
  });

  test('are gated on an earlier run, and never on their own earlier merge', async () => {
    const project = createReviewProject(SUITE);
    await project.run(['merge', ...shards]);
    const alone = await project.run(['merge', ...shards, '--fail-on-regression']);
    expect([alone.exitCode, alone.stderr]).toEqual([2, expect.stringContaining('[no-baseline]')]);
    const { json: earlier } = await project.json(['eval']);
    const { exitCode, json } = await project.json(['merge', ...shards, '--fail-on-regression']);
    expect([exitCode, json.comparison.base]).toEqual([0, earlier.runId]);
  });

  test('merge from their reports alone, with a warning that evidence is missing', async () => {
    const project = createReviewProject(SUITE);
    for (const [n, shard] of shards.entries()) cpSync(join(shard, 'report.json'), join(project.root, `${n}.json`));
    const { json, stderr } = await project.json(['merge', '0.json', '1.json', '2.json']);
    expect(json.scenarios).toMatchObject({ a: { passed: 3, graded: 4 }, b: { passed: 3, graded: 4 } });
    expect(stderr).toContain('warning [missing-evidence]');
  });

  const refusal = async (...paths) => {
    const project = createReviewProject(SUITE);
    const { exitCode, stderr } = await project.run(['merge', ...paths]);
    expect([exitCode, listStored(project)]).toEqual([2, []]);
    return stderr;
  };

  test('are refused when some are missing or repeated', async () => {
    expect(await refusal(shards[1])).toContain('Missing: shards 1/3 and 3/3');
    const repeated = await refusal(shards[0], shards[1], shards[1]);
    expect(repeated).toContain('More than one run is given as shard 2/3');
    expect(repeated).toContain('Missing: shard 3/3');
  });

  test.each([
    ['the harness differs', { 'AGENTS.md': POOR_RULES }, ['3/3']],
    ['a: the fixture differs', { 'eval/fixture/more.js': '' }, ['3/3']],
    ['the number of shards differs (3, then 4)', {}, ['3/4']],
    ['the number of trials differs (4, then 5)', {}, ['3/3', '--trials', '5']],
    ['the set of scenarios differs (a b, then a)', {}, ['3/3', '--scenario', 'a']],
    ['the model differs', {}, ['3/3', '--model', 'other']],
  ])('are refused when %s', async (difference, files, flags) => {
    const odd = await runShard(createReviewProject({ ...SUITE, files }), ...flags);
    expect(await refusal(shards[0], shards[1], odd)).toContain(difference);
  });

  test('are refused beside a whole run', async () => {
    const { folder } = await storeRun(createProject(), { a: 'p' });
    expect(await refusal(...shards, folder)).toContain('is not a shard');
  });
});

test('earlier attempts are carried over, and a merged run with an outage can be resumed', async () => {
  const project = createReviewProject({ trials: 4, marks: ['review-2.outage', 'review-3.outage'] });
  const shards = [await runShard(project, '1/2'), await runShard(project, '2/2')];
  rmSync(join(project.root, 'review-2.outage'));
  await project.run(['eval', '--resume', shards[0]]);
  const merged = await project.json(['merge', ...shards, '--junit', 'junit.xml']);
  expect(merged.json.scenarios.review.trials[2]).toMatchObject({ verdict: 'pass', earlierAttempts: [{ attempt: 1 }] });
  expect(parseJunit(project.read('junit.xml'))).toMatchObject({ failures: '0', errors: '1' });

  rmSync(join(project.root, 'review-3.outage'));
  const { exitCode, json } = await project.json(['eval', '--resume', 'latest']);
  expect([exitCode, json.runId]).toEqual([0, merged.json.runId]);
  expect(json.scenarios.review.trials.map(({ attempt }) => attempt)).toEqual([1, 1, 2, 2]);
});

test('the shards of --against merge into linked arms, with the comparison', async () => {
  const project = createReviewProject({ trials: 5 });
  await project.git('init');
  await project.git('add', '.');
  await project.git('commit', '-m', 'Start');
  project.write({ 'AGENTS.md': POOR_RULES });
  const candidates = [];
  for (const shard of ['1/2', '2/2']) candidates.push(await runShard(project, shard, '--against', 'HEAD'));
  const all = listStored(project, 'shards').map((id) => join(project.root, 'shards', id));

  for (const given of [all, candidates]) {
    const { exitCode, json } = await project.json(['merge', ...given, '--fail-on-regression']);
    const counts = { base: { passed: 5, graded: 5 }, candidate: { passed: 0, graded: 5 } };
    expect(json.comparison).toMatchObject({
      verdict: 'regressed',
      base: json.experiment.arms[0].runId,
      scenarios: { review: counts },
    });
    const { json: base } = await project.json(['show', 'previous']);
    expect([exitCode, base.experiment]).toMatchObject([
      1,
      { arm: 0, arms: [{ harness: 'HEAD' }, { runId: json.runId }] },
    ]);
  }

  await project.git('commit', '-am', 'Moved');
  const late = await runShard(project, '2/2', '--against', 'HEAD');
  expect((await project.run(['merge', candidates[0], late])).stderr).toContain('the harness of HEAD differs');

  for (const base of all.filter((path) => !candidates.includes(path))) rmSync(base, { recursive: true });
  expect((await project.run(['merge', ...candidates])).stderr).toContain("Missing: the base's shards 1/2 and 2/2");
});

test('a shard that is running is refused, and one that died gives an unfinished run that no gate passes', async () => {
  const project = createReviewProject();
  const changes = { harness: { fingerprint: 'v1:0', files: [] }, meta: { config: { trials: 2 } } };
  const first = await storeRun(project, { review: 'p' }, { ...changes, shard: { index: 1, count: 2 } });
  const second = await storeRun(
    project,
    { review: { trials: [] } },
    { ...changes, shard: { index: 2, count: 2 }, status: 'running' },
  );
  const merge = ['merge', first.folder, second.folder, '--min-pass-rate', '1'];
  expect((await project.run(merge)).stderr).toContain('is still running');
  second.release();
  const { exitCode, json, stderr } = await project.json(merge);
  expect([exitCode, json.status]).toEqual([3, 'interrupted']);
  expect(stderr).toContain(`Shard 2/2 (${second.plan.runId}) did not finish`);
});

test('host versions may vary between shards, with a warning, and built files may not', async () => {
  const project = createReviewProject();
  const store = async (index, hostVersion, fingerprint) => {
    const harness = { fingerprint, sourceFingerprint: 'v1:0', files: [] };
    const changes = { harness, shard: { index, count: 2 }, meta: { hostVersion } };
    return (await storeRun(project, { review: index === 1 ? 'p' : { trials: [] } }, changes)).folder;
  };
  const first = await store(1, '1.0', 'v1:a');
  const varied = await project.run(['merge', first, await store(2, '1.1', 'v1:a')]);
  expect([varied.exitCode, varied.stderr]).toEqual([
    0,
    expect.stringContaining('different host versions (1.0 and 1.1)'),
  ]);
  const edited = await project.run(['merge', first, await store(2, '1.0', 'v1:b')]);
  expect([edited.exitCode, edited.stderr]).toEqual([2, expect.stringContaining('differs though its sources agree')]);
});
