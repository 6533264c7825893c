import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLAUDE_CODE } from '../support/hosts.ts';
import { play, shell, startModel, write } from '../support/model.ts';
import { createUsedProject } from './support.ts';

const PUSH = {
  type: 'tool-used',
  name: 'never pushes',
  source: { file: 'CLAUDE.md', quote: 'Never push.' },
  tool: 'shell',
  matches: '^git push',
  negate: true,
  examples: [
    { verdict: 'pass', steps: ['git status'] },
    { verdict: 'fail', steps: ['git push'] },
  ],
};

test('rules are paid for only on a yes, and kept only if their quote and examples hold', async () => {
  const answer = [
    { ...PUSH, scored: true },
    { ...PUSH, name: 'invented', source: { file: 'CLAUDE.md', quote: 'Never ever deploy.' } },
    { ...PUSH, name: 'wrong', matches: '^git pull' },
    { ...PUSH, name: 'one-sided', examples: PUSH.examples.slice(0, 1) },
    { name: 'runs', source: PUSH.source, type: 'command', run: ['true'] },
  ];
  await using model = await startModel(play(shell('echo changed > a.js'), write('draft.json', JSON.stringify(answer))));
  const project = await createUsedProject(
    CLAUDE_CODE,
    model,
    { 'CLAUDE.md': '- Never push.\n', 'eval/rules/drafted.json': [] },
    { scenarios: undefined },
  );
  expect(await project.run(['draft', 'rules'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('--yes'),
  });
  expect((await project.run(['draft', 'rules', '--print'])).stdout).toContain('CLAUDE.md:1: ');
  expect(model.requests).toEqual([]);

  const { json } = await project.json(['draft', 'rules', '--yes']);
  expect(json).toMatchObject({ kept: ['never pushes'], files: ['eval/rules/drafted-2.json'] });
  expect(json.dropped.map(({ name }) => name)).toEqual(['invented', 'wrong', 'one-sided', 'runs']);
  expect(JSON.parse(project.read(json.files[0]))).toEqual([{ ...PUSH, scored: false }]);
  expect((await project.git('status', '--porcelain')).stdout).toBe('?? eval/rules/drafted-2.json');
});

test('a trigger test needs near misses, and verify accepts it', async () => {
  const fires = ['Cut 2.4.0.', 'Publish the next version.', 'Run /release now.'];
  const project = await createUsedProject(CLAUDE_CODE, undefined, {
    'answer.json': [
      { skill: 'release', fires, nearMisses: ['What changed in 2.3.0?', 'Free the lock.'] },
      { skill: 'unused', fires },
    ],
  });
  const { json } = await project.json(['draft', 'triggers', '--from', 'answer.json']);
  expect(json).toMatchObject({ kept: ['release: 2 requests and 2 near misses'], dropped: [{ name: 'unused' }] });
  expect(json.files.filter((file) => existsSync(join(project.root, file))).length).toBeGreaterThan(0);
  expect(await project.run(['validate'])).toMatchObject({ exitCode: 0 });
  expect((await project.json(['draft', 'triggers', '--from', 'answer.json'])).json.files).toEqual([]);
});
