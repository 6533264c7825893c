import { expect, test } from 'vitest';
import { diffHarness } from '../../runner/wording/harness-diff.ts';

test('added, changed and deleted files get a patch each, and the rest nothing', () => {
  const same = { path: 'same.md', text: 'x\n' };
  const base = [same, { path: 'b.md', text: 'one\ntwo\n' }, { path: 'c.md', text: 'old\n' }];
  const candidate = [same, { path: 'b.md', text: 'one\n2\n' }, { path: 'a.md', text: 'new\n' }];
  expect(diffHarness(base, candidate)).toEqual([
    { path: 'a.md', change: 'added', patch: '--- /dev/null\n+++ b/a.md\n@@ -0,0 +1,1 @@\n+new\n' },
    { path: 'b.md', change: 'modified', patch: '--- a/b.md\n+++ b/b.md\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n' },
    { path: 'c.md', change: 'deleted', patch: '--- a/c.md\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-old\n' },
  ]);
});

test.each([
  ['a binary file', { hash: '1' }, { hash: '2' }],
  ['only its executable bit differs', { text: 'x' }, { text: 'x', executable: true }],
  ['only its encoding or line ends differ', { text: 'x\n', hash: '1' }, { text: 'x\n', hash: '2' }],
  ['a stored copy is missing, so it may or may not differ', {}, { text: 'x' }],
  ['too many changed lines to show', { text: 'a\n'.repeat(2500) }, { text: 'b\n'.repeat(2500) }],
])('a change without a patch says why: %s', (note, before, after) => {
  expect(diffHarness([{ path: 'f', ...before }], [{ path: 'f', ...after }])).toEqual([
    { path: 'f', change: 'modified', patch: '', note },
  ]);
});
