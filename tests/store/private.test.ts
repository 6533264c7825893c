import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createUnmask, PrivateFiles } from '../../runner/store/private.ts';

const PATH = 'my notes [é].md';

function hide(text, shared = '', words = '') {
  const content = Buffer.from(text);
  const files = new PrivateFiles([{ path: PATH, hash: 'h', content }], [Buffer.from(shared)], words);
  return { files, unmask: createUnmask((path) => (path === PATH ? content : undefined)) };
}

test('whoever has the file gets back exactly the text that was masked', () => {
  const line = fc.string({ unit: fc.constantFrom(...'ab1 -é😀"\t'), maxLength: 300, size: 'max' });
  const short = fc.string({ unit: fc.constantFrom(...'ab1 -'), maxLength: 14 });
  const lines = fc.array(fc.oneof(line, short), { maxLength: 8 });
  const property = fc.property(lines, lines, fc.constantFrom('', '+', '  12\t', 'x: '), (own, others, prefix) => {
    const { files, unmask } = hide(own.join('\r\n'));
    const text = Buffer.from([...others, ...own].map((one) => prefix + one).join('\n'));
    expect(unmask(files.maskBytes(text)).toString()).toBe(text.toString());
  });
  fc.assert(property, { seed: 24, numRuns: 300 });
});

test("a file's lines are hidden behind a tool's numbers, the short ones only beside long ones", () => {
  const { files } = hide('- Ship to Zebulon first\nbob,gold\nPIN=4711\n');
  const reference = (line) => `[private my%20notes%20%5B%C3%A9%5D.md:${line}]`;
  expect(files.mask('  1\t- Ship to Zebulon first\n  2\tbob,gold\nsee PIN=4711.')).toBe(
    `  1\t- ${reference(1)}\n  2\t${reference(2)}\nsee ${reference(3)}.`,
  );
  expect(files.mask('bob,gold')).toBe('bob,gold');
});

test('a line that a public file or the scenario has too is no secret', () => {
  const text = "import os from 'node:os';\nnpm run test:unit\n";
  expect(hide(text, "  import os from 'node:os';", 'Run npm run test:unit.').files.mask(text)).toBe(text);
});

test("a patch keeps its files' names", () => {
  const patch = (line) =>
    `diff --git a/src/customers.js b/src/customers.js\n+++ b/src/customers.js\n@@ -0,0 +1 @@\n+${line}\n`;
  const masked = hide('src/customers.js\n').files.maskPatch(Buffer.from(patch('src/customers.js')));
  expect(masked.toString()).toBe(patch('[private my%20notes%20%5B%C3%A9%5D.md:1]'));
});
