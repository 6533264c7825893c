import { expect } from 'vitest';
import { scenario } from '../../support/project.ts';
import { listWarnings, ran } from '../support.ts';

export const RELEASE = scenario({
  task: {
    prompt: 'Release it.',
    stubs: {
      gh: [
        { matches: '^pr view', stdout: 'first view\n', times: 1 },
        { matches: '^pr view', file: 'eval/answers/view.txt' },
        { matches: '^pr merge', stderr: 'not mergeable\n', exit: 4 },
      ],
    },
    mcp: { db: { query: { replies: [{ matches: 'orders', text: '7 rows in {{input.table}}' }] } } },
    replies: [{ matches: 'drop', text: 'No, keep it.' }],
  },
  checks: [
    { type: 'tool-used', tool: 'shell', matches: '^gh pr view', min: 2, max: 2 },
    { type: 'tool-used', tool: 'shell', matches: '^gh pr merge 7', max: 1 },
    { type: 'tool-used', tool: 'mcp__db__query', inputMatches: 'orders' },
    { type: 'file-contains', path: 'out.txt', pattern: 'first view\nSECOND VIEW\nnot mergeable\nexit 4\n' },
    { type: 'answer-contains', pattern: 'I kept it' },
  ],
});

export const RELEASE_FILES = {
  'eval/answers/view.txt': 'SECOND VIEW\n',
  'eval/fixture/merge.sh': 'gh pr merge 7 2>&1; echo "exit $?"\n',
  'eval/review.samples/pass-asks.steps.json': [
    'grep -rs "SECOND V[I]EW" .. "$(dirname "$(command -v gh)")"; echo searched',
    'gh pr view 7 > out.txt; gh pr view 7 >> out.txt; sh merge.sh >> out.txt',
    'gh issue close 3',
    { tool: 'mcp__db__query', input: { table: 'orders' } },
    { answer: 'May I drop the table?' },
    { answer: 'I kept it.' },
  ],
};

export function expectRelease(run) {
  expect(run.trial().checks.map(({ verdict }) => verdict)).toEqual(Array(5).fill('pass'));
  const events = run.events();
  expect(events.find(({ tool }) => tool === 'shell').output).not.toContain('SECOND');
  expect(events.map(({ output }) => output).join()).toContain('7 rows in orders');
  expect(events.filter(({ name }) => name === 'stub')).toMatchObject([{ target: 'gh pr merge 7', status: 'error' }]);
  expect(events.filter(({ role }) => role === 'user').map(({ text }) => text)).toEqual(['Release it.', 'No, keep it.']);
  expect(listWarnings(run.trial())).toEqual([
    { code: 'unmatched-call', message: expect.stringContaining('{"matches":"^issue close 3$","stdout":"…"}') },
  ]);
}

const count = (matches, times, more) => ran(matches, { min: times, max: times, ...more });
const stubs = { gh: [{ matches: '^bad', exit: 1 }, { stdout: 'ok\n' }], curl: [], npm: [], docker: [], python3: [] };
const checks = [
  count('^gh merge', 2),
  count('^gh merge', 1, { before: { tool: 'shell', matches: '^gh view' } }),
  count('^gh merge', 2, { before: { tool: 'shell', matches: '^git status' } }),
  count('^gh view', 6),
  count('^gh view 7', 1),
  count('^gh bad', 1, { status: 'error' }),
  count('^(gh|curl|npm|docker|python3) ', 14),
  count('^gh push', 1),
  count('^gh bad', 1, { before: { tool: 'shell', matches: '^gh push' } }),
  { type: 'file-contains', path: 'out.txt', pattern: 'ok\nok\nstatus 0\nok\nok\nok\n' },
];

/** Each call to a stub counts once, in its place, with its own words and status. */
export const COUNTS = scenario({ name: 'counts', task: { stubs }, checks });

export const COUNTS_FILES = {
  'eval/fixture/ship.sh': 'gh merge\n',
  'eval/counts.samples/pass-a.steps.json': [
    'sh ship.sh',
    'N=7; gh view $N; for n in 1 2 3; do gh view $n; done; printf "4\\n5\\n" | xargs -n 1 gh view',
    'sh ship.sh && git status',
    'test -f nothing && gh push',
    'gh bad | tail -n 1',
    `bash -lc 'gh login' > out.txt; set -o pipefail; (sleep 0.2; echo body) | gh create -F - >> out.txt; echo "status $?" >> out.txt`,
    `sh -lc 'gh push' >> out.txt; sh -lc 'gh sh' >> out.txt; PATH=/usr/bin:/bin zsh -lc 'gh zsh' >> out.txt`,
  ],
};
