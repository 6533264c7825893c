import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { asAtlante, makeReport, storeRun } from '../../stats/reports.ts';
import { CLI } from '../../support/project.ts';
import { createReviewProject, listStored } from '../output/projects.ts';

const BROKEN = '2020-01-01T00-00-00-dead';

const store = async (project, changes) => (await storeRun(project, { review: 'pf' }, changes)).report.runId;
const daysAgo = (days) => ({ startedAt: new Date(Date.now() - days * 86_400_000).toISOString() });

function addAtlanteRun(project) {
  const report = asAtlante(makeReport({ review: 'p' }));
  project.write({ [`.atlante/eval/${report.runId}/report.json`]: report });
  return report.runId;
}

describe('runs', () => {
  test('says which command fills an empty history', async () => {
    const project = createReviewProject();
    expect((await project.run(['runs'])).stdout).toBe('There are no runs yet. To make one, run: trialbook eval');
    expect((await project.json(['runs'])).json).toEqual([]);
  });

  test("lists the latest first, with Atlante's, and names a damaged run", async () => {
    const project = createReviewProject({ files: { [`content/runs/${BROKEN}/report.json`]: '{' } });
    const oldest = addAtlanteRun(project);
    const { report } = await storeRun(project, { review: 'pfo' }, { label: 'one\x1b[2J\ntwo', status: 'interrupted' });
    const { exitCode, stdout, stderr } = await project.run(['runs']);
    expect(stdout.split('\n').map((line) => line.split(/ {2,}/))).toEqual([
      ['Run', 'Label', 'Host', 'Model', 'Passed', 'Tokens', 'Cost', 'Time', 'Notes'],
      [report.runId, 'one two', 'shell', 'm1', '1/2', '2,000', '$0.0200', '4.5 s', 'interrupted, 1 outage'],
      [oldest, 'shell', 'm1', '1/1', '1,000', '$0.0100', '2.0 s'],
      [''],
      ['1 scenario flaky: 1/2 in the latest results of shell · m1'],
    ]);
    expect([exitCode, stderr]).toEqual([0, expect.stringContaining(`${BROKEN}/report.json`)]);
    expect((await project.json(['runs'])).json).toMatchObject([{ runId: report.runId, passed: 1 }, { runId: oldest }]);
  });
});

describe('show', () => {
  test('explains a failed run by reason, check and trial, and exits 0', async () => {
    const project = createReviewProject();
    const { report } = await storeRun(project, { review: 'pftt' });
    const { exitCode, stdout } = await project.run(['show', report.runId.slice(0, 16)]);
    expect(stdout).toContain('  timeout in trials 2 and 3: the host was stopped at its time limit');
    expect(stdout).toMatch(/^review +1\/2 +review.md mentions "quantity"$/m);
    expect(stdout).toMatch(/^review +1 +fail +1,000 +\$0.0100 +2.0 s$/m);
    expect(exitCode).toBe(0);
    expect((await project.json(['show', 'latest'])).json).toEqual(JSON.parse(JSON.stringify(report)));
  });
});

