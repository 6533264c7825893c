import { expect, test } from 'vitest';
import {
  findCurrentRun,
  findLastComparable,
  listChanges,
  listCountedRuns,
  listHistory,
} from '../../runner/stats/history.ts';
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

test('a regrade that lost trials leaves its original in the history, and can still be a baseline', () => {
  const original = makeSummary({ review: 'ppp' });
  const regrade = withNewChecks(from('regrade', original));
  expect(ids(listHistory([original, regrade]))).toEqual([original.runId]);
  expect(findLastComparable(withNewChecks(), [original, regrade])).toBe(regrade);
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
