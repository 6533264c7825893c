import { expect, test } from 'vitest';
import { createHostProject, HOSTS } from '../../support/hosts.ts';
import { startModel } from '../../support/model.ts';
import { createShellProject } from '../../support/project.ts';
import { task } from '../support.ts';

/** What a host may lack, with a use of it. The other files here use each on the hosts that have it. */
const USES = {
  agent: { scenario: { task: { agent: 'auditor' } } },
  read: { scenario: { checks: [{ type: 'tool-used', tool: 'Read(invoice.js)', negate: true }] } },
  cost: { flags: ['--max-cost', '1'] },
};

const LACKS = HOSTS.flatMap((host) => Object.keys(USES).flatMap((what) => (host.can(what) ? [] : { host, what })));

test.each(LACKS)('$host.title lacks $what, so a use is refused before any session', async ({ host, what }) => {
  const { scenario, flags = [] } = USES[what];
  await using model = await startModel();
  const project = createHostProject(host, model, { scenarios: [task('review', scenario)] });

  const { exitCode, stderr } = await project.run(['eval', ...flags]);
  expect([exitCode, model.requests]).toEqual([2, []]);
  expect(stderr).toMatch(new RegExp(`host-cannot.*${host.title}`));
});

test.each(['codex', 'gemini', 'copilot'])('a command host that a project calls %s stays its own', async (name) => {
  const project = createShellProject({ scenarios: [task('review')], files: { 'CLAUDE.md': 'Rules.\n' } });
  project.write({ 'trialbook.jsonc': project.read('trialbook.jsonc').replaceAll('"shell"', `"${name}"`) });

  const { exitCode, json } = await project.json(['eval', '--max-cost', '1']);
  expect([exitCode, json.meta.host, json.scenarios.review.trials[0].verdict]).toEqual([0, name, 'pass']);
  expect(json.warnings?.map(({ code }) => code) ?? []).not.toContain('host-cannot');
  expect((await project.run(['validate'])).exitCode).toBe(0);
});
