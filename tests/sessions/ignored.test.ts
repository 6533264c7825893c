import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { IgnoredFilter } from '../../runner/git/ignored-filter.ts';
import { createProject } from '../support/project.ts';

function open(root) {
  const filter = new IgnoredFilter(root);
  onTestFinished(() => filter.close());
  return filter;
}

test('git answers questions that come at once, are long, or follow one that it dies of', async () => {
  const project = createProject({ '.gitignore': 'dist/\n*.log\n!keep.log\n', 'forced.log': '', 'src/a.js': '' });
  symlinkSync('src', join(project.root, 'link'));
  for (const args of [['init'], ['add', '--force', 'forced.log']]) await project.git(...args);
  const filter = open(project.root);
  const many = Array.from({ length: 5000 }, (_, at) => `é/${at}.log`);
  const questions = [['dist', 'a.js', 'keep.log', 'forced.log', '../b.log'], many, ['link/a.js'], ['dist/gone.js']];
  expect(await Promise.all(questions.map((paths) => filter.list(paths)))).toEqual([
    ['dist'],
    many,
    [],
    ['dist/gone.js'],
  ]);
});

test('outside a repository nothing is ignored', async () => {
  expect(await open(createProject({ '.gitignore': '*.log' }).root).list(['a.log'])).toEqual([]);
});
