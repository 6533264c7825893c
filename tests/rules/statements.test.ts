import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createQuoteFinder } from '../../runner/rules/quotes.ts';
import { splitStatements } from '../../runner/rules/statements.ts';

const TEXT = `---
name: rules
---
# Rules

<!-- no instruction -->
@docs/more.md

Run the **tests** before you finish, and
read what they print.

Never:
- edit the changelog
- push to \`main\`
  - not even a typo

## Release

1. Build.
2. Tag.

Check it like this:

\`\`\`sh
# not a heading
\`\`\`

Don't guess.
Ask first.

## Be brief
`;

test('a statement is a paragraph with its example, a list item, a procedure or a line that stands alone', () => {
  expect(
    splitStatements(TEXT)
      .map(({ line, endLine }) => `${line}-${endLine}`)
      .join(' '),
  ).toBe('9-10 12-13 14-15 19-20 22-26 28-28 29-29 31-31');
});

test('statements never overlap, and lie in the order of their lines', async () => {
  const line = fc.constantFrom(
    '',
    '# H',
    '- a',
    '  - b',
    '1. c',
    'Text:',
    'Do it.',
    '```',
    '> q',
    '| a |',
    '<x>',
    '---',
  );
  const property = fc.property(fc.array(line, { maxLength: 25 }), (lines) => {
    const edges = splitStatements(lines.join('\n')).flatMap(({ line: start, endLine }) => [start - 0.5, endLine]);
    expect(edges).toEqual(edges.toSorted((a, b) => a - b));
    expect(edges.at(-1) ?? 0).toBeLessThanOrEqual(lines.length);
  });
  await fc.assert(property, { seed: 26, numRuns: 500 });
});

test.each([
  ['Run the tests before you finish', [9, 9]],
  ['finish, and read what', [9, 10]],
  ['push to main', [14, 14]],
  ['Never: edit the changelog', [12, 13]],
  ['don’t guess', [28, 28]],
  ['Run the linter', undefined],
  ['**', undefined],
])('the quote %j is found as a reader would copy it', (quote, lines) => {
  const found = createQuoteFinder(TEXT)(quote);
  expect(found && [found.line, found.endLine]).toEqual(lines);
});
