import { expect, test } from 'vitest';
import { createShellProject, scenario } from '../support/project.ts';

test('a NUL in any text that a program is given is refused at its place', async () => {
  const project = createShellProject({
    scenarios: [scenario(), scenario({ name: 'agent', task: { agent: 'a\0' } })],
    settings: { model: 'm\0', judge: { model: 'j\0' } },
    files: { 'eval/review.samples/pass-a.steps.json': ['echo \0', { skill: 's\0' }] },
  });
  const { exitCode, stdout, stderr } = await project.run(['validate']);
  const places = [...(stdout + stderr).matchAll(/holds a NUL character.*\n.*\((\S+)\)/g)].map(([, pointer]) => pointer);
  expect([exitCode, places]).toEqual([1, ['/eval/model', '/eval/judge/model', '/task/agent', '/0', '/1/skill']]);
});
