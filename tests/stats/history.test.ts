import { expect, test } from 'vitest';
import {
  findCurrentRun,
  findLastComparable,
  listChanges,
  listCountedRuns,
  listHistory,
} from '../../runner/stats/history.ts';
import { listLatestChanges, listStates, traceStates } from '../../runner/stats/present.ts';
import { makeSummary, trialsOf } from './reports.ts';

const ids = (runs) => runs.map(({ runId }) => runId);
const plain = (changes) => makeSummary({ review: 'pp' }, changes);
const from = (kind, ...runs) => ({ derivedFrom: { kind, runs: ids(runs) } });
const withNewChecks = (changes) => makeSummary({ review: { trials: 'pf', fingerprints: { checks: 'v1:0' } } }, changes);

test('a merge stands for its shards, however often they were merged', () => {
  const shards = [1, 2].map((index) => plain({ shard: { index, count: 2 } }));
  const merges = [plain(from('merge', ...shards)), plain(from('merge', ...shards))];
  expect(listCountedRuns(shards)).toHaveLength(2);
  expect(ids(listCountedRuns([...shards, ...merges]))).toEqual([merges[1].runId]);
  expect(findLastComparable(merges[1], [...shards, ...merges])).toBeUndefined();
});

test("the latest regrade takes its original's place, and adds no trial", () => {
  const [original, later] = [plain(), plain()];
  const first = plain(from('regrade', original));
  const regrades = [first, plain(from('regrade', original)), plain(from('regrade', first))];
  const history = listHistory([original, later, ...regrades]);
  expect(ids(history)).toEqual([later.runId, regrades[2].runId]);
  expect(history[1].ranAt).toBe(original.startedAt);
});

test('a regrade that never ended replaces nothing', () => {
  const original = plain();
  expect(ids(listHistory([original, plain({ ...from('regrade', original), status: 'running' })]))).toEqual([
    original.runId,
  ]);
});

test('a regrade stands for its original in each scenario that it could grade', () => {
  const original = makeSummary({ gone: 'ppp', lost: 'ppp', review: 'ppp' });
  const regrade = makeSummary({ lost: 'ooo', review: 'ffo' }, from('regrade', original));
  expect(
    listHistory([original, regrade]).map(({ runId, scenarios }) => [runId, ...scenarios.map(({ name }) => name)]),
  ).toEqual([
    [regrade.runId, 'review'],
    [original.runId, 'gone', 'lost'],
  ]);
});

test('a regrade that leaves a scenario with its original is one point of the trend', () => {
  const [bad, good] = ['ff', 'pp'].map((trials) => makeSummary({ lost: trials, review: trials }));
  const regrade = makeSummary({ lost: 'oo', review: 'pp' }, from('regrade', good));
  expect(traceStates([regrade, good, bad])[0].map(({ passed, graded }) => `${passed}/${graded}`)).toEqual([
    '0/4',
    '4/4',
  ]);
});

test('a removed scenario does not keep a regrade from the present state', () => {
  const meta = { wholeSuite: true };
  const original = makeSummary({ gone: 'ppp', lost: 'pp', review: 'ppp' }, { meta });
  const regrade = makeSummary({ lost: 'oo', review: 'fff' }, { meta, ...from('regrade', original) });
  expect(listStates([regrade, original])).toMatchObject([{ passed: 2, graded: 5, lost: 0 }]);
});

const listLatest = (runs) =>
  listLatestChanges(listStates(runs)[0], runs.toReversed()).map(({ name, change, since }) => [
    name,
    change,
    since.runId,
  ]);

test("a scenario's change is from its own last result, and else from the last run like this one", () => {
  const [first, fixed, broken] = [{ a: 'ppp', b: 'fff' }, { b: 'ppp' }, { a: 'ppp', b: 'fff' }].map((one) =>
    makeSummary(one),
  );
  expect(listLatest([first, fixed, broken])).toEqual([['b', 'regressed', fixed.runId]]);
  const [good, bad, still] = [{ a: 'ppp', b: 'ppp' }, { b: 'fff' }, { a: 'ppp', b: 'fff' }].map((one) =>
    makeSummary(one),
  );
  expect(listLatest([good, bad, still])).toEqual([['b', 'regressed', good.runId]]);
});

