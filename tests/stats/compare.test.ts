import { describe, expect, test } from 'vitest';
import { summarizeRun } from '../../runner/stats/summarize.ts';
import { deriveReport } from '../../runner/store/derive.ts';
import { describeComparison } from '../../runner/wording/comparison.ts';
import { compareRuns } from '../../runner/wording/notes.ts';
import { checkRule } from '../../runner/wording/question.ts';
import { asAtlante, makeReport, makeSummary, trialsOf } from './reports.ts';

const compare = (base, candidate, changes) => compareRuns(makeSummary(base), makeSummary(candidate, changes));

test('a summary keeps outages and skips out of the rate, and counts all that was spent', () => {
  const report = makeReport({ review: 'pftbos' }, { meta: { config: { trials: 8 } } });
  report.scenarios.review.trials[0].earlierAttempts = [{ attempt: 1, verdict: 'infra-error', cost: 0.5 }];
  const summary = summarizeRun(report);
  expect(summary).toMatchObject({ passed: 1, graded: 4, outages: 1, skipped: 1, missing: 2 });
  expect(summary.total).toEqual({ tokens: 4000, cost: 0.54, durationMs: 8500 });
  expect(summary.mean).toEqual({ tokens: 1000, cost: 0.01, durationMs: 2000 });
  expect(summary.scenarios[0].checks).toEqual([
    { index: 0, type: 'file-contains', name: 'review.md mentions "quantity"', passed: 1, graded: 2 },
  ]);
});

test('3/10 to 9/10 is an improvement, in figures and in words', () => {
  const comparison = compare(
    { review: trialsOf(3, 10) },
    { review: { trials: trialsOf(9, 10), each: { tokens: 750 } } },
  );
  const counts = { base: { passed: 3, graded: 10 }, candidate: { passed: 9, graded: 10 } };
  const figures = { ...counts, difference: 0.6, interval: [0.1705, 0.809], verdict: 'improved' };
  expect(comparison).toMatchObject({ comparable: true, differences: [], verdict: 'improved', notes: [] });
  expect(comparison.scenarios.review).toMatchObject({
    ...figures,
    passK: { k: 3, base: 0.0083, candidate: 0.7 },
    tokens: { base: 1000, candidate: 750, change: -0.25 },
    checks: [figures],
  });
  expect(describeComparison(comparison)).toMatchObject({
    headline: 'Improved: the candidate passes more often in review, beyond what chance explains.',
    scenarios: [
      { difference: '+60 points', interval: '+17 to +81', passK: 'pass^3 1% → 70%', tokens: '1,000 → 750 (−25%)' },
    ],
  });
});

test('a scenario can regress by its interval while the suite stays inconclusive', () => {
  const comparison = compare({ review: 'ppp' }, { review: 'fff' });
  expect([comparison.verdict, comparison.scenarios.review.verdict]).toEqual(['inconclusive', 'regressed']);
  expect(describeComparison(comparison)).toMatchObject({
    details: [
      'The interval of review suggests a change, but the stricter test of the whole suite does not confirm it.',
      'About 4 trials a side would settle a difference of this size.',
    ],
    sensitivity: 'These trials are too few to detect a drop, even if all of them failed.',
  });
});

describe('runs are not comparable when they differ in', () => {
  test.each([
    ['review: the fixture differs', { fingerprints: { fixture: 'v1:0' } }, {}],
    ['review: the task differs', { fingerprints: { task: 'v1:0' } }, {}],
    ['review: the checks differ', { fingerprints: { checks: 'v1:0' } }, {}],
    ['review: the time budget differs (60,000 ms, then 5 ms)', { timeoutMs: 5 }, {}],
    ['the host differs (shell, then opencode)', {}, { host: 'opencode' }],
    ['the model differs (m1, then m2)', {}, { model: 'm2' }],
    ['the token budget differs (9,000, then 5)', {}, { config: { maxTokens: 5 } }],
    ['the token budget differs (9,000, then 9,000 without cache reads)', {}, { config: { excludesCacheReads: true } }],
  ])('%s', (difference, planned, meta) => {
    const comparison = compare({ review: trialsOf(9, 9) }, { review: { trials: 'ffffffftb', ...planned } }, { meta });
    expect(comparison).toMatchObject({ comparable: false, differences: [difference], verdict: 'not-comparable' });
    expect(comparison.scenarios.review.verdict).toBe('not-comparable');
  });

  test('one scenario, though the others keep their verdicts', () => {
    const changed = { trials: 'ppp', fingerprints: { checks: 'v1:0' } };
    const { verdict, scenarios } = compare({ a: 'ppp', b: 'fff' }, { a: changed, b: 'ppp' });
    expect([verdict, scenarios.a.checks, scenarios.b.verdict]).toEqual(['not-comparable', [], 'improved']);
  });

  test('every scenario', () => {
    expect(compare({ a: 'p' }, { b: 'p' }).differences).toEqual(['the runs have no scenario in common']);
  });
});

