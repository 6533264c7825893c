import { execFileSync } from 'node:child_process';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { runProcess } from '../../runner/process/run.ts';
import { createFolder } from '../support/project.ts';

test('a program that ended while the event loop was held up has not timed out', async () => {
  const cwd = createFolder();
  await nextTurn();
  const running = runProcess({
    argv: ['/bin/sh', '-c', 'echo $$ > pid'],
    cwd,
    env: {},
    timeoutMs: 5,
    maxOutputBytes: 9,
  });
  const waitForEnd = 'until [ -s pid ] && ps -o state= -p "$(cat pid)" | grep -q Z; do sleep 0.01; done; sleep 0.01';
  execFileSync('sh', ['-c', waitForEnd], { cwd });
  expect(await running).toMatchObject({ exitCode: 0, timedOut: false });
});
