import { relative } from 'node:path';
import { expect, test } from 'vitest';
import { loadProject } from '../../runner/project/load.ts';
import { loadScenarios } from '../../runner/project/scenarios.ts';
import { readPackInputs } from '../../runner/trial/inputs.ts';
import { createShellProject } from '../support/project.ts';
import { findDiagnostics, listFindings } from './support.ts';

const rule = (name) => ({ type: 'file-absent', name, path: `${name}.txt` });
const create = (checks, files, settings = {}) => createShellProject({ settings: { checks, ...settings }, files });
const load = async ({ root }) => (await loadScenarios(await loadProject(root))).scenarios;

test('each glob stands for the checks in its files, in order and once', async () => {
  const files = {
    'eval/b.checks.json': { $schema: 'checks.json', checks: [rule('b')] },
    'eval/a.checks.json': [rule('a1'), rule('a2')],
    'eval/none.checks.json': [],
  };
  const entries = [rule('first'), 'eval/*.checks.json', '.\\eval\\a.checks.json', rule('last')];
  const project = create(entries, files, { scenarios: 'eval/*.json' });
  const [{ checks, locate }, ...others] = await load(project);
  expect(others).toEqual([]);
  expect(checks.slice(-5).map(({ name }) => name)).toEqual(['first', 'a1', 'a2', 'b', 'last']);
  const { file, pointer } = locate(['checks', checks.length - 3, 'path']);
  expect([relative(project.root, file), pointer]).toEqual(['eval/a.checks.json', '/1/path']);
});

test.each([
  ['rules/*.json', [rule('a'), { ...rule('b'), paht: 'x' }], 'invalid-checks-file rules/a.json#/1/paht'],
  [
    'rules/*.json',
    { checks: [{ type: 'tool-used', tool: 'shell', min: 0 }] },
    'invalid-checks-file rules/a.json#/checks/0/min',
  ],
  ['rules/*.json', rule('a'), 'invalid-checks-file rules/a.json#'],
  ['rules/*.json', [{ type: 'file-exists', path: '*.md' }], 'glob-in-path rules/a.json#/0/path'],
  ['rules/*.json', Array(1001).fill(rule('a')), 'invalid-checks-file trialbook.jsonc#/eval/checks'],
  ['rule/*.json', [], 'empty-checks-glob trialbook.jsonc#/eval/checks/0'],
  ['../*.json', [], 'invalid-checks-glob trialbook.jsonc#/eval/checks/0'],
])('a mistake is told once, where it is written: %#', async (glob, content, expected) => {
  expect(await listFindings(create([glob], { 'rules/a.json': content }))).toEqual([expected]);
});

test('a glob that matches nothing points to the files that are there', async () => {
  const [{ message, next }] = await findDiagnostics(create(['*.checks.json'], { 'eval/a.checks.json': [] }));
  expect([message, next]).toEqual(['No file matches "*.checks.json".', 'Did you mean "eval/*.checks.json*"?']);
});

test('a file of checks that lies in the fixture is kept from the agent', async () => {
  const [plain] = await load(createShellProject());
  const path = `${plain.task.fixture}/a.checks.json`;
  const [scenario] = await load(create([path], { [path]: [rule('a')] }));
  expect([...readPackInputs(scenario).fixture.tree.keys()]).toEqual(plain.fixtureFiles);
});