describe('budgets that differ', () => {
  const meta = { config: { excludesCacheReads: true } };

  test('leave runs comparable when they stopped no trial, with a note', () => {
    const comparison = compare({ review: 'ppppp' }, { review: { trials: 'fffff', timeoutMs: 5000 } }, { meta });
    expect(comparison).toMatchObject({ comparable: true, verdict: 'regressed' });
    expect(comparison.notes).toEqual([
      'No trial reached these limits, so it does not matter that the token budget differs (9,000, then 9,000 without cache reads) and review: the time budget differs (60,000 ms, then 5,000 ms).',
    ]);
  });

  test.each([
    ['the base ran out of tokens', { review: 'pb' }, { review: 'pp' }, false],
    ['the base ran out of time', { review: 'pt' }, { review: { trials: 'pp', timeoutMs: 5000 } }, false],
    ['a trial ran out of time, which is the same in both', { review: 'pt' }, { review: 'pp' }, true],
    ['a scenario that only the base has ran out of tokens', { review: 'p', gone: 'b' }, { review: 'p' }, true],
  ])('when %s', (_, base, candidate, comparable) => {
    expect(compare(base, candidate, { meta }).comparable).toBe(comparable);
  });
});

test('effort levels must agree, and a run from before they were recorded gets a note', () => {
  const at = (effort) => makeSummary({ review: 'p' }, { meta: { effort, config: { excludesCacheReads: false } } });
  const old = makeSummary({ review: 'p' });
  expect(compareRuns(at('low'), at('high')).differences).toEqual(['the effort level differs (low, then high)']);
  expect(compareRuns(at(), at('high')).differences).toEqual(['the effort level differs (default, then high)']);
  expect(compareRuns(at('high'), at('high'))).toMatchObject({ comparable: true, notes: [] });
  expect(compareRuns(old, at())).toMatchObject({ comparable: true, notes: [] });
  expect(compareRuns(old, at('high'))).toMatchObject({
    comparable: true,
    notes: ["The base recorded no effort level, and the other run's is high."],
  });
});

test('a candidate whose failures became outages has not improved', () => {
  const comparison = compare({ review: trialsOf(8, 20) }, { review: 'p'.repeat(10) + 'o'.repeat(10) });
  expect(comparison).toMatchObject({ verdict: 'inconclusive', unevenOutages: { side: 'candidate' } });
  expect(describeComparison(comparison).details[0]).toBe(
    'The candidate had more outages than chance explains: 10 of 20 trials, against 0 of 20 trials for the base.',
  );
});

test('without fingerprints, or with those of another version, comparability cannot be told', () => {
  const old = summarizeRun(asAtlante(makeReport({ review: trialsOf(9, 9) })));
  expect(compareRuns(old, makeSummary({ review: trialsOf(0, 9) }))).toMatchObject({
    comparable: null,
    verdict: 'regressed',
    harnessChanged: null,
    notes: ["It is not known whether the runs are comparable: the base's report has no fingerprints."],
  });
  expect(compareRuns(old, makeSummary({ review: 'p' }, { meta: { model: 'm2' } })).comparable).toBe(false);
  expect(compare({ review: 'p' }, { review: { trials: 'p', fingerprints: { task: 'v2:0' } } })).toMatchObject({
    comparable: null,
    notes: ['It is not known whether the runs are comparable: their fingerprints are of different versions.'],
  });
});

test('a model that Atlante did not know is not a different one', () => {
  const old = summarizeRun(asAtlante(makeReport({ review: 'p' }, { meta: { model: 'unknown' } })));
  expect(compareRuns(old, makeSummary({ review: 'p' })).comparable).toBeNull();
  expect(old.scenarios[0].checks[0].name).toBe('1. file-contains review.md quantity');
});

test('an alias matches its model until a trial says which model it is', () => {
  const answered = (model) =>
    makeSummary({ review: { trials: 'p', each: { model } } }, { meta: { model: 'big', requestedModel: 'big' } });
  const planned = makeSummary({ review: '' }, { meta: { model: 'big', requestedModel: 'big' } });
  expect(compareRuns(answered('big-1'), planned).comparable).toBe(true);
  expect(compareRuns(answered('big-1'), answered('big-2')).differences).toEqual([
    'the model differs (big-1, then big-2)',
  ]);
});

