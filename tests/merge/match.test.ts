import { expect, test } from 'vitest';
import { findMismatches } from '../../runner/merge/match.ts';
import { makeReport } from '../stats/reports.ts';

test.each([
  ['the effort level differs (default, then high)', 'p', { effort: 'high' }],
  ['the token budget differs (9,000, then 5,000)', 'p', { config: { maxTokens: 5000 } }],
  ['review: the time budget differs (60,000 ms, then 5,000 ms)', { trials: 'p', timeoutMs: 5000 }, {}],
])('shards that could be compared are still not one run when %s', (difference, review, meta) => {
  const harness = { fingerprint: 'v1:0', files: [] };
  const shards = [makeReport({ review: 'p' }, { harness }), makeReport({ review }, { harness, meta })];
  const [{ message }] = findMismatches(shards.map((report) => ({ report })));
  expect(message.split('one run: ')[1]).toBe(difference);
});
