import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { runUtility } from '../../runner/process/utility.ts';
import { createFolder } from '../support/project.ts';

const sh = (script, options) => runUtility(['sh', '-c', script], options);

test('any word reaches the program as it is, in an argument or a variable', async () => {
  const word = fc.string({ unit: fc.constantFrom(...'a é\n\'"\\$`;{}*~#%=!') });
  const property = fc.asyncProperty(word, word, async (argument, value) => {
    const argv = ['sh', '-c', 'printf "%s|%s" "$1" "$VALUE"', 'sh', argument];
    expect((await runUtility(argv, { env: { VALUE: value } })).stdout.toString()).toBe(`${argument}|${value}`);
  });
  await fc.assert(property, { seed: 25 });
  expect((await sh('printf %s "$VALUE"')).stdout).toHaveLength(0);
});

test('calls at once each get their own bytes, errors and status', async () => {
  const stdin = join(createFolder(), 'bytes');
  const bytes = Buffer.alloc(300_000, Buffer.from([0, 255, 10, 13, 7]));
  writeFileSync(stdin, bytes);
  const results = await Promise.all([0, 1, 2].map((n) => sh(`cat; printf 'step ${n}' >&2; exit ${n}`, { stdin })));
  expect(results.map(({ stdout, ...rest }) => [stdout.equals(bytes), rest])).toEqual(
    [0, 1, 2].map((n) => [true, { exitCode: n, stderr: `step ${n}`, cut: false }]),
  );
});

test.each([
  ['prints too much', 'yes', { maxBytes: 4 }, { stdout: Buffer.from('y\ny\n'), cut: true }],
  ['takes too long', 'sleep 600', { timeoutMs: 50 }, { cut: true }],
  ['loses its shell', 'kill -9 $PPID', {}, { cut: false }],
])('a program that %s has no status, and the next one runs', async (_, script, options, expected) => {
  const result = await sh(script, options);
  expect([result.exitCode, result]).toMatchObject([undefined, expected]);
  expect(await sh('printf next')).toMatchObject({ exitCode: 0, stdout: Buffer.from('next') });
});
