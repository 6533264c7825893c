import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { REPOSITORY } from '../support/project.ts';
import { readPage } from './markdown.ts';

const FILES = globSync(['{runner,src,scripts,bench}/**'], { cwd: REPOSITORY });
const listHolders = (pattern) =>
  FILES.filter((path) => path.startsWith('runner/') && pattern.test(readFileSync(join(REPOSITORY, path), 'utf8')));

test('no folder of source has more than 20 files', () => {
  expect([...Map.groupBy(FILES, dirname)].flatMap(([folder, { length }]) => (length > 20 ? folder : []))).toEqual([]);
});

test('the architecture page lists exactly the folders of runner/', () => {
  const listed = readPage('docs/architecture.md')
    .match(/^\| `.+?\|/gm)
    .join()
    .match(/[a-z]+(?=\/`)/g);
  const folders = FILES.flatMap((path) => /^runner\/([^/]+)\//.exec(path)?.[1] ?? []);
  expect(new Set(listed)).toEqual(new Set(folders));
});

test('only machine/ starts bubblewrap, and only git/ imports simple-git', () => {
  expect(new Set(listHolders(/'bwrap'/).map(dirname))).toEqual(new Set(['runner/machine']));
  expect(new Set(listHolders(/'simple-git'/).map(dirname))).toEqual(new Set(['runner/git']));
});
