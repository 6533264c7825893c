import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadProject } from '../../runner/project/load.ts';
import { listReadableScenarios } from '../../runner/project/scenarios.ts';
import { readFixture } from '../../runner/sandbox/fixture.ts';
import { Workspace } from '../../runner/sandbox/workspace.ts';
import { readCommitFixture } from '../../runner/trial/commit-fixture.ts';
import { CLAUDE_CODE, createHostProject, OPENCODE_1 } from '../support/hosts.ts';
import { startModel } from '../support/model.ts';
import { createProject, scenario } from '../support/project.ts';

const fill = (paths) => Object.fromEntries(paths.map((path) => [path, 'Text.\n']));

async function pinCommit(project) {
  await project.git('init', '-q');
  await project.git('add', '-A');
  await project.git('commit', '-qm', 'Work');
  const commit = (await project.git('rev-parse', 'HEAD')).stdout;
  project.write({ 'eval/review.eval.json': scenario({ task: { fixture: { commit } } }) });
  return commit;
}

/** The files of the project's first commit as a fixture, once those in `deleted` are gone from the project. */
async function listFixture(host, files, { deleted = [], stored } = {}) {
  const made = createProject(files);
  const commit = await pinCommit(made);
  made.write({ 'trialbook.jsonc': { eval: { host, scenarios: 'eval/*.eval.json' } } });
  for (const path of deleted) rmSync(join(made.root, path));
  const project = await loadProject(made.root);
  const [first] = await listReadableScenarios(project);
  const workspace = new Workspace(made.root);
  try {
    const request = { project, host, documents: new Set(), scenario: first, commit, stored };
    return [...(await readCommitFixture(workspace, request)).fixture.tree.keys()].sort();
  } finally {
    workspace.close();
  }
}

test("a deleted file of rules that the settings take in by a pattern is not read from the fixture's commit", async () => {
  await using model = await startModel();
  const project = createHostProject(OPENCODE_1, model, {
    files: {
      'opencode.json': { instructions: ['docs/rules/*.md'] },
      'docs/rules/kept.md': 'MARK-KEPT\n',
      'docs/rules/gone.md': 'MARK-GONE\n',
    },
  });
  await pinCommit(project);
  rmSync(join(project.root, 'docs/rules/gone.md'));
  const { stderr } = await project.run(['eval', '--against', 'HEAD']);
  const prompts = model.requests.filter(({ text }) => text.includes('MARK-KEPT'));
  expect(prompts.map(({ text }) => text.includes('MARK-GONE')).sort(), stderr).toEqual([false, true]);
});

test.each([
  [
    'opencode',
    { 'opencode.json': { instructions: ['CONTRIBUTING.md', 'OLD.md'], skills: { paths: ['./team'] } } },
    ['CONTRIBUTING.md', 'teams.js'],
    ['OLD.md', 'team/audit/SKILL.md'],
  ],
  [
    'gemini',
    { '.gemini/settings.json': { context: { fileName: ['RULES.md'] } } },
    ['MY-RULES.md', 'vendor/lib/RULES.md'],
    ['RULES.md', 'api/RULES.md'],
  ],
])('a commit loses what the settings of %s would take in, and nothing else', async (host, settings, kept, deleted) => {
  expect(await listFixture(host, { ...settings, ...fill([...kept, ...deleted]) }, { deleted })).toEqual(kept);
});

test('a run of 0.1 goes on with the instructions that 0.1 left in its commit', async () => {
  const left = ['a.js', 'a/b/c/d/e/AGENTS.md', 'packages/build/AGENTS.md', 'rules/a.md'];
  const files = { 'opencode.json': { instructions: ['rules/*.md'] }, ...fill([...left, 'AGENTS.md', 'a/AGENTS.md']) };
  const stored = readFixture(createProject(fill(left)).root).fingerprint;
  expect(await listFixture('opencode', files)).toEqual(['a.js']);
  expect(await listFixture('opencode', files, { stored })).toEqual(left);
});

test("each arm reads what it is said to, and nothing of the fixture's commit", async () => {
  await using model = await startModel();
  const old = { 'AGENTS.md': 'MARK-OLD\n', '.claude/rules/old.md': 'MARK-OLD\n', 'docs/style.md': 'MARK-OLD\n' };
  const project = createHostProject(CLAUDE_CODE, model, { files: old });
  await pinCommit(project);
  rmSync(join(project.root, 'AGENTS.md'));
  rmSync(join(project.root, '.claude/rules/old.md'));
  project.write({ 'CLAUDE.md': 'MARK-MAIN, and @docs/style.md\n', 'docs/style.md': 'MARK-STYLE\n' });
  const arms = ['harness=none', 'harness=.', 'without=docs/style.md', 'without=CLAUDE.md'];
  const { stderr } = await project.run(['eval', ...arms.flatMap((arm) => ['--arm', arm])]);
  const read = model.requests.map(({ text }) => (text.match(/(?<=MARK-)\w+/g) ?? []).join());
  expect(read.sort(), stderr).toEqual(['', '', 'MAIN', 'MAIN,STYLE']);
});
