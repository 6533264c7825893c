import { readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { CLAUDE_CODE, HOSTS, OPENCODE_2 } from '../../support/hosts.ts';
import { createProject, INVOICE, scenario } from '../../support/project.ts';
import { REVIEW } from '../support.ts';

test('one AGENTS.md and one skill serve five hosts, and the experiment compares them', async () => {
  const hosts = HOSTS.filter((host) => host !== OPENCODE_2);
  const project = createProject({
    'trialbook.jsonc': { eval: { scenarios: 'eval/*.eval.json', budget: { trials: 1 } } },
    'AGENTS.md': 'Report defects. Do not fix them.\n',
    'GEMINI.md': '@AGENTS.md\n',
    '.claude/.keep': '',
    ...CLAUDE_CODE.skill('checklist', 'Look at the quantity.', '.agents/skills'),
    'eval/fixture/invoice.js': INVOICE,
    'eval/review.eval.json': scenario({ checks: [...scenario().checks, { type: 'skill-used', skill: 'checklist' }] }),
    'eval/review.samples/pass-good/review.md': REVIEW,
    'eval/review.samples/pass-good.steps.json': [{ skill: 'checklist' }],
  });
  symlinkSync('../.agents/skills', join(project.root, '.claude/skills'));
  const envs = hosts.map((host) => host.env());
  Object.assign(project.env, envs[0], {
    PATH: [...envs.map(({ PATH }) => PATH.split(':')[0]), dirname(process.execPath), '/usr/bin:/bin'].join(':'),
  });

  const arms = hosts.flatMap(({ name }) => ['--arm', `host=${name}`]);
  const { exitCode, stderr, json } = await project.json(['eval', ...arms, '--model', 'scripted']);
  expect(stderr).not.toMatch(/not-loaded|not-read/);
  expect(exitCode, stderr).toBe(0);
  expect(json.experiment.arms.slice(1).map(({ comparison }) => comparison.scenarios.review)).toMatchObject(
    Array(4).fill({ base: { passed: 1 }, candidate: { passed: 1 } }),
  );

  expect((await project.run(['site', '--out', 'site'])).exitCode).toBe(0);
  const page = readFileSync(join(project.root, 'site/experiments', json.experiment.id, 'index.html'), 'utf8');
  for (const { name } of hosts) expect(page).toContain(name);
});
