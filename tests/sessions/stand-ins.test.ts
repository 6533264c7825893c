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
