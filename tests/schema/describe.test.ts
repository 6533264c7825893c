import { expect, test } from 'vitest';
import { describeTrial, listAdvice, listReasons } from '../../runner/wording/trial.ts';

test('checks that fail for one cause give one reason, and are all counted', () => {
  const missing = { type: 'file-contains', verdict: 'fail', evidence: { path: 'review.md', exists: false } };
  const stray = { type: 'diff-allowlist', verdict: 'fail', evidence: { unexpected: ['notes.md'] } };
  const trial = { verdict: 'fail', checks: [missing, missing, stray] };
  expect(listReasons(trial)).toEqual(['review.md does not exist', 'notes.md changed outside the allowlist']);
  expect(describeTrial(trial)).toBe('Failed: review.md does not exist (and 2 more checks).');
});

test.each([
  ['auth', true],
  ['check', false],
  ['rebuild', false],
])('the advice on a fault of %s says that the trial did not complete: %s', (fault, expected) => {
  expect(listAdvice({ verdict: 'infra-error', fault })[0].includes('did not complete')).toBe(expected);
});
