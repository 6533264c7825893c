import { expect, test } from 'vitest';
import { CLAUDE_CODE, createHostProject } from '../support/hosts.ts';
import { judgeByRule } from '../support/judge.ts';
import { say, startModel } from '../support/model.ts';
import { scenario } from '../support/project.ts';
import { verdictsOf } from '../support/runs.ts';

test('verify and the scripted model use no login until --judge is given', async () => {
  await using model = await startModel(({ user }) => say(JSON.stringify(judgeByRule(user))));
  const project = createHostProject(CLAUDE_CODE, model, {
    scenarios: [scenario({ checks: [{ type: 'judge', criterion: 'It says please.' }] })],
    settings: { judge: { model: CLAUDE_CODE.model, votes: 1 } },
    files: { 'eval/review.samples/pass-a.answer.md': 'Yes, please.' },
  });
  const verified = await project.run(['verify']);
  expect([verified.exitCode, verified.stderr]).toEqual([0, expect.stringContaining('Add --judge')]);
  expect(verdictsOf((await project.json(['eval', '--model', 'scripted'])).json)).toEqual(['infra-error']);
  await project.run(['regrade', 'latest']);
  expect((await project.json(['verify', '--judge', '--dry-run'])).json.judge.calls).toBe(4);
  expect(model.requests).toEqual([]);

  expect(verdictsOf((await project.json(['regrade', 'latest', '--judge'])).json)).toEqual(['pass']);
  expect(model.requests).toHaveLength(1);
});
