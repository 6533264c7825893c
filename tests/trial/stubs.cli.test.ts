import { mkdtempSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import * as fc from 'fast-check';
import { expect, inject, onTestFinished, test } from 'vitest';
import { serveStubs } from '../../runner/trial/stand-ins/stubs.ts';

async function open(answer) {
  const folder = mkdtempSync(join(inject('scratch'), "it's "));
  onTestFinished((await serveStubs(folder, folder, ['gh', 'cat'], async (argv) => answer(argv))).close);
  return { folder, env: { PATH: `${join(folder, 'bin')}:${process.env.PATH}` } };
}

test('any arguments arrive, and any answer comes back, as they are', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'ac0%\\\n\r\t \'"$`-é😀') });
  let [heard, answer] = [];
  const { env } = await open((argv) => {
    heard = argv;
    return answer;
  });
  const property = fc.asyncProperty(
    fc.array(text),
    fc.uint8Array(),
    text,
    fc.nat(255),
    async (args, bytes, stderr, exit) => {
      answer = { stdout: Buffer.from(bytes), stderr, exit };
      const got = await execa('gh', args, { env, reject: false, encoding: 'buffer', stripFinalNewline: false });
      expect(heard).toEqual(['gh', ...args]);
      expect({
        stdout: Buffer.from(got.stdout),
        stderr: Buffer.from(got.stderr).toString(),
        exit: got.exitCode,
      }).toEqual(answer);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test('calls at once each get their own answer, also beside one that is never read to its end', async () => {
  const { env } = await open(([, word]) => ({ stdout: Buffer.from(`${word}\n`.repeat(100_000)), stderr: '', exit: 0 }));
  const script = 'gh x | head -n 1; for n in $(seq 20); do gh "$n" | uniq & done; wait';
  const { stdout } = await execa('sh', ['-c', script], { env });
  expect(stdout.split('\n').sort()).toEqual(['x', ...Array.from({ length: 20 }, (_, n) => `${n + 1}`)].sort());
});

test('an answer is not written through a link, or into a file', async () => {
  const { folder, env } = await open(() => ({ stdout: Buffer.from('answer'), stderr: '', exit: 0 }));
  for (const name of ['mine', 'a', 'b', 'b.out']) writeFileSync(join(folder, name), 'gh\0');
  symlinkSync('mine', join(folder, 'a.out'));
  expect((await execa('sh', ['-c', 'printf "a\\nb\\n" >bell; gh'], { env, cwd: folder })).stdout).toBe('answer');
  expect(['mine', 'b.out'].map((name) => readFileSync(join(folder, name), 'utf8'))).toEqual(['gh\0', 'gh\0']);
});
