import { expect, test } from 'vitest';
import { listChangeSteps } from '../../src/data/trial/change-steps.ts';

test('of steps that were reported together, each changed the file that it names, and no other of that name', () => {
  const paths = ['index.js', 'a/index.js'];
  const events = paths.map((path) => ({ type: 'tool', tool: 'shell', target: `sed -i s/a/b/ ${path}`, status: 'ok' }));
  const changes = paths.map((path) => ({ path, change: 'modified', kind: 'file', steps: [0, 1] }));
  expect(Object.fromEntries(listChangeSteps({ changes }, { events, complete: true }))).toEqual({
    'index.js': [0],
    'a/index.js': [1],
  });
});