test('what does not prevent a comparison is noted', () => {
  const base = makeSummary({ gone: 'ppp', out: 'ppp', review: 'ppp' }, { meta: { hostVersion: '1.0' } });
  const candidate = makeSummary(
    { added: 'ppp', out: 'oos', review: 'pp' },
    { status: 'interrupted', meta: { hostVersion: '1.1' } },
  );
  const { comparable, scenarios, notes } = compareRuns(base, candidate);
  expect([comparable, Object.keys(scenarios)]).toEqual([true, ['out', 'review']]);
  expect(scenarios.out).toMatchObject({ difference: null, interval: null, verdict: 'inconclusive', tokens: null });
  expect(notes).toEqual([
    'The host versions differ (1.0, then 1.1).',
    'The numbers of graded trials differ in review.',
    'Left out, because only the base has it: gone.',
    'Left out, because only the candidate has it: added.',
    'The candidate has no graded trial of out.',
    'The candidate is unfinished.',
    "Not counted in the candidate's pass rates: 2 outages, 1 skipped, 1 not run.",
  ]);
});

test('a run compared with itself says so', () => {
  const run = makeSummary({ review: 'pf' });
  expect(compareRuns(run, run).notes).toEqual([
    'The runs share trials, so they are not independent samples.',
    'The harness is the same in both runs.',
  ]);
});

test('scenarios named constructor and __proto__ are ordinary', () => {
  const named = (trials) => Object.fromEntries(['__proto__', 'constructor'].map((name) => [name, trials]));
  const text = describeComparison(JSON.parse(JSON.stringify(compare(named('fffff'), named('ppppp')))));
  expect(text.headline).toContain('in __proto__ and constructor');
  expect(compare({ review: 'p' }, { constructor: 'p', review: 'p' }).notes).toHaveLength(1);
});

test('30 scenarios of 1,000 trials a side compare from their JSON', () => {
  const suite = (passed) => Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`s${n}`, trialsOf(passed, 1000)]));
  const [base, candidate] = [800, 798].map((passed) => JSON.parse(JSON.stringify(makeSummary(suite(passed)))));
  const text = describeComparison(compareRuns(base, candidate));
  expect(text.scenarios[0].difference).toBe('−0.2 points');
  expect(text.sensitivity).toMatch(/is 0\.7 points across the suite .* or 6 points in s0 alone/);
});

test('a comparison says when different releases graded its runs', () => {
  const [old, patched, today] = ['0.1.0', '0.1.3', '0.2.0'].map((version) =>
    makeSummary({ review: 'pp' }, { meta: { atlante: `trialbook@${version}` } }),
  );
  expect(compareRuns(old, patched).notes).toEqual([]);
  expect(compareRuns(old, today).notes).toEqual([expect.stringMatching(/^Trialbook 0.1 graded the base and 0.2 /)]);
});

test('a check that two releases graded in different ways shows no regression', () => {
  const checks = [{ type: 'tool-used', tool: 'shell' }];
  const summarize = (version, verdict) => {
    const each = { checks: [{ index: 0, type: 'tool-used', verdict, evidence: {} }] };
    const review = { trials: verdict[0].repeat(8), checks, each };
    return makeSummary({ review }, { meta: { atlante: `trialbook@${version}` } });
  };
  const compareReleases = (from, to, verdict) => compareRuns(summarize(from, 'pass'), summarize(to, verdict));
  expect(compareReleases('0.1.0', '0.2.0', 'fail')).toMatchObject({
    verdict: 'not-comparable',
    differences: [expect.stringContaining('needs a regrade')],
  });
  expect(compareReleases('0.1.0', '0.2.0', 'pass').comparable).toBe(true);
  expect(compareReleases('0.1.0', '0.1.3', 'fail').verdict).toBe('regressed');
  expect(compareReleases('0.2.0', '0.10.0', 'fail').verdict).toBe('regressed');
});

test('the tokens of an attempt that was run again count in the total', () => {
  const { scenarios, ...plan } = makeReport({ review: 'p' });
  const [trial] = scenarios.review.trials;
  const attempts = [
    { ...trial, verdict: 'infra-error', attempt: 1 },
    { ...trial, attempt: 2 },
  ];
  const { trials: _, ...review } = scenarios.review;
  const report = deriveReport(
    { ...plan, scenarios: { review } },
    attempts.map((one) => ({ scenario: 'review', trial: one })),
  );
  expect(summarizeRun(report).total).toMatchObject({ tokens: 2000, cost: 0.02 });
});

test('two arms that chose their trials for the whole suite cannot answer for one rule', () => {
  const checks = [{ type: 'file-exists', path: 'a', name: 'writes' }];
  const runs = [0, 1].map((arm) =>
    makeSummary(
      { a: { trials: 'pp', checks } },
      { policy: { kind: 'until-settled' }, experiment: { id: 'e', arm, arms: [{ name: 'old' }, { name: 'new' }] } },
    ),
  );
  const fault = checkRule(runs, 'writes', compareRuns(...runs, { rule: 'writes' }));
  expect(fault.message).toBe(
    'These runs chose their trials to settle the whole suite, so they cannot answer for "writes".',
  );
});
