import { expect, test } from 'vitest';
import { recoverStandIns } from '../../runner/authoring/session/stand-ins.ts';

test.each([
  ['kubectl -n prod get pods', 'kubectl', '-n prod get pods'],
  ['timeout 9 gh -R a/b issue view 7 | head', 'gh', '-R a/b issue view 7'],
])('the stub made from %j answers the arguments that the program gets', (command, program, args) => {
  const call = { type: 'tool', tool: 'shell', name: 'Bash', input: { command }, status: 'ok', output: 'found' };
  const [entry] = recoverStandIns([call]).standIns.stubs[program];
  expect(args).toMatch(new RegExp(entry.matches));
  expect(entry.stdout).toBe('found\n');
});

test.each([
  ['Claude Code', 'Exit code 4\nNot found'],
  ['Codex', 'Chunk ID: a1\nProcess exited with code 4\nOutput:\nNot found\n'],
  ['Gemini CLI', 'Output: Not found\nExit Code: 4\nProcess Group PGID: 25391'],
  ['Copilot CLI', 'Not found\n<shellId: 1 completed with exit code 4>'],
  ['OpenCode 2', 'Not found\n\nExited with code 4'],
])("a stub has the program's own words and status, and not those of %s", (_host, output) => {
  const call = { type: 'tool', tool: 'shell', input: { command: 'gh issue view 9' }, status: 'error', output };
  expect(recoverStandIns([call]).standIns.stubs.gh).toMatchObject([{ stderr: 'Not found\n', exit: 4 }]);
});
