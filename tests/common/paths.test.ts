import { resolve } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { matchesGlob } from '../../runner/common/glob.ts';
import { safePathSchema, sandboxPathSchema } from '../../runner/common/path-schema.ts';
import { formatCommand } from '../../runner/common/units.ts';
import { createProject } from '../support/project.ts';

const made = (...parts) => fc.array(fc.constantFrom(...parts), { maxLength: 8 }).map((items) => items.join(''));

test('a path that is accepted stays below its root, however it is typed', async () => {
  let accepted = 0;
  const property = fc.property(made('a', 'é ', '.', '..', '/', '\\', '.git', 'C:', '\0', '-'), (typed) => {
    const { data: path } = safePathSchema.safeParse(typed);
    if (path === undefined) return;
    accepted++;
    expect(resolve('/root', path)).toBe(`/root/${path}`);
    expect(path.split('/')).not.toContain('.git');
  });
  await fc.assert(property, { seed: 1, numRuns: 3000 });
  expect(accepted).toBeGreaterThan(500);
});

test('a path of plain names is accepted with any separators, and is refused once a name leads elsewhere', async () => {
  const names = fc.array(fc.constantFrom('a', 'é b', '.a', '..a', '...', '-', '[id]', 'a.git'), { minLength: 1 });
  const separator = fc.constantFrom('/', '\\', '//', '/./');
  const [start, end] = [fc.constantFrom('', './', '.\\'), fc.constantFrom('', '/', '\\')];
  const unsafe = fc.constantFrom('..', '.git', 'node_modules', 'a\0');
  const property = fc.property(
    names,
    separator,
    start,
    end,
    unsafe,
    fc.nat(),
    (plain, between, before, after, bad, at) => {
      const type = (parts) => before + parts.join(between) + after;
      expect(safePathSchema.parse(type(plain))).toBe(plain.join('/'));
      const spoilt = type(plain.toSpliced(at % (plain.length + 1), 0, bad));
      expect(safePathSchema.safeParse(spoilt).success).toBe(false);
      expect(sandboxPathSchema.safeParse(spoilt).success).toBe(bad === 'node_modules');
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a glob agrees with the regular expression that spells it out', async () => {
  const segments = (...parts) => fc.array(made(...parts).filter(Boolean), { minLength: 1, maxLength: 4 });
  const spell = (segment) =>
    segment === '**'
      ? '([^/]+/)*'
      : `${segment.replace(/[.[]/g, '\\$&').replace(/\*+/g, '[^/]*').replaceAll('?', '[^/]')}/`;
  const property = fc.property(segments('a', '*', '**', '?', '.', '['), segments('a', '.', '['), (glob, path) => {
    expect(matchesGlob(glob.join('/'), path.join('/'))).toBe(
      new RegExp(`^${glob.map(spell).join('')}$`).test(`${path.join('/')}/`),
    );
  });
  await fc.assert(property, { seed: 2, numRuns: 3000 });
});

test('a printed command is read back by a shell as the same words', async () => {
  const words = await fc.sample(made('a', ' ', "'", '"', '$HOME', '`id`', '\\', '*', '~', ';', '\n', '#'), {
    seed: 3,
    numRuns: 200,
  });
  const { stdout } = await createProject().exec('sh', ['-c', formatCommand(['printf', '%s\\0', ...words])]);
  expect(stdout.split('\0').slice(0, -1)).toEqual(words);
});
