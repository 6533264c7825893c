import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { listReasons } from '../../runner/wording/trial.ts';
import { byTask, evaluate, task } from '../hosts/support.ts';
import { CLAUDE_CODE, createHostProject } from '../support/hosts.ts';
import { play, say, shell, skill, startModel, subagent, write } from '../support/model.ts';
import { scenario } from '../support/project.ts';

test("tool and skill checks read a real host's transcript, in a run and in a regrade", async () => {
  await using model = await startModel(play(skill('billing'), shell('false && grep x a')));
  const checks = [
    { type: 'tool-used', tool: 'shell', status: 'error' },
    { type: 'tool-used', tool: 'Bash', negate: true },
    { type: 'tool-used', tool: 'write' },
    { type: 'tool-used', tool: 'edit', negate: true },
    { type: 'skill-used', skill: 'billing' },
    { type: 'skill-used', skill: 'other' },
    { type: 'answer-contains', pattern: 'Done.' },
  ];
  const files = CLAUDE_CODE.skill('billing', 'Count every unit.');
  const project = createHostProject(CLAUDE_CODE, model, { scenarios: [scenario({ checks })], files });
  for (const command of [['eval'], ['regrade', 'latest']]) {
    const results = (await project.json(command)).json.scenarios.review.trials[0].checks;
    expect(results.map(({ verdict }) => verdict)).toEqual(['pass', 'fail', 'fail', 'pass', 'pass', 'fail', 'pass']);
    expect(results[2].evidence.used).toEqual(['shell', 'skill']);
  }
});

test('a denied call is told from one never made, a preloaded skill counts, and a late remark joins the answer', async () => {
  await using model = await startModel(
    byTask({
      denied: play(write('.claude/settings.json', '{}')),
      preloads({ turn, user }) {
        if (turn === 0) return subagent('helper', 'Do <helping> now.');
        return say(user.includes('task-notification') ? 'Nothing to add.' : 'The quantity is ignored.');
      },
      helping: () => setTimeout(1000, say('Helped.')),
    }),
  );
  const scenarios = [
    task('denied', { checks: [{ type: 'tool-used', tool: 'write' }] }),
    task('preloads', { checks: [{ type: 'skill-used', skill: 'audit' }] }),
  ];
  const files = {
    ...CLAUDE_CODE.skill('audit', 'Audit.'),
    ...CLAUDE_CODE.agent('helper', 'You help.', 'skills: [audit]'),
  };
  const run = await evaluate(createHostProject(CLAUDE_CODE, model, { scenarios, files }));
  expect(listReasons(run.trial('denied'))).toEqual([
    'the write tool was tried, and denied',
    'the host denied write .claude/settings.json',
  ]);
  expect(run.trial('preloads').verdict).toBe('pass');
  expect(run.evidence(run.trial('preloads').answer)).toBe('The quantity is ignored.\n\nNothing to add.');
});
