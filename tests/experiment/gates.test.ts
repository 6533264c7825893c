import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { describeGate } from '../../runner/cli/output/gates.ts';
import { suggestSettling } from '../../runner/cli/output/settle.ts';
import { pickBaseline } from '../../runner/experiment/baseline.ts';
import { applyGates } from '../../runner/experiment/gates.ts';
import { summarizeRun } from '../../runner/stats/summarize.ts';
import { describeAnswer } from '../../runner/wording/answer.ts';
import { describeComparison } from '../../runner/wording/comparison.ts';
import { compareRuns } from '../../runner/wording/notes.ts';
import { simulateFixedGate, simulateSettledGate } from '../../scripts/simulate-gate.ts';
import { SEEDED } from '../stats/counts.ts';
import { makeReport, makeSummary } from '../stats/reports.ts';

const gateOnRate = (report) => describeGate(applyGates(report, undefined, { minPassRate: 1 })[0]);

function gateOnRegression(...scenarios) {
  const [base, report] = scenarios.map((one) => makeReport(one));
  const comparison = compareRuns(summarizeRun(base), summarizeRun(report));
  return describeGate(applyGates(report, { base, comparison }, { failOnRegression: true })[0]);
}

test('one pass among crashed, skipped and unrun trials leaves a rate undecided', () => {
  expect(gateOnRate(makeReport({ review: 'opooss' }, { meta: { config: { trials: 10 } } }))).toMatchObject({
    status: 3,
    message:
      'The trials that were not graded could decide it: review has 1 of 10 and is missing trials 0, 2, 3, 4, 5, 6, 7, 8 and 9 (3 outages, 2 skipped, 4 not run).',
  });
});

test('a minimum rate passes or fails only if every ending of the ungraded trials would agree', async () => {
  const trials = fc
    .string({ unit: fc.constantFrom(...'pfos'), minLength: 1, maxLength: 10 })
    .filter((all) => /[pf]/.test(all));
  const status = (review, minPassRate) => applyGates(makeReport({ review }), undefined, { minPassRate })[0].status;
  await fc.assert(
    fc.property(trials, fc.integer({ min: 0, max: 10 }), (review, tenths) => {
      const [worst, best] = ['f', 'p'].map((ending) => status(review.replace(/[os]/g, ending), tenths / 10));
      expect(status(review, tenths / 10)).toBe(worst === best ? worst : 3);
    }),
    SEEDED,
  );
});

test('a scenario that is below the rate fails the gate, though another is undecided', () => {
  expect(gateOnRate(makeReport({ a: 'ppoo', b: 'pppf' })).status).toBe(1);
});

test.each([
  ['three trials a side', { a: 'ppp' }, { a: 'fff' }, 1],
  ['timeouts', { a: 'ppp' }, { a: 'ttb' }, 1],
  ['an outage among them', { a: 'ppp', b: 'ppp' }, { a: 'ffo', b: 'ppp' }, 3],
  ['too few trials for anything to fail the gate', { a: 'pp' }, { a: 'ff' }, 3],
  ['a smaller base', { a: 'pp', b: 'pp' }, { a: 'fffff', b: 'ppppp' }, 3],
  ['one pass left', { a: 'ppp' }, { a: 'pff' }, 0],
])('from always passing to never passing, with %s', (_, base, candidate, status) => {
  expect(gateOnRegression(base, candidate).status).toBe(status);
});

test('a scenario that broke beside four that improved is in the headline, and fails the gate', () => {
  const base = { a: 'ppp', b: 'fff', c: 'fff', d: 'fff', e: 'fff' };
  const candidate = { a: 'fff', b: 'ppp', c: 'ppp', d: 'ppp', e: 'ppp' };
  const comparison = compareRuns(makeSummary(base), makeSummary(candidate));
  expect(describeComparison(comparison).headline).toMatch(/^Improved: .*, but a fell from 3\/3 to 0\/3\.$/);
  expect(describeAnswer(comparison)).toMatch(/^improved .*, but a fell from 3\/3 to 0\/3$/);
  expect(gateOnRegression(base, candidate)).toMatchObject({ status: 1, message: expect.stringContaining('a fell') });
});

test.each([
  [true, 1],
  [false, 0],
])('a rule that broke in a task that never passes fails the gate, if it is scored: %s', (scored, status) => {
  const checks = ['task', 'rule'].map((name) => ({
    type: 'file-exists',
    path: name,
    name,
    scored: name === 'task' || scored,
  }));
  const suite = (verdict) => {
    const results = ['fail', verdict].map((one, index) => ({ index, type: 'file-exists', verdict: one, evidence: {} }));
    return { a: { trials: 'fff', checks, each: { checks: results } } };
  };
  expect(gateOnRegression(suite('pass'), suite('fail')).status).toBe(status);
});

describe('in a seeded simulation with the default trials and cap', () => {
  test.each([1, 2, 10, 30])('one scenario of %i that stops passing never passes the gate', (size) => {
    const scenarios = [[1, 0], ...Array(size - 1).fill([0.9, 1])];
    expect(simulateFixedGate(scenarios, { runs: 50, seed: size })).toBe(1);
    expect(simulateSettledGate(scenarios, { cap: 2 * size + 4, runs: 30, seed: size })).toBe(1);
  });

  test.each([1, 2, 10, 30])(
    '%i unchanged scenarios that pass nine times in ten fail it at most once in twenty',
    (size) => {
      expect(simulateFixedGate(Array(size).fill([0.9, 0.9]), { runs: 300, seed: size })).toBeLessThanOrEqual(0.05);
    },
  );

  test('fresh trials clear most of the breaks that chance makes', () => {
    const flaky = (cap) => simulateFixedGate(Array(10).fill([0.5, 0.5]), { runs: 300, seed: 1, cap });
    expect(flaky(200)).toBeLessThan(flaky(60) / 2);
  });
});

