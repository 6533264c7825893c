import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { SCRIPTED_NOTICE } from '../../../runner/wording/verdicts.ts';
import { CLAUDE_CODE, createHostProject } from '../../support/hosts.ts';
import { CLI } from '../../support/project.ts';
import { createReviewProject, listStored, parseJunit } from './projects.ts';

test('a run ends with its table, each reason once, advice and the path of the report', async () => {
  const marks = ['b-0.miss', 'b-2.miss', 'b-1.outage'];
  const project = createReviewProject({ names: ['a', 'b'], trials: 3, marks });
  const { exitCode, stdout } = await project.run(['eval']);
  const [id] = listStored(project);
  expect(stdout).toMatch(/^a +3\/3 +100% \(44% to 100%\) /m);
  expect(stdout).toMatch(/^b +0\/2 +0% \(0% to 66%\) +67% +1 outage /m);
  expect(stdout).toContain('b\n  fail in trials 0 and 2: review.md never mentions "quantity"\n  outage in trial 1: ');
  expect(stdout.match(/next: Read the file to see whether the agent missed the point/g)).toHaveLength(1);
  expect(stdout).toContain(`trialbook eval --resume ${id}`);
  expect(stdout.split('\n').at(-1)).toBe(`report  content/runs/${id}/report.json`);
  expect(exitCode).toBe(1);
});

test('kept sandboxes are named in the output and never in the stored report', async () => {
  const project = createReviewProject();
  const { json, exitCode } = await project.json(['eval', '--keep']);
  expect(existsSync(join(json.scenarios.review.trials[0].sandbox, 'review.md'))).toBe(true);
  expect(project.read(`content/runs/${json.runId}/report.json`)).not.toContain('"sandbox"');
  expect(exitCode).toBe(0);
  const [, path] = /^sandbox of review trial 0 +(.+)$/m.exec((await project.run(['eval', '--keep'])).stdout);
  expect(existsSync(join(path, 'review.md'))).toBe(true);
});

test('the summary replaces a file, and is added to the job summary', async () => {
  const project = createReviewProject({ files: { 'own.md': 'Earlier.\n', 'job.md': 'Earlier.\n' } });
  const env = { GITHUB_STEP_SUMMARY: join(project.root, 'job.md') };
  for (const file of ['own.md', 'job.md']) await project.run(['eval', '--summary', file], { env });
  expect(project.read('own.md')).toMatch(/^## Trialbook: 1 of 1 graded trial passed\n/);
  expect(project.read('job.md')).toMatch(/^Earlier\.\n\n## Trialbook/);
});

test.each([
  [['--junit', 'eval'], '--junit cannot write eval: it is a folder'],
  [['--summary', 'AGENTS.md/summary.md'], 'AGENTS.md is not a folder'],
  [['--junit', 'out', '--summary', './out'], '--junit and --summary both name out'],
  [['--out', 'AGENTS.md'], '--out cannot write AGENTS.md'],
  [['--label', 'latest'], '"latest" is reserved'],
  [['--dry-run', '--junit', 'eval'], '--junit cannot write eval: it is a folder'],
  [['--dry-run', '--fail-on-regression'], '--fail-on-regression has no earlier run'],
])('%j is refused before any trial', async (flags, message) => {
  const project = createReviewProject();
  const { exitCode, stderr } = await project.run(['eval', ...flags]);
  expect(stderr).toContain(message);
  expect([exitCode, listStored(project)]).toEqual([2, []]);
});

test('every output of a scripted run says that it is one', async () => {
  const files = { 'eval/review.samples/pass-found/review.md': 'invoiceTotal ignores quantity.\n' };
  const project = createHostProject(CLAUDE_CODE, undefined, { files });
  const run = await project.run(['eval', '--model', 'scripted', '--junit', 'junit.xml', '--summary', 'summary.md']);
  expect(run.stdout).toContain(SCRIPTED_NOTICE);
  expect(parseJunit(project.read('junit.xml')).testsuite[0]['system-out']).toBe(SCRIPTED_NOTICE);
  expect(project.read('summary.md')).toContain(SCRIPTED_NOTICE);
  for (const command of [['runs'], ['show', 'latest'], ['compare', 'latest', 'latest']]) {
    expect((await project.run(command)).stdout).toContain(SCRIPTED_NOTICE);
    expect((await project.json(command)).stderr).toContain(SCRIPTED_NOTICE);
  }
});

test.runIf(process.platform === 'linux')(
  'a report that stdout has no room for is stored, and is no success',
  async () => {
    const project = createReviewProject();
    const script = '"$0" "$1" eval --json > /dev/full';
    const { exitCode, stderr } = await project.exec('sh', ['-c', script, process.execPath, CLI]);
    expect([exitCode, stderr]).toEqual([3, expect.stringContaining('The output could not be written')]);
    expect(listStored(project)).toHaveLength(1);
  },
);
