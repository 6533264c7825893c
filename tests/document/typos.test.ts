import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkSchema, readCheck } from '../../runner/checks/registry.ts';
import { compilePattern, findPatternTypo } from '../../runner/common/pattern.ts';
import { parseDocument } from '../../runner/document/document.ts';
import { checkNode } from '../../runner/document/problems.ts';
import { configSchema } from '../../runner/project/config-schema.ts';
import { taskSchema } from '../../runner/schema/scenario.ts';

const regex = (pattern) => ({ type: 'answer-contains', pattern, regex: true, negate: true });
const tool = (name) => ({ type: 'tool-used', tool: name, negate: true });
const absent = (path) => ({ type: 'file-absent', path });
const command = (...run) => ({ type: 'command', run });
const listTypos = (value, schema = checkSchema) =>
  checkNode(schema, parseDocument('x', JSON.stringify(value)), 'x').diagnostics.map(({ at, next }) => [
    at.pointer,
    next,
  ]);

test.each([
  [tool('git push --force'), '/tool', '"shell"'],
  [tool('git push'), '/tool', '"shell"'],
  [tool('Edit|Write'), '/tool', 'Name one tool'],
  [tool('mcp__git*'), '/tool', 'Name one tool'],
  [regex('\bTODO\b'), '/pattern', 'write \\\\b.'],
  [{ ...regex('\bTODO'), regex: false }, '/pattern', '"regex": true'],
  [{ ...command('true'), outputMatches: '\bok' }, '/outputMatches', 'write \\\\b.'],
  [regex('\\p{Emoji}'), '/pattern', 'Extended_Pictographic'],
  [regex('a[[:space:]]b'), '/pattern', '\\\\s'],
  [regex('\\ATitle'), '/pattern', 'Write ^'],
  [regex('end\\z'), '/pattern', 'Write $'],
  [regex('[\\pL]'), '/pattern', 'in braces'],
  [regex('\\x{1F680}'), '/pattern', '\\\\u{1F680}'],
  [regex('\\Qa.b\\E'), '/pattern', 'Remove the backslash'],
  [regex('[✅⚠️]'), '/pattern', '(a|b)'],
  [regex('a{,3}'), '/pattern', 'Write {0,3}.'],
  [regex('[🚀🎉]\\-'), '/pattern', 'and before nothing else'],
  [absent('src\test.js'), '/path', 'Separate folders with /'],
  [absent('notes.md '), '/path', 'Remove the space.'],
  [absent('src\u00a0/a.js'), '/path', 'Remove the space.'],
  [{ type: 'diff-allowlist', allow: ['a', ' b'] }, '/allow/1', 'Remove the space.'],
  [command('npm test'), '/run', 'Write ["npm","test"].'],
  [command('npm run', 'lint'), '/run', 'Write ["npm","run","lint"].'],
  [command('./test.sh unit'), '/run', 'Write ["./test.sh","unit"].'],
  [command('CI=1 npm test'), '/run', 'Write ["sh","-c","CI=1 npm test"].'],
])('%j is refused with its remedy, and is still read from a stored run', (check, pointer, remedy) => {
  expect(listTypos(check)).toEqual([[pointer, expect.stringContaining(remedy)]]);
  expect(readCheck(check)).toMatchObject(check);
});

test.each([
  ...['Bash', 'mcp__my-db__run.query', 'db_query'].map(tool),
  ...['\\bTODO\\b', 'C:\\\\Apps', '\\"a\\-b\\"', '🚀 \\"', '(?<q>a)\\k<q>', '\\x1b\\u00e9\\cJ', '[{,3}]'].map(regex),
  ...['app/[id]/page.tsx', 'my notes.md', 'node_modules/left-pad/package.json'].map(absent),
  ...['./my test.sh', '/opt/Tools - v1.2 beta/run', '/opt/Google Chrome'].map((program) => command(program, 'a b')),
])('%j is accepted', (check) => {
  expect(listTypos(check)).toEqual([]);
});

test('a line of words is refused as setup, as a service and as a command host', () => {
  const task = { fixture: 'a', prompt: 'b', setup: ['npm ci'], services: [['npm start'], 'node api.js'] };
  expect(listTypos(task, taskSchema)).toEqual([
    ['/setup', 'Write ["npm","ci"].'],
    ['/services/0', 'Write ["npm","start"].'],
    ['/services/1', 'Write ["node","api.js"].'],
  ]);
  expect(listTypos({ hosts: { mine: { command: ['sh agent.sh'] } } }, configSchema)).toEqual([
    ['/hosts/mine/command', 'Write ["sh","agent.sh"].'],
  ]);
});

test('a mistyped content folder or base is refused, and so is a number in quotes', () => {
  const config = { content: 'evals\trials', site: { base: '/evals/ ' }, eval: { concurrency: '4' } };
  expect(listTypos(config, configSchema)).toEqual([
    ['/content', expect.stringContaining('Separate folders with /')],
    ['/site/base', 'Remove the space.'],
    ['/eval/concurrency', 'Remove the quotes.'],
  ]);
});

test.each([
  ['[🚀🎉]', 'Shipped 🎉', 'A bug 🐛'],
  ['^🚀{2}$', '🚀🚀', '🚀'],
  ['\\p{Extended_Pictographic}', 'Done ✅', 'Step #1 p{Extended_Pictographic}'],
  ['^\\p{Lu}', 'Élan', 'élan'],
  ['[\\u{1F300}-\\u{1FAFF}]', '🐛', 'u1F'],
])('/%s/ goes by whole characters', (source, matching, other) => {
  expect([matching, other].map((text) => compilePattern(source).test(text))).toEqual([true, false]);
});

test('any text that is escaped as a regular expression is accepted, and finds itself', async () => {
  const parts = fc.array(fc.constantFrom(...'\\Apub[]{},3:-"🚀+', '[:space:]', '{Emoji}'), { minLength: 1 });
  const property = fc.property(parts, (items) => {
    const text = items.join('');
    const source = text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
    expect(findPatternTypo(source, true)).toBeUndefined();
    expect(compilePattern(source).exec(text)?.[0]).toBe(text);
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});
