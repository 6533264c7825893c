import { execFileSync } from 'node:child_process';
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { InputError } from '../../runner/common/diagnostic.ts';
import { parseDocument, readDocument } from '../../runner/document/document.ts';
import { dropNulls, locate, mergeNodes, toPlain } from '../../runner/document/json-node.ts';
import { catchRefusal } from '../project/support.ts';
import { createFolder, writeFiles } from '../support/project.ts';

const TEXT = '{\n  // Café\n  "a/b": [1, {"é": true,},],\n}\n';
const CRLF = TEXT.replaceAll('\n', '\r\n');
const parse = (value) => parseDocument('x', JSON.stringify(value));

test.each([
  ['plain', TEXT],
  ['a BOM and CRLF', `\ufeff${CRLF}`],
  ['UTF-16 LE', Buffer.from(`\ufeff${CRLF}`, 'utf16le')],
  ['UTF-16 BE', Buffer.from(`\ufeff${CRLF}`, 'utf16le').swap16()],
])('%s gives the same value and places', (_, content) => {
  const folder = createFolder();
  writeFiles(folder, { '-a é.json': content });
  const file = join(folder, '-a é.json');
  const document = readDocument(file);
  expect(toPlain(document)).toEqual({ 'a/b': [1, { é: true }] });
  expect(locate(document, ['a/b', 1, 'é'])).toEqual({ file, line: 3, column: 20, pointer: '/a~1b/1/é' });
});

test('a file saved as Windows-1252 is refused at its first accent, unless another tool owns it', async () => {
  const folder = createFolder();
  writeFiles(folder, { 'a.json': Buffer.from('{\r\n  "a": "Café"\r\n}', 'latin1') });
  const file = join(folder, 'a.json');
  expect(await catchRefusal(() => readDocument(file))).toMatchObject([
    { code: 'invalid-encoding', message: expect.stringContaining('Windows-1252'), at: { file, line: 2, column: 12 } },
  ]);
  expect(toPlain(readDocument(file, { lenient: true }))).toEqual({ a: 'Caf\ufffd' });
});

test.each([
  ['', 1, 1, 'The file is empty.'],
  ['{"a": 1\n "b": 2}', 2, 2, 'A comma is missing before this.'],
  ['{“a”: 1}', 1, 2, 'JSON takes straight double quotes, not “.'],
  ['{"a": True}', 1, 7, 'JSON does not allow True here; keys and text go in double quotes.'],
  ['{"a": "src\\x"}', 1, 7, 'This text has an unknown escape; write a backslash as \\\\.'],
  ['{"a": [1}', 1, 9, 'A comma is missing before this.'],
  ['```json\n{}\n```', 1, 1, 'This is the fence of a Markdown code block; remove it and the one at the end.'],
  ['{} {}', 1, 4, 'There is more text after the end of the document.'],
  ['{"a": 1,\n "a": 2}', 2, 2, 'The key "a" is already on line 1 of this object.'],
  ['['.repeat(50_000), 1, 101, 'The document nests deeper than the limit of 100 levels.'],
])('a slip is told at its place (%#)', async (text, line, column, message) => {
  expect(await catchRefusal(() => parseDocument('x', text))).toMatchObject([{ message, at: { line, column } }]);
});

test('a FIFO, a folder and a huge file are refused without being read', async () => {
  const folder = createFolder();
  execFileSync('mkfifo', [join(folder, 'fifo')]);
  writeFiles(folder, { huge: '' });
  truncateSync(join(folder, 'huge'), 2 ** 33);
  const refuse = async (name) => (await catchRefusal(() => readDocument(join(folder, name))))[0].message;
  expect(await refuse('fifo')).toBe(`${folder}/fifo is not a regular file.`);
  expect(await refuse('')).toBe(`${folder} is not a regular file.`);
  expect(await refuse('huge')).toBe(`${folder}/huge is larger than the limit of 4 MiB.`);
});

test('__proto__ is an ordinary key', () => {
  const value = toPlain(parseDocument('x', '{"__proto__": {"polluted": 1}}'));
  expect(Object.keys(value)).toEqual(['__proto__']);
  expect(value.polluted).toBeUndefined();
});

test('any JSON reads as JSON.parse reads it', async () => {
  const property = fc.property(fc.json(), (text) => {
    expect(JSON.stringify(toPlain(parseDocument('x', text)))).toBe(JSON.stringify(JSON.parse(text)));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('any damaged text is either read or refused with a place', async () => {
  const property = fc.property(fc.nat(TEXT.length), fc.nat(3), fc.string({ maxLength: 3 }), (at, cut, added) => {
    try {
      expect(parseDocument('x', TEXT.slice(0, at) + added + TEXT.slice(at + cut)).at.line).toBeGreaterThan(0);
    } catch (thrown) {
      expect(thrown).toBeInstanceOf(InputError);
      expect(thrown.diagnostics[0].at.column).toBeGreaterThan(0);
    }
  });
  await fc.assert(property, { seed: 2, numRuns: 500 });
});

test('objects merge, other values replace, and null removes outside lists', () => {
  const base = parse({ a: { b: 1, c: 2 }, list: [1, 2], text: 'x' });
  const over = parse({ a: { b: null, d: 3 }, list: [null], text: { y: 1 }, absent: null });
  expect(toPlain(dropNulls(mergeNodes(base, over)))).toEqual({ a: { c: 2, d: 3 }, list: [null], text: { y: 1 } });
});
