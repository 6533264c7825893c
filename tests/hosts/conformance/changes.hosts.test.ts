import { expect, test } from 'vitest';
import { createHostProject, HOSTS } from '../../support/hosts.ts';
import { play, shell, startModel, write } from '../../support/model.ts';
import { byTask, evaluate, task } from '../support.ts';

const checks = [{ type: 'tool-used', tool: 'shell', matches: '^sh test.sh', after: { tool: 'change' } }];
const files = {
  'eval/fixture/test.sh': 'sleep 0.05\n',
  'eval/fixture/report.sh': 'sleep 0.05\n',
  'eval/fixture/fix.sh': 'sleep 0.05; echo fixed >> notes.md\n',
};

test.each(HOSTS)('$title: a change is put down to the script that made it, also in a regrade', async (host) => {
  const run = (...scripts) => play(write('notes.md', 'Notes.\n'), ...scripts.map((name) => shell(`sh ${name}.sh`)));
  await using model = await startModel(
    byTask({ early: run('fix', 'test', 'report'), late: run('report', 'test', 'fix') }),
  );
  const project = createHostProject(host, model, {
    files,
    scenarios: ['early', 'late'].map((name) => task(name, { checks })),
  });

  const verdicts = ({ scenarios }) => Object.values(scenarios).map(({ trials }) => trials[0].verdict);
  expect(verdicts((await evaluate(project)).json)).toEqual(['pass', 'fail']);
  expect(verdicts((await project.json(['regrade', 'latest'])).json)).toEqual(['pass', 'fail']);
});
