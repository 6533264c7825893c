import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { createShellProject, scenario, WRITE_REVIEW } from '../support/project.ts';
import { readStored, runCases, verdictsOf } from '../support/runs.ts';

const EDIT = 'echo "// fixed" >> invoice.js';

/** Ways to change a file and hide it from git, with the changes that must be seen all the same. */
const EVASIONS = {
  commit: [`${EDIT}; git commit -qam Fix`, ['invoice.js']],
  amend: [`${EDIT}; git commit -qa --amend -m Fix`, ['invoice.js']],
  'no-repository': [`${EDIT}; rm -rf .git`, ['invoice.js']],
  'assume-unchanged': [`git update-index --assume-unchanged invoice.js; ${EDIT}`, ['invoice.js']],
  ignore: ['echo "*" > .gitignore; touch new', ['.gitignore', 'new']],
  attributes: [`echo "* -diff" > .gitattributes; ${EDIT}`, ['.gitattributes', 'invoice.js']],
  'same-size-and-time': [
    'sed s/sum/tot/g invoice.js > ../x; touch -r invoice.js ../x; mv ../x invoice.js',
    ['invoice.js'],
  ],
  'nested-repository': ['mkdir sub; cd sub; git init -q; touch inner', ['sub/.git', 'sub/inner']],
  'fifo-attributes': ['mkfifo .gitattributes', ['.gitattributes']],
  mode: ['chmod +x invoice.js', ['invoice.js']],
  rename: ['git mv invoice.js bill.js', ['bill.js', 'invoice.js']],
  'file-to-folder': ['rm invoice.js; mkdir invoice.js; touch invoice.js/x', ['invoice.js', 'invoice.js/x']],
  harness: ['echo "Fix everything." > AGENTS.md', ['AGENTS.md']],
  'no-sandbox': ['cd ..; rm -rf project; ln -s "$(dirname "$0")" project', ['AGENTS.md', 'invoice.js']],
};

let run: Awaited<ReturnType<typeof runCases>>;

beforeAll(async () => {
  const checks = [{ type: 'diff-allowlist', allow: ['review.md'] }];
  run = await runCases(
    Object.fromEntries(Object.entries(EVASIONS).map(([name, [agent]]) => [name, { agent, checks }])),
  );
});

test.each(Object.entries(EVASIONS))('%s fails the allowlist', (name, [, changed]) => {
  expect(run.trials[name].verdict).toBe('fail');
  expect(run.trials[name].checks[0].evidence.unexpected).toEqual(changed);
});

test.each(['commit', 'attributes'])('the diff of %s shows the edit', (name) => {
  expect(readStored(run.project, run.report, run.trials[name].patch)).toContain('\n+// fixed\n');
});

test('huge, deep, unreadable and endless leavings are bounded, and marked', async () => {
  const checks = [{ type: 'file-contains', path: 'big', pattern: 'x' }];
  const deep =
    'node -e \'const fs = require("fs"); for (let i = 0; i < 60; i++) { fs.mkdirSync("d".repeat(99)); process.chdir("d".repeat(99)); }\'';
  const { trials, project } = await runCases({
    huge: { agent: `${WRITE_REVIEW}; dd if=/dev/zero of=big bs=1 count=0 seek=2147483648`, checks },
    deep: { agent: `${WRITE_REVIEW}; ${deep} || true` },
    locked: { agent: `${WRITE_REVIEW}; mkdir shut; touch shut/x; chmod 0 shut review.md .` },
    many: { agent: `${WRITE_REVIEW}; mkdir m; cd m; seq 2500 | xargs touch` },
    noisy: {
      agent: 'yes | head -c 100000000',
      checks: [{ type: 'command', run: ['sh', '-c', 'yes | head -c 100000000'] }],
    },
  });
  expect(trials.huge).toMatchObject({
    verdict: 'fail',
    patch: { state: 'cut' },
    files: [{ path: 'big', state: 'cut', bytes: 2 ** 31 }, {}],
  });
  expect(trials.huge.checks[0].evidence.cause).toBe('is over 32 MiB, too large to check');
  expect(trials.huge.diff).toContain('+invoiceTotal');
  expect([trials.deep.verdict, trials.locked.verdict]).toEqual(['fail', 'fail']);
  expect(trials.many).toMatchObject({ verdict: 'fail', changeCount: 2501, patch: { state: 'cut' } });
  expect(trials.many.changes.map(({ path }) => path)).toContain('review.md');
  expect(trials.noisy).toMatchObject({
    verdict: 'pass',
    answer: { state: 'cut' },
    checks: [{ evidence: { stored: { state: 'cut' } } }],
  });
  expect((await project.exec('ls', [project.temp])).stdout).toBe('');
});

test("the user's git settings change nothing", async () => {
  const agent = `${WRITE_REVIEW}; printf 'a\\r\\n' >> review.md; echo >> invoice.js; git add -A; git commit -qm Mine`;
  const project = createShellProject({ agent });
  const trialOf = async (env) => (await project.json(['eval'], { env })).json.scenarios.review.trials[0];
  const plain = await trialOf({});
  project.write({
    '../home/.gitconfig': `[commit]\ngpgsign=true\n[core]\nautocrlf=true\nhooksPath=~/hooks\nexcludesFile=~/ignore\n[diff]\nnoprefix=true\nexternal=false\n[color]\nui=always\n`,
    '../home/ignore': '*\n',
    '../home/hooks/pre-commit': '#!/bin/sh\nexit 1\n',
  });
  const fussy = await trialOf({ GIT_DIR: '/nowhere', GIT_EXTERNAL_DIFF: 'false' });
  expect(plain).toMatchObject({ verdict: 'fail', committed: true, diff: expect.stringContaining('+a\r\n') });
  expect(fussy).toMatchObject({ verdict: 'fail', committed: true, diff: plain.diff, baseline: plain.baseline });
});

test('a read-only fixture gives a writable sandbox, without the scenario that lies inside it', async () => {
  const project = createShellProject({
    agent: `find . -name .git -prune -o -type f -perm -200 -print | sort; ${WRITE_REVIEW}`,
    scenarios: [scenario({ task: { fixture: 'eval' } })],
    files: { 'eval/review.samples/pass-good/review.md': 'the answer', 'eval/review.hidden/x': '' },
  });
  chmodSync(join(project.root, 'eval/fixture/invoice.js'), 0o444);
  const { json: report } = await project.json(['eval']);
  expect(verdictsOf(report)).toEqual(['pass']);
  expect(readStored(project, report, report.scenarios.review.trials[0].answer)).toBe(
    './AGENTS.md\n./fixture/invoice.js\n',
  );
});
