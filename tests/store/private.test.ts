import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createUnmask, PrivateFiles } from '../../runner/store/private/files.ts';

const PATH = 'my notes [é].md';

function hide(text, shared = '', words = '', name = PATH) {
  const content = Buffer.from(text);
  const files = new PrivateFiles([{ path: name, hash: 'h', content }], [Buffer.from(shared)], words);
  return { files, unmask: createUnmask((path) => (path === name ? content : undefined)) };
}

test.each([PATH, 'data.csv'])('whoever has %s gets back exactly the text that was masked', async (name) => {
  const line = fc.string({ unit: fc.constantFrom(...'ab1 -é😀"\t,'), maxLength: 300, size: 'max' });
  const short = fc.string({ unit: fc.constantFrom(...'ab1 -'), maxLength: 14 });
  const lines = fc.array(fc.oneof(line, short), { maxLength: 8 });
  const property = fc.property(lines, lines, fc.constantFrom('', '+', '  12\t', 'x: '), (own, others, prefix) => {
    const { files, unmask } = hide(own.join('\r\n'), '', '', name);
    const text = Buffer.from([...others, ...own].map((one) => prefix + one).join('\n'));
    expect(unmask(files.maskBytes(text)).toString()).toBe(text.toString());
  });
  await fc.assert(property, { seed: 24, numRuns: 300 });
});

test("a file's lines are hidden behind a tool's numbers, the short ones only beside long ones", () => {
  const { files } = hide('- Ship to Zebulon first\nbob,gold\nPIN=4711\n');
  const reference = (line) => `[private my%20notes%20%5B%C3%A9%5D.md:${line}]`;
  expect(files.mask('  1\t- Ship to Zebulon first\n  2\tbob,gold\nsee PIN=4711.')).toBe(
    `  1\t- ${reference(1)}\n  2\t${reference(2)}\nsee ${reference(3)}.`,
  );
  expect(files.mask('bob,gold')).toBe('bob,gold');
});

test.each([
  ['customers.csv', 'id,name,email\n7,"Zebulon Quill",zeb@example.org\n'],
  ['local.json', '{\n  "accountHolder": "Zebulon Quill",\n  "to": ["zeb@example.org"]\n}\n'],
  ['local.json', '{"accountHolder":"Zebulon Quill","to":["zeb@example.org"]}'],
  ['config/local.yml', 'accountHolder: Zebulon Quill\nto: [zeb@example.org]\n'],
  ['.env.local', 'accountHolder="Zebulon Quill"\nTO=zeb@example.org\n'],
  ['dump.sql', "INSERT INTO people VALUES (7, 'Zebulon Quill', 'zeb@example.org');\n"],
])('a value of %s is hidden without the rest of its line, and its key is not', (name, content) => {
  const { files, unmask } = hide(content, '', '', name);
  const answer = 'The accountHolder is Zebulon Quill <zeb@example.org>.';
  const masked = files.mask(answer);
  expect(masked.replace(/\[private \S+?:[\d.]+\]/g, '…')).toBe('The accountHolder is … <…>.');
  expect(unmask(Buffer.from(masked)).toString()).toBe(answer);
});

test.each([
  ['a.yml', 'owner: Cornelius Quill # the boss', 'Cornelius Quill'],
  ['a.json', '{ "owner": "Ren\\u00e9e Quill, Esq.", "other": "https:\\/\\/a.example" }', 'Renée Quill, Esq.'],
  ['a.json', '{ "zeb@example.org": 1 }', 'zeb@example.org'],
  ['a.csv', '7,"Diabetes, type two",x', 'Diabetes, type two'],
  ['a.csv', '7,Björn Åkesson', 'Bj\\u00f6rn \\u00c5kesson'],
])('of %s with %s, %s is hidden', (name, content, value) => {
  const { files, unmask } = hide(content, '', '', name);
  expect(files.mask(`<${value}>`)).toMatch(/^<\[private \S+\]>$/);
  expect(unmask(Buffer.from(files.mask(value))).toString()).toBe(value);
});

test('a plain word is no secret', () => {
  expect(hide('{ "kind": "configuration" }', '', '', 'a.json').files.mask('The configuration.')).toBe(
    'The configuration.',
  );
});

test('a value that public code has too, or that only a package has, is no secret', () => {
  const [content, text] = ['{ "type": "X-Request-Source" }', 'It sends X-Request-Source.'];
  expect(hide(content, "send('X-Request-Source');", '', 'local.json').files.mask(text)).toBe(text);
  expect(hide(content, '', '', 'node_modules/a/package.json').files.mask(text)).toBe(text);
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

test('a file that is not UTF-8 is hidden as it is, and as an agent converts it', () => {
  const saved = Buffer.from('7,Björn Åkesson,Malmö 21122\r\n', 'latin1');
  const { files, unmask } = hide(saved, '', '', 'a.csv');
  expect(files.maskBytes(saved).toString()).toBe('[private a.csv:1]\r\n');
  expect(files.mask('It is Björn Åkesson.')).toMatch(/^It is \[private \S+\]\.$/);
  expect(unmask(Buffer.from(files.mask('Björn Åkesson'))).toString()).toBe('Björn Åkesson');
});

test("another file's bytes that are not UTF-8 do not let a line through", () => {
  const { files } = hide('Ship to Björn Åkesson first\n');
  const patch = Buffer.concat([Buffer.from('\n@@ -0,0 +1,2 @@\n+Ship to Björn Åkesson first\n+'), Buffer.of(0xe9)]);
  expect(files.maskPatch(patch).toString()).not.toContain('kesson');
});

test.each([
  ['a.md', 'We plan to acquire Zebulon Industries in March.', 'We plan to acquire Zebulon Ltd in March.'],
  ['a.md', 'Zebulon Holdings pays half of the list price.', 'Zebulon Holdings pays all of the list price.'],
  ['a.yml', 'host: Zebulon-primary.corp.example', 'host: Zebulon-replica.corp.example'],
])('what an edit kept of a line of %s is hidden', (name, line, edited) => {
  const { files, unmask } = hide(line, '', '', name);
  expect(files.mask(edited)).not.toContain('Zebulon');
  expect(unmask(files.maskBytes(Buffer.from(edited))).toString()).toBe(edited);
});

test('a phrase of a line is left alone, and so is a part that is public', () => {
  const { files } = hide('Zebulon Holdings pays half of the list price.', 'See all of the list price.', '', 'a.md');
  expect(files.mask('Nobody pays half of it.')).toBe('Nobody pays half of it.');
  expect(files.mask('Zebulon Holdings pays all of the list price.')).toBe(
    '[private a.md:1@0-22]all of the list price.',
  );
});

test.each([PATH, 'data.csv'])('an edited line of %s comes back exactly', (name) => {
  const word = fc.string({ unit: fc.constantFrom(...'ab1 é😀😁,'), maxLength: 200, size: 'max' });
  const property = fc.property(word, word, word, word, (start, old, now, end) => {
    const { files, unmask } = hide(start + old + end, '', '', name);
    expect(unmask(files.maskBytes(Buffer.from(start + now + end))).toString()).toBe(start + now + end);
  });
  fc.assert(property, { seed: 25, numRuns: 300 });
});
