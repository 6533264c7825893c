import { expect, test } from 'vitest';
import { loadHarness } from '../../runner/harness/load.ts';
import { loadProject } from '../../runner/project/load.ts';
import { CLAUDE_CODE, createHostProject, OPENCODE_1 } from '../support/hosts.ts';
import { play, startModel, write } from '../support/model.ts';
import { createProject, scenario } from '../support/project.ts';
import { verdictsOf } from '../support/runs.ts';

const SKILL = '---\nname: audit\ndescription: Audits.\n---\nAudit.\n';

async function load(host, files, harness) {
  const { root } = createProject({ 'trialbook.jsonc': { eval: { host }, harness }, ...files });
  const loaded = await loadHarness(await loadProject(root), host);
  return {
    ...loaded,
    paths: loaded.harness.files.map(({ path }) => path),
    codes: loaded.warnings.map(({ code }) => code),
  };
}

test.each([
  ['claude-code', ['CLAUDE.md', 'AGENTS.md', 'pkg/AGENTS.md'], ['CLAUDE.md']],
  ['claude-code', ['AGENTS.md', 'pkg/AGENTS.md'], ['AGENTS.md', 'pkg/AGENTS.md']],
  [
    'claude-code',
    ['pkg/.claude/CLAUDE.md', 'pkg/.claude/rules/a.md'],
    ['pkg/.claude/CLAUDE.md', 'pkg/.claude/rules/a.md'],
  ],
  ['opencode', ['CLAUDE.md', 'AGENTS.md', 'pkg/CLAUDE.md'], ['AGENTS.md', 'pkg/CLAUDE.md']],
  ['opencode', ['AGENTS.md', '.opencode/AGENTS.md'], ['AGENTS.md']],
])('%s in a checkout with %j loads %j, and so does a trial', async (host, present, loaded) => {
  expect((await load(host, Object.fromEntries(present.map((path) => [path, 'Rule.\n'])))).paths).toEqual(loaded);
});

test('a claude.md that this disk tells from CLAUDE.md is left out, with a warning', async () => {
  const { paths, codes } = await load('claude-code', { 'claude.md': 'Rule.\n' });
  expect([paths, codes]).toEqual(process.platform === 'darwin' ? [['CLAUDE.md'], []] : [[], ['instructions-not-read']]);
});

test("a skill's evals and what harness.exclude names are left out, each with the reason", async () => {
  const files = {
    'CLAUDE.md': '',
    '.claude/skills/audit/SKILL.md': SKILL,
    '.claude/skills/audit/evals/evals.json': {},
  };
  const { paths, leftOut } = await load('claude-code', files, { exclude: ['CLAUDE.md'] });
  expect(paths).toEqual(['.claude/skills/audit/SKILL.md']);
  expect(leftOut).toEqual([
    'CLAUDE.md: harness.exclude names it',
    ".claude/skills/audit/evals/: a skill's evals contain the expected answers",
  ]);
});

test('a listed CLAUDE.local.md reaches Claude Code', async () => {
  await using model = await startModel();
  const files = { 'CLAUDE.local.md': 'Mind the personal rule.\n' };
  await createHostProject(CLAUDE_CODE, model, { scenarios: [scenario()], files, harness: ['CLAUDE.local.md'] }).run([
    'eval',
  ]);
  expect(model.requests[0].text).toContain('Mind the personal rule.');
});

test("a run is resumed after another host's agent was added", async () => {
  await using model = await startModel(play(write('review.md', 'invoiceTotal ignores quantity.')));
  const project = createHostProject(CLAUDE_CODE, model);
  await project.run(['eval', '--trials', '2', '--max-sessions', '1']);
  project.write(OPENCODE_1.agent('other', 'You help.'));
  expect(verdictsOf((await project.json(['eval', '--resume', 'latest'])).json)).toEqual(['pass', 'pass']);
});

test("imported instructions replace a fixture's, and an imported file of the project does not, also in a regrade", async () => {
  const holds = (path, pattern) => ({ type: 'file-contains', path, pattern });
  const checks = [holds('package.json', 'then'), holds('style.md', 'today'), holds('new.json', 'today')];
  await using model = await startModel();
  const project = createHostProject(CLAUDE_CODE, model, {
    scenarios: [scenario({ checks })],
    files: {
      'CLAUDE.md': 'See @style.md, @new.json and @package.json.\n',
      ...Object.fromEntries(checks.map(({ path }) => [path, '{ "name": "today" }'])),
      'eval/fixture/package.json': { name: 'then' },
      'eval/fixture/style.md': 'then',
    },
  });
  const { json, stderr } = await project.json(['eval']);
  expect(verdictsOf(json), stderr).toEqual(['pass']);
  expect(stderr).not.toContain('package.json replaces');
  expect(await project.run(['regrade', 'latest'])).toMatchObject({ exitCode: 0 });
});
