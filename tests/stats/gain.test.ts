import { expect, test } from 'vitest';
import { summarizeRun } from '../../runner/stats/summarize.ts';
import { priceTrial } from '../../runner/stats/summary.ts';
import { describeGain } from '../../runner/wording/gain.ts';
import { makeReport, makeSummary } from './reports.ts';

const [SKILL, FILE] = [
  { type: 'skill-used', skill: 'tax' },
  { type: 'file-exists', path: 'a' },
];

/** Two like trials, with these verdicts of the checks. */
function play(checks, ...verdicts) {
  const results = checks.map(({ type }, index) => ({ index, type, verdict: verdicts[index], evidence: {} }));
  return { trials: verdicts.includes('fail') ? 'ff' : 'pp', checks, each: { checks: results } };
}

const describe = (own, base) =>
  describeGain(summarizeRun({ ...makeReport(own), base: makeReport(base).scenarios }).gain);

test('that a skill loads is no gain', () => {
  const [own, base] = ['pass', 'fail'].map((verdict) => ({ fires: play([SKILL], verdict) }));
  expect(describe(own, base)).toBe('Not measured: its trials test only whether a skill loads.');
  const both = [SKILL, FILE];
  expect(describe({ easy: play(both, 'pass', 'pass') }, { easy: { trials: 'oo', checks: both } })).toBe(
    'Not measured: one side has no graded trial.',
  );
  expect(
    describe(
      { ...own, easy: play(both, 'pass', 'pass'), hard: play(both, 'pass', 'pass') },
      { ...base, easy: play(both, 'fail', 'pass'), hard: play(both, 'fail', 'fail') },
    ),
  ).toMatch(/^\+50 points .* Apart from whether a skill loads, 4\/4 passed, and 2\/4 without it\.$/);
});

test("the price of a further trial includes the judge's part", () => {
  const judged = makeSummary({ review: { trials: 'pf', each: { cost: 1, judge: { cost: 0.5, calls: 2 } } } });
  expect([priceTrial(judged), priceTrial(makeSummary({ review: 'pf' }))]).toEqual([1.5, 0.01]);
});
