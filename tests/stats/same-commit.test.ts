import { expect, test } from 'vitest';
import { checkComparable } from '../../runner/stats/comparability.ts';
import { describeDifference } from '../../runner/wording/differences.ts';
import { makeSummary } from './reports.ts';

const run = (commit, fixture, baseline) =>
  makeSummary({
    review: {
      trials: 'p',
      task: { prompt: 'Go.', fixture: { commit } },
      fingerprints: { fixture },
      each: { baseline },
    },
  });

test.each([
  ['an earlier Trialbook gave its trials', run('abcdef1', 'v1:0', 'v1:0')],
  ['other files were left out of it', run('abcdef1', 'v1:0', 'v2:0')],
  ['the fixture differs', run('1234567', 'v1:0', 'v1:0')],
])('runs whose commits gave other files are told why: %s', (cause, base) => {
  expect(checkComparable(base, run('abcdef1234', 'v1:1', 'v2:0')).differences.map(describeDifference)).toEqual([
    expect.stringContaining(cause),
  ]);
});