describe('prune', () => {
  const inTerminal = (command) =>
    process.platform === 'darwin' ? ['-q', '/dev/null', 'sh', '-c', command] : ['-qec', command, '/dev/null'];

  test('keeps the latest, labelled, running, paired and damaged runs, and all of .atlante', async () => {
    const project = createReviewProject({ files: { [`content/runs/${BROKEN}/report.json`]: '{' } });
    const atlante = addAtlanteRun(project);
    const doomed = await store(project);
    const labelled = await store(project, { label: 'release' });
    const running = await storeRun(project, { review: 'p' }, { status: 'running' });
    const base = await store(project, { pair: { role: 'base', against: 'main', runId: '2026-06-01T00-00-00-0001' } });
    const pair = { role: 'candidate', against: 'main', runId: base };
    const latest = await store(project, { pair });
    const { exitCode, stdout } = await project.run(['prune', '--keep', '1', '--yes']);
    running.release();
    expect(stdout).toContain(doomed);
    expect(stdout).toContain(
      'Keeping 1 among the latest, 1 labelled, 1 still running, 1 paired with a kept run and 1 in .atlante/.\nDeleted 1 run.',
    );
    expect(listStored(project)).toEqual([BROKEN, labelled, running.plan.runId, base, latest]);
    expect([exitCode, listStored(project, '.atlante/eval')]).toEqual([0, [atlante]]);
  });

  test('deletes nothing in a dry run, without a terminal, or by default while runs are few', async () => {
    const project = createReviewProject();
    const id = await store(project);
    const dry = await project.run(['prune', '--keep', '0', '--dry-run', '--yes']);
    expect([dry.exitCode, dry.stdout]).toEqual([0, expect.stringMatching(`Would delete 1 run\n.*\n${id}`)]);
    const piped = await project.run(['prune', '--keep', '0'], { input: 'y\n' });
    expect([piped.exitCode, piped.stderr]).toEqual([2, expect.stringContaining('Add --yes')]);
    expect((await project.run(['prune', '--yes'])).stdout).toBe('Nothing to delete.\nKeeping 1 among the latest.');
    expect(listStored(project)).toEqual([id]);
  });

  test.each([
    ['y\n', 0],
    ['\n', 1],
  ])('in a terminal, the answer %j leaves %i', async (input, left) => {
    const project = createReviewProject();
    await store(project);
    const env = { NODE: process.execPath, MAIN: CLI };
    const { stdout } = await project.exec('script', inTerminal('"$NODE" "$MAIN" prune --keep 0'), { input, env });
    expect(stdout).toContain('Delete 1 run permanently? [y/N]');
    expect(listStored(project)).toHaveLength(left);
  });

  test('spares a run that something came to need while it asked', async () => {
    const project = createReviewProject();
    const [first, second] = [await store(project), await store(project), await store(project)];
    const env = { NODE: process.execPath, MAIN: CLI };
    const asking = project.exec('script', inTerminal('"$NODE" "$MAIN" prune --keep 1'), { env });
    let said = '';
    asking.stdout.on('data', (chunk) => (said += chunk));
    await expect.poll(() => said).toContain('Delete 2 runs');
    await store(project, { pair: { role: 'candidate', against: 'main', runId: second } });
    asking.stdin.end('y\n');
    expect((await asking).stdout).toMatch(/Sparing 1 run.*\s+Deleted 1 run/);
    expect([first, second].filter((id) => listStored(project).includes(id))).toEqual([second]);
  });

  test('keeps the shards that a kept one has yet to be merged with', async () => {
    const project = createReviewProject();
    const ids = [];
    for (const [days, index] of [
      [9, 1],
      [9, 2],
      [2, 1],
      [1, 2],
    ])
      ids.push(await store(project, { ...daysAgo(days), shard: { index, count: 2 } }));
    await project.run(['prune', '--keep', '1', '-y']);
    expect(listStored(project)).toEqual(ids.slice(2));
  });

  test('keeps the regrade of a run that it keeps', async () => {
    const project = createReviewProject();
    const labelled = await store(project, { label: 'release' });
    const regrade = await store(project, { derivedFrom: { kind: 'regrade', runs: [labelled] } });
    const [, latest] = [await store(project), await store(project)];
    await project.run(['prune', '--keep', '1', '-y']);
    expect(listStored(project)).toEqual([labelled, regrade, latest]);
  });

  test('a regrade of a merged shard does not come to stand for the merge', async () => {
    const project = createReviewProject();
    const shards = [];
    for (const index of [1, 2]) shards.push(await store(project, { shard: { index, count: 2 } }));
    const merge = await store(project, { derivedFrom: { kind: 'merge', runs: shards } });
    const regrade = await store(project, {
      shard: { index: 2, count: 2 },
      derivedFrom: { kind: 'regrade', runs: [shards[1]] },
    });
    for (const _ of [1, 2]) await project.run(['prune', '--keep', '1', '-y']);
    expect(listStored(project)).toEqual([shards[1], merge, regrade]);
  });

  test('--older-than spares newer runs, and --keep spares the latest of the old', async () => {
    const project = createReviewProject();
    const ids = [];
    for (const days of [50, 40, 1]) ids.push(await store(project, daysAgo(days)));
    await project.run(['prune', '--older-than', '30', '--keep', '2', '-y']);
    expect(listStored(project)).toEqual(ids.slice(1));
    await project.run(['prune', '--older-than', '30', '-y']);
    expect(listStored(project)).toEqual(ids.slice(2));
  });

  test('--older-than leaves a project that lay idle its latest results', async () => {
    const project = createReviewProject();
    const ids = [await store(project, daysAgo(50)), await store(project, daysAgo(40))];
    await project.run(['prune', '--older-than', '30', '-y']);
    expect(listStored(project)).toEqual(ids.slice(1));
  });

  test('of a run that is linked in, only the link goes', async () => {
    const [project, other] = [createReviewProject(), createReviewProject()];
    await store(project);
    const { folder, report } = await storeRun(other, { review: 'p' });
    symlinkSync(folder, join(project.root, 'content/runs', report.runId));
    await project.run(['prune', '--keep', '0', '-y']);
    expect([listStored(project), existsSync(join(folder, 'report.json'))]).toEqual([[], true]);
  });
});
