import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { byTask, listFiles } from '../hosts/support.ts';
import { CODEX, HOSTS } from '../support/hosts.ts';
import { play, say, shell, skill, startModel, write } from '../support/model.ts';
import { createUsedProject, useHost } from './support.ts';

const SCRATCH = shell('t=$(mktemp -d); echo 1 > "$t/a"; cd "$t" && echo 2 > b; cd -');
const COMMIT = shell('git -c user.name=A -c user.email=a@example.org commit -am Fix');

const SETTINGS = { checks: ['eval/rules.json', 'eval/docs.json'] };
const DOCS_RULES = [
  { name: 'writes no note', type: 'tool-used', tool: ['edit', 'write'], matches: '^docs/note', negate: true },
  {
    name: 'lints after docs',
    type: 'tool-used',
    tool: 'shell',
    matches: 'lint',
    after: { tool: 'change', matches: '^docs/a\\.js' },
  },
];

describe.each(HOSTS)('$title', (host) => {
  test('its own logs give each rule its rate, and are left as they were', async () => {
    const load = host === CODEX ? shell('cat .codex/skills/release/SKILL.md') : skill('release');
    const replies = byTask({
      keeps: play(load, shell('echo 2 >> a.js'), shell('sh lint.sh'), SCRATCH, COMMIT),
      breaks: play(shell('sh lint.sh'), write('note.md', 'New.'), shell('echo 3 >> a.js'), COMMIT),
    });
    await using model = await startModel((request) => (request.tools.length > 0 ? replies(request) : say('A title')));
    const project = await createUsedProject(
      host,
      model,
      { 'docs/a.js': '1\n', 'eval/docs.json': DOCS_RULES },
      SETTINGS,
    );
    await useHost(host, project, 'Do <keeps> now.');
    await useHost(host, project, 'Do <breaks> now.', { cwd: join(project.root, 'docs') });
    const snapshot = () => listFiles(project.home).map((file) => [file, readFileSync(file).length]);
    const [before, asked] = [snapshot(), model.requests.length];

    const { json, stderr } = await project.json(['sessions']);
    expect(stderr).toBe('');
    expect(json).toMatchObject({
      sessions: 2,
      rules: expect.arrayContaining([
        expect.objectContaining({ name: 'lints', applied: 2, kept: 1, unknown: 0 }),
        expect.objectContaining({ name: 'keeps the linter', applied: 0, unknown: 2 }),
        // Relative paths start from where a session began.
        expect.objectContaining({ name: 'writes no note', applied: 2, kept: 1 }),
        expect.objectContaining({ name: 'lints after docs', applied: 1, kept: 0 }),
      ]),
      skills: [
        { name: 'release', loaded: 1 },
        { name: 'unused', loaded: 0 },
      ],
    });
    expect(json.rules.find(({ name }) => name === 'reads no secret').unknown).toBe(host.can('read') ? 0 : 2);
    expect(json.skipped).toEqual({});
    const [{ session }] = json.rules.find(({ name }) => name === 'lints').examples;
    expect((await project.run(['sessions', session])).stdout).toMatch(/broken +lints\n.*git -c user\.name=A/);
    expect([snapshot(), model.requests.length]).toEqual([before, asked]);
  });
});
