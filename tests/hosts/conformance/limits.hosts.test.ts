import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createHostProject, HOSTS } from '../../support/hosts.ts';
import { startModel } from '../../support/model.ts';
import { createShellProject, REPOSITORY } from '../../support/project.ts';
import { task } from '../support.ts';

/** What a host may lack, with its row in docs/hosts.md and a use of it. */
const USES = {
  agent: { row: '`task.agent`', scenario: { task: { agent: 'auditor' } } },
  read: {
    row: '`tool-used` with `read`',
    scenario: { checks: [{ type: 'tool-used', tool: 'Read(invoice.js)', negate: true }] },
  },
  cost: { row: '`--max-cost`', flags: ['--max-cost', '1'] },
};

const rows = readFileSync(join(REPOSITORY, 'docs/hosts.md'), 'utf8')
  .split('## What each host can do')[1]
  .split('\n')
  .map((line) => line.split('|').map((cell) => cell.trim()));

describe.each(HOSTS)('$title', (host) => {
  test.each(Object.entries(USES))(
    'the manual says whether it has %s, and if not, a use is refused before any session',
    async (what, { row, scenario, flags = [] }) => {
      const column = rows.find((cells) => cells.length > 2).findIndex((title) => title && host.title.startsWith(title));
      expect(rows.find(([, name]) => name?.startsWith(row))[column]).toMatch(host.can(what) ? /^Yes/ : /^Refused/);
      if (host.can(what)) return;
      await using model = await startModel();
      const project = createHostProject(host, model, { scenarios: [task('review', scenario)] });

      const { exitCode, stderr } = await project.run(['eval', ...flags]);
      expect([exitCode, model.requests]).toEqual([2, []]);
      expect(stderr).toMatch(new RegExp(`host-cannot.*${host.title}`));
    },
  );
});

test.each(['codex', 'gemini', 'copilot'])('a command host that a project calls %s stays its own', async (name) => {
  const project = createShellProject({ scenarios: [task('review')], files: { 'CLAUDE.md': 'Rules.\n' } });
  project.write({ 'trialbook.jsonc': project.read('trialbook.jsonc').replaceAll('"shell"', `"${name}"`) });

  const { exitCode, json } = await project.json(['eval', '--max-cost', '1']);
  expect([exitCode, json.meta.host, json.scenarios.review.trials[0].verdict]).toEqual([0, name, 'pass']);
  expect(json.warnings?.map(({ code }) => code) ?? []).not.toContain('host-cannot');
  expect((await project.run(['validate'])).exitCode).toBe(0);
});
