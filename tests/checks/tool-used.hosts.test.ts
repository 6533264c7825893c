import { expect, test } from 'vitest';
import { CLAUDE_CODE, createHostProject } from '../support/hosts.ts';
import { play, shell, skill, startModel } from '../support/model.ts';
import { scenario } from '../support/project.ts';

test("tool and skill checks read a real host's transcript, in a run and in a regrade", async () => {
  await using model = await startModel(play(skill('billing'), shell('exit 1')));
  const checks = [
    { type: 'tool-used', tool: 'shell' },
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