test.each(['interrupted', 'stopped'])('a run that was %s does not pass on the trials that it has', (status) => {
  const [base, report] = [makeReport({ a: 'pppp' }), makeReport({ a: 'ppp' }, { status })];
  const comparison = compareRuns(summarizeRun(base), summarizeRun(report));
  expect(describeGate(applyGates(report, { base, comparison }, { failOnRegression: true })[0])).toMatchObject({
    status: 3,
    message: 'The run did not finish.',
  });
});

test('pooled counts that rise beside a verdict of regressed are explained', () => {
  const checks = [{ type: 'file-contains', path: 'review.md', pattern: 'quantity', name: 'counts' }];
  const [base, report] = [
    ['p'.repeat(10), 'f'.repeat(40)],
    ['pf'.repeat(30), 'f'],
  ].map(([a, b]) => makeSummary({ a: { trials: a, checks }, b: { trials: b, checks } }));
  const { pooled, notes } = compareRuns(base, report);
  expect(pooled).toMatchObject([{ base: { passed: 10, graded: 50 }, candidate: { passed: 30 }, verdict: 'regressed' }]);
  expect(notes.at(-1)).toContain('The pooled counts of "counts" mislead');
});

test('a rule does not fall in the scenarios that a run never reached', () => {
  const checks = [{ type: 'file-contains', path: 'review.md', pattern: 'quantity', name: 'counts' }];
  const [base, report] = [
    ['ppp', 'ppp'],
    ['fff', 'sss'],
  ].map(([a, b]) => makeSummary({ a: { trials: a, checks }, b: { trials: b, checks } }));
  expect(compareRuns(base, report).breaks.map(({ scenarios }) => scenarios)).toEqual([['a']]);
});

test('a scenario in which no check applied has no rate, and no trial to resume', () => {
  const report = makeReport({ a: { trials: 'ppp', each: { verdict: 'not-applicable' } } });
  const [gate] = applyGates(report, undefined, { minPassRate: 0.8 });
  expect(describeGate(gate, suggestSettling(gate, report, undefined, { reference: 'latest' }))).toMatchObject({
    status: 3,
    message: 'No check applied in any trial of a, so there is no rate. Add a check with no condition.',
  });
});

test('a shard answers only for the trials that it was dealt', () => {
  const shard = (trials) =>
    makeReport({ a: trials, b: '' }, { shard: { index: 1, count: 4 }, meta: { config: { trials: 4 } } });
  expect(gateOnRate(shard('ppp')).status).toBe(0);
  expect(gateOnRate(shard('o')).message).toContain('a has 0 of 2 and is missing trials 0 and 2');
});

test.each([
  ['half of the candidate crashes', 'pppppppppp', 'pppppooooo', 1, 'The candidate had more outages'],
  ['half of the base crashes', 'pppppooooo', 'pppppppppp', 1, 'The base had more outages'],
  ['two outages fall on the candidate', 'pppppppppp', 'ppppppppoo', 0, 'No regression was found.'],
  ['outages fall on both alike', 'pppppooooo', 'pppppooooo', 0, 'No regression was found.'],
  ['a cap skips half of the candidate', 'pppppppppp', 'pppppsssss', 0, 'No regression was found.'],
  ['a cap skips most of the candidate', 'ppppp', 'ppsss', 1, 'graded: review has 2 of 5'],
  ['a cap skipped most of the base', 'ppsss', 'ppppp', 1, "graded: the base's review has 2 of 5"],
])('the regression gate, when %s', (_, base, candidate, status, words) => {
  expect(gateOnRegression({ review: base }, { review: candidate })).toMatchObject({
    status,
    message: expect.stringContaining(words),
  });
});

test('outages that are spread over many scenarios of one arm add up', () => {
  const suite = (trials) => Object.fromEntries([...'abcdefgh'].map((name) => [name, trials]));
  expect(gateOnRegression(suite('ppp'), suite('ppo')).status).toBe(1);
});

test("the base's gaps in a scenario that the candidate left out do not count", () => {
  expect(gateOnRegression({ a: 'ppppp', b: 'ooooo' }, { a: 'ppppp' }).status).toBe(0);
});

test('a later run that was mostly outages is not the baseline', () => {
  const [whole, thin, run] = ['ppp', 'poo', 'ppp'].map((review) => makeSummary({ review }));
  expect(pickBaseline(run, [thin, whole])).toBe(whole);
});

test.each(['open', 'failed'])('a run whose gate is %s is not the baseline', (gate) => {
  const [good, bad, run] = ['passed', gate, 'open'].map((state) => makeSummary({ review: 'ppp' }, { gate: state }));
  expect(pickBaseline(run, [bad, good])).toBe(good);
});

test.each([
  ['ff', 1, false],
  ['pf', 0, false],
  ['pp', 1, true],
])(
  "after an arm with %s in place %i beside another harness's 2/2, the base is a plain run, or else that arm: %s",
  (trials, arm, serves) => {
    const arms = [{ name: 'old', harness: 'HEAD', runId: 'o' }].toSpliced(arm, 0, { name: 'new', runId: 'n' });
    const make = (a, place) => makeSummary({ a }, { experiment: { id: 'e', arm: place, arms } });
    const runs = [makeSummary({ a: 'pp' }), make('pp', 1 - arm), make(trials, arm)];
    expect(pickBaseline(makeSummary({ a: 'ff' }), runs)).toBe(runs[0]);
    expect(pickBaseline(makeSummary({ a: 'ff' }), runs.slice(1))).toBe(serves ? runs[2] : undefined);
  },
);
