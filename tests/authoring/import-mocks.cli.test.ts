import { expect, test } from 'vitest';
import { createProject } from '../support/project.ts';

const TOOL = 'mcp__plugin_kit_db__find';
const step = (input) => [{ tool: TOOL, input }, { answer: 'There are 7.' }];

test("a case's fixed mocks answer, their expectations are checked, and a mock that needs a model is named", async () => {
  const project = createProject({
    'trialbook.jsonc': { eval: { host: 'claude-code', scenarios: 'eval/scenarios/*.eval.json' } },
    '.claude-plugin/plugin.json': { name: 'kit' },
    'skills/sum/SKILL.md': '---\nname: sum\ndescription: Adds up.\n---\nAdd.\n',
    'evals/mocks/db/find.md': '---\nexpect:\n  table: /^ord/\n  page.size: number\n---\n7 in {{input.table}}\n',
    'evals/counts/prompt.md': 'Count the orders.\n',
    'evals/counts/graders/asks.md': '---\ntype: regex\ntarget: mock_calls\npattern: orders\n---\n',
    'evals/chats/prompt.md': 'Ask the desk.\n',
    'evals/chats/mocks/desk/ask.md': '---\ntype: agent\n---\nYou are the desk.\n',
    'evals/chats/graders/says.md': '---\ntype: regex\npattern: desk\n---\n',
  });
  const { all } = await project.run(['import', 'evals'], { all: true });
  expect(all).toContain('needs a model to play desk/ask.md');
  const { task } = JSON.parse(project.read('eval/scenarios/counts.eval.json'));
  expect(task.mcp.plugin_kit_db.find.replies[0].text).toBe('7 in {{input.table}}');

  project.write({
    'eval/scenarios/counts.samples/pass-right.steps.json': step({ page: { size: 5 }, table: 'orders' }),
    'eval/scenarios/counts.samples/fail-wrong-type.steps.json': step({ page: { size: 'five' }, table: 'orders' }),
    'eval/scenarios/counts.samples/fail-other-table.steps.json': step({ page: { size: 5 }, table: 'ordinals' }),
  });
  const { json } = await project.json(['verify', '--scenario', 'counts']);
  expect(json.scenarios.counts.probes.slice(0, 3).map(({ verdict }) => verdict)).toEqual(['fail', 'fail', 'pass']);
});
