import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject, REPOSITORY } from '../support/project.ts';
import { listAnchors, listLinks, readPage } from './markdown.ts';

const MANUAL = readdirSync(join(REPOSITORY, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []));

test.each(['README.md', ...MANUAL])('every relative link of %s resolves', (page) => {
  const broken = listLinks(page).filter((link) => {
    if (/^[a-z]+:/.test(link)) return false;
    const [path, anchor] = decodeURIComponent(link).split('#');
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(REPOSITORY, target)) || (anchor && !listAnchors(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test('the README links every page of the manual', () => {
  expect(listLinks('README.md')).toEqual(expect.arrayContaining(MANUAL));
});

test("the CLI's reference has a section for each command, whose table has exactly its flags", async () => {
  const documented = readPage('docs/cli.md')
    .split(/^## /m)
    .flatMap((section) => {
      const name = /^`([a-z ]+)`\n/.exec(section)?.[1];
      return name ? [[name, listFlags(section, /^\| `(-[^`]+)`/gm)]] : [];
    });
  const declared = await readCommands(createProject(), []);
  expect(declared.map(([name]) => name)).toEqual(expect.arrayContaining(['eval', 'packs audit']));
  expect(Object.fromEntries(documented)).toEqual(Object.fromEntries(declared));
});

/** Each command below `words`, with its flags as `--help` gives them. */
async function readCommands(project, words) {
  const { stdout } = await project.run([...words, '--help']);
  const commands = stdout.split('\nCommands:\n')[1];
  if (!commands) return [[words.join(' '), listFlags(stdout, /^ {2}(-.+?) {2}/gm)]];
  const names = [...commands.matchAll(/^ {2}([a-z]+)/gm)].map(([, name]) => name).filter((name) => name !== 'help');
  return (await Promise.all(names.map((name) => readCommands(project, [...words, name])))).flat();
}

function listFlags(text, pattern) {
  return [...text.matchAll(pattern)].flatMap(([, flag]) => (flag === '-h, --help' ? [] : flag)).sort();
}
