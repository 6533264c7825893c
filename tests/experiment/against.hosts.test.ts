import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLAUDE_CODE, createHostProject } from '../support/hosts.ts';
import { play, shell, startModel } from '../support/model.ts';
import { createShellProject, scenario, WRITE_REVIEW } from '../support/project.ts';
import { readStored, verdictsOf } from '../support/runs.ts';

const OBEY = `echo "$TRIALBOOK_TRIAL $(cat AGENTS.md 2>/dev/null)" >> "$(dirname "$0")/../log"
  grep -q quantity AGENTS.md && ${WRITE_REVIEW}; echo "agent $TRIALBOOK_AGENT"`;

async function commitAll(project) {
  await project.git('init', '-q', '-b', 'main');
  await project.git('add', '.');
  await project.git('commit', '-qm', 'Start');
}

async function createEdited(before, after, options = {}) {
  const files = { 'AGENTS.md': before, '.gitignore': 'content/\n' };
  const project = createShellProject({ agent: OBEY, files, ...options });
  await commitAll(project);
  project.write({ 'AGENTS.md': after });
  return project;
}

const readBase = async (project) => (await project.json(['show', 'previous'])).json;

test("--against runs a ref's harness in turns with today's, and leaves the working tree alone", async () => {
  const project = await createEdited('Be brief.', 'Mind the quantity.');
  const status = async () => (await project.git('status', '--porcelain', '--branch', '--show-stash')).stdout;
  const before = await status();
  const { json: report, exitCode } = await project.json(['eval', '--against', 'main', '--trials', '6', '-j', '1']);
  expect(exitCode).toBe(0);
  expect(report.comparison).toMatchObject({ comparable: true, verdict: 'improved' });
  expect(project.read('../log').split('\n').slice(0, 4)).toEqual([
    '0 Be brief.',
    '0 Mind the quantity.',
    '1 Mind the quantity.',
    '1 Be brief.',
  ]);
  expect(await status()).toBe(before);

  const base = await readBase(project);
  const arms = [{ runId: base.runId, harness: 'main' }, { runId: report.runId }];
  expect([base.experiment, report.experiment]).toMatchObject([0, 1].map((arm) => ({ arm, arms })));
  expect(verdictsOf(base)).toEqual(Array(6).fill('fail'));
});

test('--against none runs the default agent with no harness, and says so', async () => {
  const checks = [...scenario().checks, { type: 'file-unchanged', path: 'AGENTS.md' }];
  const project = createShellProject({ agent: OBEY, scenarios: [scenario({ checks, task: { agent: 'reviewer' } })] });
  const { json: report } = await project.json(['eval', '--against', 'none']);
  const base = await readBase(project);
  expect([base.harness.files, base.scenarios.review.defaultAgent, verdictsOf(base)]).toEqual([[], true, ['fail']]);
  const answers = [base, report].map((run) => readStored(project, run, run.scenarios.review.trials[0].answer));
  expect(answers).toEqual(['agent \n', 'agent reviewer\n']);
});

test('a regression fails its gate, and a pair is resumed whole from the commit that it began with', async () => {
  const agent = `[ $TRIALBOOK_TRIAL = 0 ] && [ ! -e "$0.go" ] && exit 1\n${OBEY}`;
  const project = await createEdited('Mind the quantity.', 'Be brief.', { agent });
  await project.run(['eval', '--against', 'HEAD', '--trials', '6']);
  await project.git('commit', '-qam', 'Move HEAD');
  project.write({ 'agent.sh.go': '' });
  const { json: report, exitCode } = await project.json(['eval', '--resume', 'previous', '--fail-on-regression']);
  expect([exitCode, report.comparison.verdict]).toEqual([1, 'regressed']);
  expect(report.comparison.scenarios.review).toMatchObject({
    base: { passed: 6, graded: 6 },
    candidate: { passed: 0, graded: 6 },
  });
});

test.each([
  [['--against', 'main', '--trials', '10'], 'would cut the comparison short\n  next: Add --max-sessions 20'],
  [['--against', 'mian'], `"mian" is not a commit in the project's git repository`],
  [['--against=--output=x'], 'is not a commit'],
])('%j is refused before any trial', async (args, words) => {
  const project = await createEdited('a', 'b');
  const { exitCode, stderr } = await project.run(['eval', ...args]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(words)]);
  expect(existsSync(join(project.root, '../log'))).toBe(false);
});

test("the guide's last section on a real host: baseline, edit the instructions, rebuild, compare", async () => {
  const rule = 'Report defects and never fix them';
  await using model = await startModel((request) =>
    play(shell(request.system.includes(rule) ? WRITE_REVIEW : `${WRITE_REVIEW}; echo "// fixed" >> invoice.js`))(
      request,
    ),
  );
  const configure = (mission) => ({
    'atlante.jsonc': {
      $schema: 'https://atlante.sh/schema/v0.2/schema.json',
      hosts: ['claude-code'],
      agents: {
        auditor: { $template: '@atlante/pack/agent', description: 'Reviews.', identity: 'You review.', mission },
      },
    },
  });
  const project = createHostProject(CLAUDE_CODE, model, {
    scenarios: [scenario({ task: { agent: 'auditor' } })],
    files: { ...configure('Find defects'), '.gitignore': '.claude/\n.atlante/\n' },
  });
  await commitAll(project);
  const measure = async () => {
    expect((await project.run(['validate'])).exitCode).toBe(0);
    expect((await project.run(['build'])).exitCode).toBe(0);
    return (await project.run(['eval', '--trials', '5'])).exitCode;
  };

  expect(await measure()).toBe(1);
  project.write(configure(rule));
  expect(await measure()).toBe(0);
  const { json: comparison } = await project.json(['compare', 'previous', 'latest']);
  expect(comparison).toMatchObject({ comparable: true, verdict: 'improved', scenarios: { review: { difference: 1 } } });
  expect((await project.run(['compare', 'previous', 'latest'])).stdout).toContain(`+${rule}`);

  // The same in one command, from sources alone, since the built files were never committed.
  const { json: paired } = await project.json(['eval', '--against', 'HEAD']);
  expect(paired.comparison.scenarios.review).toMatchObject({
    base: { passed: 0, graded: 1 },
    candidate: { passed: 1 },
  });
  expect((await readBase(project)).scenarios.review.defaultAgent).toBeUndefined();
});
