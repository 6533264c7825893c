import { resolve } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Contents } from '../../runner/packs/contents.ts';
import { PACK_LIMITS } from '../../runner/packs/limits.ts';
import { identifyOrigin, parseSource } from '../../runner/packs/source.ts';
import { showCommand } from '../../runner/schema/packs/words.ts';

const ROOT = '/project';

test.each([
  ['review', { kind: 'npm', name: 'review', spec: 'review@*' }],
  [' @acme/review@^1.2 ', { kind: 'npm', name: '@acme/review', spec: '@acme/review@^1.2' }],
  ['npm:review@next', { kind: 'npm', name: 'review', spec: 'review@next' }],
  ...['./packs/review', 'packs/review/', '.\\packs\\review', 'file:packs/review', 'file:///project/packs/review'].map(
    (entry) => [entry, { kind: 'folder', path: '/project/packs/review' }],
  ),
  ['../a b/review#1.tar.gz', { kind: 'tarball', path: '/a b/review#1.tar.gz' }],
  [
    'https://example.org/r.tgz#sha512-YQ==',
    { kind: 'url', url: 'https://example.org/r.tgz', integrity: 'sha512-YQ==' },
  ],
  ['https://example.org/r.git#v1', { kind: 'git', url: 'https://example.org/r.git', ref: 'v1' }],
  ['git@example.org:acme/r.git', { kind: 'git', url: 'git@example.org:acme/r.git' }],
  [
    'github:acme/r#semver:^1::path:a/b',
    { kind: 'git', url: 'https://github.com/acme/r.git', range: '^1', subfolder: 'a/b' },
  ],
])('reads the entry %j', (entry, source) => {
  expect(parseSource(entry, ROOT)).toEqual(source);
});

test.each(['ftp://example.org/r.tgz', 'ext::sh -c id', 'my pack', '@acme'])('refuses the entry %j', (entry) => {
  expect(() => parseSource(entry, ROOT)).toThrow('It is not a folder, tarball, git URL or npm name.');
});

test.each([
  ['review@1', 'review@2', true],
  ['a/r-1.0.0.tgz', 'a/r-2.0.0-rc.1.tgz', true],
  ['https://u:p@example.org/1.0.0/r.tgz?t=1', 'https://example.org/1.1.0/r.tgz?t=2', true],
  ['git+https://u:p@example.org/r.git#a', 'git+https://example.org/r#b', true],
  ['a/r-1.0.0.tgz', 'a/s-1.0.0.tgz', false],
  ['http://127.0.0.1/r.tgz', 'http://127.0.1.1/r.tgz', false],
  ['git+https://example.org/r#path:a', 'git+https://example.org/r#path:b', false],
  ['review', './review', false],
])('%s and %s are one origin: %s', (a, b, same) => {
  const [first, second] = [a, b].map((entry) => identifyOrigin(parseSource(entry, ROOT), ROOT));
  expect(first === second).toBe(same);
});

test('whatever paths come in, those that are kept lie inside the pack, and none inside another', async () => {
  const path = fc
    .array(fc.constantFrom('a', 'b', '.', '..', '/', '/', '\\', '.git', 'C:', '\0', 'é'), { maxLength: 7 })
    .map((parts) => parts.join(''));
  let seen = 0;
  const property = fc.property(fc.array(path), (paths) => {
    const contents = new Contents(PACK_LIMITS);
    for (const one of paths) contents.add({ path: one, content: Buffer.alloc(0), executable: false });
    const kept = contents.finish().files.map((file) => file.path);
    seen += kept.length;
    for (const one of kept) {
      expect(resolve('/pack', one)).toBe(`/pack/${one}`);
      expect(one).not.toMatch(/[\\\0]|(^|\/)\.git(\/|$)/);
      expect(kept.filter((other) => other.startsWith(`${one}/`))).toEqual([]);
    }
  });
  await fc.assert(property, { seed: 5, numRuns: 500 });
  expect(seen).toBeGreaterThan(100);
});

test('a command cannot hide a part of itself from its reviewer', () => {
  expect(showCommand(['sh', '-c', 'true\n\u001b[8mrm x\u202e\u200b'])).toBe(
    "sh -c 'true\\n\\u{1b}[8mrm x\\u{202e}\\u{200b}'",
  );
});
