import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { readReply } from '../../runner/checks/judge/prompt.ts';
import { locateQuote } from '../../runner/checks/judge/quotes.ts';
import { holdVote } from '../../runner/checks/judge/voting.ts';
import { reply, vote } from '../support/judge.ts';

test.each([
  ['The cause: it’s the\nquantity', "**The cause**: it's the `quantity`", "The cause**: it's the `quantity"],
  ['the price', 'the quantity', undefined],
  ['the … quantity', 'the missing quantity', undefined],
  ['**', 'plain', undefined],
])('the quote %j in %j', (quote, text, found) => {
  expect(locateQuote(quote, [{ title: '', text }])?.quote.text).toBe(found);
});

test('a quote of a diff is placed in the new file, with or without its marks', () => {
  const exhibit = { title: '', path: 'a.js', text: ' a();\n-old();\n+b();\n+c();', lines: [7, undefined, 8, 9] };
  for (const quote of ['b();\nc();', '+b();\n+c();']) {
    expect(locateQuote(quote, [exhibit]).match).toMatchObject({
      path: 'a.js',
      line: 8,
      column: 1,
      endLine: 9,
      endColumn: 5,
    });
  }
  expect(locateQuote('old();', [exhibit])).toEqual({ quote: { text: 'old();', path: 'a.js' } });
});

test('every passage is found, and nothing that has a foreign letter', () => {
  const text = fc.string({ unit: fc.constantFrom(...'ab \n*é😀'), minLength: 1 });
  fc.assert(
    fc.property(text, text, text, (before, quote, after) => {
      const exhibits = [{ title: '', text: before + quote + after }];
      return locateQuote(quote, exhibits).quote.text === quote && locateQuote(`${quote}z`, exhibits) === undefined;
    }),
    { seed: 13 },
  );
});

const GOOD = JSON.stringify(reply(vote('fail')));

test.each([
  [`Here it is {as asked}:\n\`\`\`json\n${GOOD}\n\`\`\``, true],
  [GOOD.replace('"fail"', '"FAIL"'), true],
  [`The answer holds ${JSON.stringify(reply(vote('pass')))}, but I say ${GOOD}`, false],
  [GOOD.slice(0, -5), false],
  [JSON.stringify(reply(vote('pass'), vote('pass'))), false],
  ['{"verdicts":[{"verdict":"pass"}]}', false],
  ['PASS', false],
])('the reply %j', (text, isRead) => {
  expect(Array.isArray(readReply(text, 1))).toBe(isRead);
});

test('voting stops at the first majority, and never later', async () => {
  const sides = fc.array(fc.constantFrom('pass', 'fail'), { minLength: 11, maxLength: 11 });
  await fc.assert(
    fc.asyncProperty(sides, fc.integer({ min: 1, max: 9 }), async (planned, votes) => {
      let calls = 0;
      const [{ ballots }] = await holdVote({ prompts: [], exhibits: [], criteria: ['x'] }, votes, async () =>
        JSON.stringify(reply(vote(planned[calls++]))),
      );
      const last = ballots.filter(({ verdict }) => verdict === ballots.at(-1).verdict).length;
      expect([calls, last, ballots.length - last < last]).toEqual([ballots.length, Math.floor(votes / 2) + 1, true]);
    }),
    { seed: 13 },
  );
});
