import { expect, test } from 'vitest';
import { describeResult } from '../../runner/checks/describe.ts';
import { gatherExhibits } from '../../runner/checks/judge/exhibits.ts';
import { findMissingInScript } from '../../runner/checks/programs.ts';
import { checkSchema, gradeCheck } from '../../runner/checks/registry.ts';
import { Recorder } from '../../runner/hosts/session/transcript.ts';
import { createFolder, writeFiles } from '../support/project.ts';

const HUGE = 'x'.repeat(500_000);
const many = (count) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`src/${n}.js`, 'x']));
const judged = (keys) => ({ type: 'judge', criterion: 'It is small.', ...keys });
const inFiles = judged({ on: [], paths: ['src/**'] });

/** A trial whose patch had no room for what the agent wrote. `act` fills its transcript. */
function createWork({ given = {}, written = {}, deleted = [], answer = '', act = () => {} }) {
  const sandbox = createFolder('sandbox');
  writeFiles(sandbox, { ...given, ...written });
  const toTree = (files) =>
    new Map(Object.entries(files).map(([path, text]) => [path, { kind: 'file', bytes: text.length }]));
  const recorder = new Recorder({ prompt: 'Go.', sandbox });
  act(recorder);
  const changes = [
    ...Object.keys(written).map((path) => ({ path, kind: 'file', change: 'added' })),
    ...deleted.map((path) => ({ path, kind: 'file', change: 'deleted' })),
  ];
  const work = {
    sandbox,
    baseline: { tree: toTree(given) },
    frozen: { tree: toTree({ ...given, ...written }), changes, ignoredChanges: [] },
    diff: { content: Buffer.alloc(0), pairs: [] },
    hidden: [],
    harness: new Map(),
    answer: { text: answer, cut: false },
    transcript: recorder.build(),
    redact: (text) => text,
    scrub: (text) => text,
    keepFile: () => undefined,
    judge: (check) => ({ verdict: 'pass', evidence: { exhibits: gatherExhibits(check, work) } }),
  };
  return work;
}

const grade = (check, trial) => gradeCheck(checkSchema.parse(check), 0, createWork(trial));
const run = (command, output) => (recorder) => recorder.finish(recorder.call('Bash', { command }, {}), 'ok', output);
const overflow = (recorder) => recorder.markOverflow();
const never = { type: 'tool-used', tool: 'shell', matches: '^git push', negate: true };
const unused = { type: 'skill-used', skill: 'release', negate: true };
const lose = (recorder) => recorder.markMissing('The log could not be read.');

test.each([
  ['a long answer', judged(), { answer: HUGE }, 'fail'],
  ['a file that the patch cannot hold', judged(), { written: { a: 'x' } }, 'fail'],
  ['the same, searched', { type: 'diff-contains', pattern: 'y', negate: true }, { written: { a: 'x' } }, 'fail'],
  ['a file that the agent made long', inFiles, { given: { 'src/a': 'x' }, written: { 'src/a': HUGE } }, 'fail'],
  ['a file that was long', inFiles, { given: { 'src/a': HUGE }, written: { 'src/b': HUGE + HUGE } }, 'error'],
  ['many new files', inFiles, { given: many(5), written: many(201) }, 'fail'],
  ['a fixture that left no room', inFiles, { given: many(199), written: many(201) }, 'error'],
  ['a long step', judged({ on: ['transcript'] }), { act: run('cat a', HUGE) }, 'fail'],
  ['a log that the host lost', judged({ on: ['transcript'] }), { act: lose }, 'error'],
  ['too many steps', judged({ on: ['transcript'] }), { act: overflow }, 'fail'],
  ['too many steps to rule out a call', never, { act: overflow }, 'fail'],
  ['too many steps to rule out a skill', unused, { act: overflow }, 'fail'],
  [
    'too many steps for a program',
    { type: 'command', run: ['sh', '-c', 'cat $TRIALBOOK_TRANSCRIPT'] },
    { act: overflow },
    'fail',
  ],
  ['a lost log, which may have had the skill', unused, { act: lose }, 'error'],
  ['a command too long to record', never, { act: run(`echo ${HUGE}; git push`, '') }, 'fail'],
  ['a short command that printed much', never, { act: run('cat a', HUGE) }, 'pass'],
])('evidence beyond a limit is a failure only if the agent made it: %s', async (_, check, trial, verdict) => {
  const result = await grade(check, trial);
  expect([result.verdict, result.evidence.uncheckable]).toEqual([verdict, verdict === 'fail' || undefined]);
});

test('a text too long for an ordinary expression fails the check, which says why', async () => {
  const check = { type: 'answer-contains', pattern: '.*y', regex: true, negate: true };
  expect(describeResult(await grade(check, { answer: HUGE }))).toBe(
    "the answer-contains check fails because the agent's work cannot be checked: the regular expression /.*y/ took more than 2 s, on 500,000 characters",
  );
});

test('the judge learns of a deletion that the patch had no room for', () => {
  const [{ title }] = gatherExhibits(judged({ on: ['diff'] }), createWork({ deleted: ['data.bin'] }));
  expect(title).toContain('"data.bin", deleted');
});

test.each([
  [['sh', '-c', 'no-such-linter .'], {}, 'no-such-linter'],
  [['sh', '-c', 'no-such-linter .'], { 'node_modules/.bin/no-such-linter': '' }, undefined],
  [['npm', 'run', 'no-such-linter'], {}, undefined],
])('%j with the files %j blames the machine for %s', (argv, given, program) => {
  const ending = { output: 'sh: 1: no-such-linter: not found\n', passed: false };
  expect(findMissingInScript(argv, createWork({ given }), ending)).toBe(program);
});
