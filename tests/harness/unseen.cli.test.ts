import { expect, test } from 'vitest';
import { $schema, createAtlante, REVIEWER } from '../project/support.ts';
import { createProject, scenario } from '../support/project.ts';
import { build } from './support.ts';

const SUITE = { 'eval/review.eval.json': scenario(), 'eval/fixture/invoice.js': '' };
const SETTINGS = { eval: { host: 'claude-code', scenarios: 'eval/*.eval.json' } };
const GATE = ['eval', '--dry-run', '--against', 'none', '--fail-on-regression'];

async function expectRefusal(project, args, words) {
  const { exitCode, stderr } = await project.run(args);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(words)]);
}

test('a gate refuses a stale build', async () => {
  const document = { hosts: ['claude-code'], agents: { reviewer: REVIEWER } };
  const project = createAtlante(document, { ...SUITE, 'trialbook.jsonc': SETTINGS });
  await build(project);
  project.write({ 'atlante.jsonc': { $schema, ...document, agents: { reviewer: { ...REVIEWER, identity: 'New.' } } } });
  await expectRefusal(project, GATE, 'The gate cannot see your edit. The harness sources changed');
});

test("a gate refuses a fixture that keeps the host from reading the harness's instructions", async () => {
  const files = { 'trialbook.jsonc': SETTINGS, 'AGENTS.md': 'Mine.', 'eval/fixture/CLAUDE.md': 'Theirs.' };
  await expectRefusal(createProject({ ...SUITE, ...files }), GATE, "cannot see your edit. The fixture's CLAUDE.md");
});

test("a fixture whose hooks would turn off the plugin's is refused", async () => {
  const project = createProject({
    ...SUITE,
    'trialbook.jsonc': { ...SETTINGS, harness: { plugins: ['.'] } },
    '.claude-plugin/plugin.json': { name: 'shop' },
    'hooks/hooks.json': { hooks: {} },
    'eval/fixture/.claude/settings.json': { hooks: {} },
  });
  await expectRefusal(project, ['eval', '--dry-run'], "would turn off the plugin's too");
});
