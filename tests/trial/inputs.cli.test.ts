import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createShellProject, scenario } from '../support/project.ts';
import { readStored } from '../support/runs.ts';

async function pinCommit(project) {
  await project.git('init', '-q');
  await project.git('add', '.');
  await project.git('commit', '-q', '--allow-empty', '-m', 'One');
  await project.git('commit', '-q', '--allow-empty', '-m', 'Two');
  const commit = (await project.git('rev-parse', 'HEAD')).stdout;
  project.write({
    'eval/review.eval.json': scenario({
      task: { fixture: { commit } },
      checks: [{ type: 'diff-allowlist', allow: [] }],
    }),
  });
}

test("a commit is a fixture without its history, scenarios and runs, and with today's harness", async () => {
  const project = createShellProject({
    agent: 'git ls-files; git log --format=%s; cat AGENTS.md src/link',
    files: {
      '.gitattributes': 'src export-ignore\n',
      'src/app.js': 'as committed\n',
      'content/runs/old/report.json': '{}',
      'eval/review.samples/pass-good/review.md': 'the answer',
      'eval/review.hidden/grade.sh': '',
    },
  });
  symlinkSync('app.js', join(project.root, 'src/link'));
  await pinCommit(project);
  project.write({ 'AGENTS.md': 'Today.\n', 'src/app.js': 'edited since\n' });
  const { json: report, exitCode } = await project.json(['eval']);
  expect(exitCode).toBe(0);
  expect(readStored(project, report, report.scenarios.review.trials[0].answer).split('\n')).toEqual([
    ...[
      '.gitattributes',
      'AGENTS.md',
      'agent.sh',
      'eval/fixture/invoice.js',
      'src/app.js',
      'src/link',
      'trialbook.jsonc',
    ],
    ...['Initial commit', 'Today.', 'as committed', ''],
  ]);
  expect((await project.json(['regrade', report.runId])).json.scenarios.review.passed).toBe(1);
});

test('a commit with a link that leaves the project is refused at the line of its fixture', async () => {
  const project = createShellProject();
  symlinkSync('../home', join(project.root, 'away'));
  await pinCommit(project);
  const { exitCode, stderr } = await project.run(['eval']);
  expect(exitCode).toBe(2);
  expect(stderr).toMatch(/away.*\n {2}at: eval\/review\.eval\.json:\d+:\d+/);
});

test('runs that --out stored inside a fixture neither reach the agent nor change the fixture', async () => {
  const project = createShellProject({ scenarios: [scenario({ task: { fixture: 'eval' } })] });
  const evaluate = async () => (await project.json(['eval', '--out', 'eval/results'])).json.scenarios.review;
  const [first, second] = [await evaluate(), await evaluate()];
  expect(second.fixture.files).toEqual(['fixture/invoice.js']);
  expect(second.fingerprints).toEqual(first.fingerprints);
});
