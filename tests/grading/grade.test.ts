import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkSchema } from '../../runner/checks/registry.ts';
import { grade } from '../../runner/grading/grade.ts';
import { listTrials } from '../../runner/schema/report.ts';
import { Bundle } from '../../runner/store/bundle.ts';
import { readTranscript } from '../../runner/store/evidence.ts';
import { createRedactor } from '../../runner/store/redact.ts';
import { readRun } from '../../runner/store/runs.ts';
import { REPOSITORY } from '../support/project.ts';

test('a stored transcript is graded with no sandbox, and a check that needs files says so', async () => {
  const { folder, report } = readRun(join(REPOSITORY, 'content/runs/2026-12-25T12-47-04-0f32'));
  const work = {
    prompts: [],
    answer: { text: '', cut: false },
    transcript: readTranscript(folder, listTrials(report)[0]),
  };
  const checks = [
    { type: 'tool-used', tool: 'write' },
    { type: 'tool-used', tool: 'shell', matches: '^npm publish', after: { tool: 'change' } },
    { type: 'file-exists', path: 'review.md' },
    { type: 'command', run: ['true'] },
    { type: 'answer-contains', pattern: 'x', when: { type: 'diff-size', maxFiles: 1 } },
  ].map((check) => checkSchema.parse(check));

  const graded = await grade(checks, work, { bundle: new Bundle('test', createRedactor([])) });
  expect(graded.checks.map(({ verdict, evidence }) => evidence.lacks ?? verdict)).toEqual([
    'pass',
    'fail',
    'files',
    'files',
    'changes',
  ]);
});
