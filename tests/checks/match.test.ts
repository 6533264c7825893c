import { expect, test } from 'vitest';
import { matchBounded } from '../../runner/checks/match.ts';

test('a slow expression lets other work go on, and keeps what it found before its limit', async () => {
  const order = [];
  setImmediate(() => order.push('other work'));
  const matches = await matchBounded(/b|(a+)+$/g, `b${'a'.repeat(60)}!`, 200);
  order.push('search');
  expect(order).toEqual(['other work', 'search']);
  expect(matches).toMatchObject({ ranges: [[0, 1]], timedOut: true });
});

test('an expression that is too slow for the main thread still finds its match', async () => {
  expect(await matchBounded(/(a+)+b|!/g, `${'a'.repeat(23)}!`, 60_000)).toEqual({ ranges: [[23, 24]] });
});

test.each([
  ['many repetitions', /a*a*a*a*a*a*a*a*a*b/g, 200],
  ['many choices', new RegExp(`${'(?:a|.)'.repeat(40)}b`, 'g'), 60],
  ['one repetition on a long text', /.*b/g, 400_000],
])('an expression with %s is stopped at its limit', async (_name, expression, length) => {
  expect(await matchBounded(expression, 'a'.repeat(length), 50)).toMatchObject({ ranges: [], timedOut: true });
});
