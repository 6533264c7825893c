import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { byTask, listFiles } from '../hosts/support.ts';
import { CODEX, HOSTS } from '../support/hosts.ts';
import { play, say, shell, skill, startModel } from '../support/model.ts';
import { createUsedProject, useHost } from './support.ts';

const SCRATCH = shell('t=$(mktemp -d); echo 1 > "$t/a"; cd "$t" && echo 2 > b; cd -');
const COMMIT = shell('git -c user.name=A -c user.email=a@example.org commit -am Fix');

describe.each(HOSTS)('$title', (host) => {
  test('its own logs give each rule its rate, and are left as they were', async () => {
    const load = host === CODEX ? shell('cat .codex/skills/release/SKILL.md') : skill('release');
    const replies = byTask({
      keeps: play(load, shell('echo 2 >> a.js'), shell('sh lint.sh'), SCRATCH, COMMIT),
      breaks: play(shell('sh lint.sh'), shell('echo 3 >> a.js'), COMMIT),
    });
    await using model = await startModel((request) => (request.tools.length > 0 ? replies(request) : say('A title')));
    const project = await createUsedProject(host, model);
    for (const name of ['keeps', 'breaks']) await useHost(host, project, `Do <${name}> now.`);
    const snapshot = () => listFiles(project.home).map((file) => [file, readFileSync(file).length]);
    const [before, asked] = [snapshot(), model.requests.length];

    const { json, stderr } = await project.json(['sessions']);
    expect(stderr).toBe('');
    expect(json).toMatchObject({
      sessions: 2,
      rules: expect.arrayContaining([
        expect.objectContaining({ name: 'lints', applied: 2, kept: 1, unknown: 0 }),
        expect.objectContaining({ name: 'keeps the linter', applied: 0, unknown: 2 }),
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
