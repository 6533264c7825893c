import { expect, test } from 'vitest';
import { RUNNERS } from '../../runner/checks/tests/runners.ts';
import { createProject } from '../support/project.ts';

test("a test of Node's runner goes by its name as it was written", async () => {
  const name = `says "hi" to <b> & 'co'`;
  const project = createProject({ 'a.test.js': `require('node:test')(${JSON.stringify(name)}, () => {});` });
  await project.exec('node', ['--test', ...RUNNERS.node.flags('report.xml')]);
  expect(await RUNNERS.node.read(project.read('report.xml'), '')).toMatchObject([{ name, passed: true }]);
});
