import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createAttached, createReader, NAME } from '../packs/support.ts';
import { createShellProject, scenario } from '../support/project.ts';
import { FIXTURE, SECRETS } from './table.ts';

const [TOKEN, OTHER, PASSWORD] = ['GitHub', 'npm', 'database.yml'].map((title) => SECRETS.get(title));
const call = (command) => JSON.stringify({ type: 'tool', tool: 'shell', name: 'sh', target: command, status: 'ok' });
const USE = `echo '${call(`curl -H ${TOKEN} a`)}' > "$TRIALBOOK_TRANSCRIPT"`;
const WRITE = `echo "key ${TOKEN}" > out.txt; echo plain > plain.txt`;

const uses = (matches, negate = true) => ({ type: 'tool-used', tool: 'shell', matches, negate });
const has = (path, pattern, negate = false) => ({ type: 'file-contains', path, pattern, negate });
const runs = (script) => ({ type: 'command', run: ['sh', '-c', script] });

const IN_TRANSCRIPT = 'a check reads a part of its transcript that was redacted';
const IN_FILE = 'a check reads out.txt, which was redacted';

/** The agent, its check and verdict; then the check that replaces it, and what a regrade makes of that. */
const CASES = {
  call: [USE, uses('ghp_'), 'fail', uses('gh[po]_'), IN_TRANSCRIPT],
  'call-by-name': [USE, uses('ghp_', false), 'pass', { type: 'tool-used', tool: 'shell' }, 'pass'],
  script: [
    USE,
    runs('! grep ghp_ "$TRIALBOOK_TRANSCRIPT"'),
    'fail',
    runs('! grep ghp "$TRIALBOOK_TRANSCRIPT"'),
    IN_TRANSCRIPT,
  ],
  file: [WRITE, has('out.txt', 'ghp_', true), 'fail', has('out.txt', 'ghp', true), IN_FILE],
  marker: [WRITE, has('out.txt', 'ghp_'), 'pass', has('out.txt', 'redacted'), IN_FILE],
  'still-there': [WRITE, has('out.txt', 'redacted'), 'fail', has('out.txt', 'key'), 'pass'],
  'other-file': [WRITE, has('plain.txt', 'odd'), 'fail', has('plain.txt', 'odd', true), 'pass'],
  program: [WRITE, runs('! grep ghp_ out.txt'), 'fail', runs('! grep -q ghp_ out.txt'), IN_FILE],
  'secret-in-check': [WRITE, has('out.txt', TOKEN), 'pass', has('out.txt', OTHER), IN_FILE],
  'secret-replaced': [
    `sed -i.old s/${PASSWORD}/${OTHER}/ database.yml; rm database.yml.old`,
    { type: 'file-unchanged', path: 'database.yml' },
    'fail',
    { type: 'diff-allowlist', allow: ['out.txt'] },
    'a check reads database.yml, which was redacted',
  ],
  // The secret is only beside the change, so the file is rebuilt exactly.
  'secret-beside': [
    'echo "  pool: 5" >> database.yml',
    has('database.yml', 'odd'),
    'fail',
    runs(`grep ${PASSWORD} database.yml`),
    'pass',
  ],
};

const pick = (column) => Object.fromEntries(Object.entries(CASES).map(([name, row]) => [name, row[column]]));
const writeScenarios = (column) =>
  Object.fromEntries(
    Object.entries(pick(column)).map(([name, check]) => [
      `eval/${name}.eval.json`,
      scenario({ name, checks: [check] }),
    ]),
  );

test('an unchanged check keeps its result, and a changed one is never graded on what was removed', async () => {
  const project = createShellProject({
    agent: `case "$TRIALBOOK_SCENARIO" in\n${Object.entries(pick(0))
      .map(([name, agent]) => `${name}) ${agent};;`)
      .join('\n')}\nesac`,
    scenarios: [],
    files: {
      ...writeScenarios(1),
      'eval/fixture/database.yml': FIXTURE['config/database.yml'],
      'AGENTS.md': `Use ${OTHER}.\n`,
    },
    settings: { budget: { maxSessions: 100 } },
  });
  const grade = async (...args) => {
    const { json } = await project.json(args);
    return Object.fromEntries(
      Object.entries(json.scenarios).map(([name, { trials }]) => [name, trials[0].error ?? trials[0].verdict]),
    );
  };
  expect(await grade('eval')).toEqual(pick(2));
  expect(await grade('regrade', 'latest', '--label', 'again')).toEqual(pick(2));
  const { runId } = (await project.json(['show', 'latest'])).json;

  // From the regraded run, which must still know what is missing.
  project.write(writeScenarios(3));
  expect(await grade('regrade', runId)).toEqual(pick(4));

  // The harness was stored redacted, and is now gone from the working tree too.
  project.write({ ...writeScenarios(1), 'AGENTS.md': 'Edited.\n' });
  expect(await grade('regrade', runId)).toEqual(pick(2));
});

test('a resumed run keeps what its checks found before the judge was down', async () => {
  const checks = [uses('ghp_', false), has('out.txt', 'ghp_'), { type: 'judge', criterion: 'It wrote a key.' }];
  const project = createShellProject({
    agent: `${USE}; ${WRITE}; echo session >> "$(dirname "$0")/sessions"`,
    scenarios: [scenario({ checks })],
    files: {
      down: '',
      'judge.sh': `test -e "$(dirname "$0")/down" || echo '{"verdicts":[{"reason":"Yes.","quotes":[],"verdict":"pass"}]}'`,
    },
    settings: { judge: { host: 'rule', votes: 1 } },
  });
  const config = JSON.parse(project.read('trialbook.jsonc'));
  config.hosts.rule = { command: ['sh', '{root}/judge.sh'] };
  project.write({ 'trialbook.jsonc': config });
  const grade = async (...args) =>
    (await project.json(['eval', ...args])).json.scenarios.review.trials[0].checks.map(({ verdict }) => verdict);

  expect(await grade()).toEqual(['pass', 'pass', 'error']);
  rmSync(join(project.root, 'down'));
  expect(await grade('--resume', 'latest')).toEqual(['pass', 'pass', 'pass']);
  expect(project.read('sessions')).toBe('session\n');
});

test('an audit holds nothing against an honest report whose evidence was redacted', async () => {
  const author = await createAttached({
    'agent.sh': `${USE}; case "$TRIALBOOK_SCENARIO" in review) ${WRITE};; *) echo "  pool: 5" >> database.yml;; esac`,
    'eval/fixture/database.yml': FIXTURE['config/database.yml'],
    'eval/review.eval.json': scenario({ checks: [has('out.txt', 'ghp_', true)] }),
    'eval/strict.eval.json': scenario({ name: 'strict', checks: [has('database.yml', PASSWORD), uses('ghp_', false)] }),
  });
  const reader = createReader([author.root]);
  await reader.run(['packs', 'sync'], { reject: true });
  const { all } = await reader.run(['packs', 'audit', NAME], { all: true });
  expect(all).toMatch(/consistent +holds/);
  expect(all).toContain('2 of 4 trials were replayed');
  expect(all).not.toContain('replays as');
});