test.each([[['big', 'small']], [['small', 'big']]])(
  'arms of the models %j leave the state with the one in use',
  (models) => {
    const make = (model, more) => makeSummary({ a: model === 'big' ? 'ppp' : 'fff' }, { meta: { model }, ...more });
    const arms = models.map((model) => ({ name: model, model, runId: model }));
    const runs = [make('big'), ...models.map((model, arm) => make(model, { experiment: { id: 'e', arm, arms } }))];
    expect(listStates(runs)[0]).toMatchObject({ model: 'big', passed: 3 });
    expect(listLatest(runs)).toEqual([]);
  },
);

test.each([{ harness: 'none' }, { without: ['AGENTS.md'] }])('nothing has recovered from an arm with %j', (less) => {
  const arms = [
    { name: 'base', runId: 'b', ...less },
    { name: 'candidate', runId: 'c' },
  ];
  const make = (a, arm) => makeSummary({ a }, { experiment: { id: 'e', arm, arms } });
  expect(listLatest([makeSummary({ a: 'ppp' }), make('fff', 0), make('ppp', 1)])).toEqual([]);
});

test.each([0, 1])('what changed is since the arm at a ref, in place %i', (place) => {
  const arms = [{ name: 'new', runId: 'n' }].toSpliced(place, 0, { name: 'old', harness: 'HEAD', runId: 'o' });
  const runs = [0, 1].map((arm) =>
    makeSummary({ a: arm === place ? 'ppp' : 'fff' }, { experiment: { id: 'e', arm, arms } }),
  );
  expect(listLatest(runs)).toEqual([['a', 'regressed', runs[place].runId]]);
});

test('an experiment about one rule shows what else fell, and loses no scenario that it never reached', () => {
  const arms = [
    { name: 'base', harness: 'HEAD', runId: 'b' },
    { name: 'candidate', runId: 'c' },
  ];
  const make = (trials, arm) =>
    makeSummary(
      { a: trials, b: '' },
      { policy: { kind: 'until-settled' }, experiment: { id: 'e', arm, arms, rule: 'tests' } },
    );
  const runs = [makeSummary({ a: 'ppp', b: 'ppp' }), make('ppp', 0), make('fff', 1)];
  expect(listStates(runs)).toMatchObject([{ passed: 3, graded: 6, lost: 0 }]);
  expect(listLatest(runs)).toEqual([['a', 'regressed', runs[1].runId]]);
});

test('runs are ordered by the instant, whatever their zones', () => {
  const east = plain({ startedAt: '2026-03-01T20:00:00+09:00' });
  const west = plain({ startedAt: '2026-03-01T08:00:00-08:00' });
  expect(ids(listHistory([east, west]))).toEqual(ids([west, east]));
});

test('the current run and the baseline are finished, whole runs of the own harness', () => {
  const good = plain();
  const others = [
    plain({ status: 'interrupted' }),
    plain({ shard: { index: 1, count: 2 } }),
    plain({ experiment: { id: good.runId, arm: 0, arms: [{ name: 'base', harness: 'none', runId: good.runId }] } }),
  ];
  expect(findCurrentRun([good, ...others]).runId).toBe(good.runId);
  expect(findCurrentRun(others).runId).toBe(others[1].runId);
  const unlike = [plain({ meta: { model: 'm2' } }), makeSummary({ review: 'oo' })];
  const [run, later] = [plain(), plain()];
  expect(findLastComparable(run, [good, ...others, ...unlike, run, later])).toBe(good);
});

test('a regrade is the baseline for its checks, and its original for the old ones', () => {
  const original = plain();
  const regrade = withNewChecks(from('regrade', original));
  expect(findLastComparable(withNewChecks(), [original, regrade])).toBe(regrade);
  expect(findLastComparable(plain(), [original, regrade])).toBe(original);
  expect(findLastComparable(regrade, [original, regrade])).toBeUndefined();
});

test('scenarios regress, recover and turn flaky', () => {
  const base = makeSummary({ a: 'ppp', b: 'pff', c: 'ppp', d: 'ppp', e: 'ppp', f: trialsOf(10, 10), g: 'ppf' });
  const candidate = makeSummary({ a: 'ppf', b: 'ppp', c: 'fff', d: 'ppp', e: 'ooo', f: trialsOf(2, 10), g: 'pff' });
  expect(listChanges(base, candidate).map(({ name, change, verdict }) => [name, change, verdict])).toEqual([
    ['c', 'regressed', 'regressed'],
    ['f', 'regressed', 'regressed'],
    ['b', 'recovered', 'inconclusive'],
    ['a', 'flaky', 'inconclusive'],
  ]);
});
