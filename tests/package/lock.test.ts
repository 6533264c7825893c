import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { REPOSITORY } from '../support/project.ts';

describe.each(['package-lock.json', 'tests/tools/package-lock.json'])('%s', (path) => {
  const { packages } = JSON.parse(readFileSync(join(REPOSITORY, path), 'utf8'));
  const places = Object.keys(packages);

  test('names no registry', () => {
    expect(places.filter((place) => packages[place].resolved)).toEqual([]);
  });

  // npm leaves out an optional package that its registry lacks, and `npm ci` then refuses the lock on every platform.
  test("lists every platform's packages", () => {
    const wanted = places.flatMap((place) => Object.keys(packages[place].optionalDependencies ?? {}));
    expect(wanted.filter((name) => !places.some((place) => place.endsWith(`node_modules/${name}`)))).toEqual([]);
  });
});
