import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { findIsolationObstacle } from '../../runner/machine/machine.ts';
import { findExecutable } from '../../runner/process/executable.ts';
import { JUDGE, reply, vote } from '../support/judge.ts';
import { CLI, scenario, WRITE_REVIEW } from '../support/project.ts';
import { atlanteReport, createAttached, createReaderOf, NAME, SCENARIOS } from './support.ts';

let author: Awaited<ReturnType<typeof createAttached>>;
beforeAll(async () => {
  author = await createAttached();
});

/** Audits a copy of the attached pack after `tamper`. The pack's source is gone by then. */
async function audit(tamper = () => {}, from = author) {
  const reader = createReaderOf(from);
  tamper(reader);
  await reader.sync();
  rmSync(join(reader.root, 'pack'), { recursive: true });
  const result = await reader.json(['packs', 'audit', NAME]);
  return { reader, ...result, ...result.json.findings.reproduced };
}

const strictWith = (check) => ({
  'pack/eval/strict.eval.json': { ...SCENARIOS['eval/strict.eval.json'], checks: [check] },
});

test('lists the commands, then replays passes and failures from the snapshot alone', async () => {
  const { exitCode, stderr, json, statement, reader } = await audit();
  expect(stderr).toMatch(
    /^This audit runs these commands of the pack.*:\n +strict +setup +touch ready\n +strict +check +grep -q quantity review\.md\n/,
  );
  expect(stderr).toContain('review, trial 1: fail, as reported');
  expect(statement).toBe('4 of 4 trials were replayed on the shipped fixtures, with the same verdicts.');
  expect({ exitCode, ...json }).toMatchObject({
    exitCode: 0,
    replayed: 4,
    trials: 4,
    isolated: !(await findIsolationObstacle()),
  });
  expect(readdirSync(reader.temp)).toEqual([]);
});

test('flags a doctored patch', async () => {
  const patch = 'pack/eval/report.evidence/trials/review/0-1/changes.patch';
  const found = await audit((reader) => reader.write({ [patch]: reader.read(patch).replace('ignores', 'forgets') }));
  expect(found).toMatchObject({
    exitCode: 1,
    status: 'fails',
    statement: '4 of 4 trials were replayed, and 1 did not come out as reported.',
  });
  expect(found.details).toContain('review, trial 0: its patch does not give the files that were graded.');
});

test('flags a failing patch under a passing record, though the report is consistent', async () => {
  const { json, details } = await audit((reader) =>
    reader.editReport(({ scenarios: { strict } }) => {
      Object.assign(strict.trials[1], { verdict: 'pass', checks: strict.trials[0].checks });
      Object.assign(strict, { passRate: 1, passed: 2 });
    }),
  );
  expect(json.findings).toMatchObject({ consistent: { status: 'holds' }, reproduced: { status: 'fails' } });
  expect(details).toContain(
    'strict, trial 1: it is reported as pass, and replays as fail (`grep -q quantity review.md` exited 1, not 0).',
  );
});

test('flags a shown file that the patch does not make', async () => {
  const { details } = await audit((reader) =>
    reader.write({ 'pack/eval/report.evidence/trials/review/0-1/1-review.md.txt': 'Brilliant.' }),
  );
  expect(details).toContain('review, trial 0: the review.md that it shows is not the one that its patch makes.');
});

test.each([
  [0, 'unknown'],
  [1, 'holds'],
])('with the patch of trial %i withheld, it is %s: only a pass must be replayed', async (i, status) => {
  const found = await audit((reader) =>
    rmSync(join(reader.root, `pack/eval/report.evidence/trials/review/${i}-1/changes.patch`)),
  );
  expect(found).toMatchObject({ status, statement: expect.stringMatching(/^3 of 4 trials were replayed/) });
  expect(found.details).toContain(`review, trial ${i} could not be replayed: its patch is missing.`);
});

test('never holds on no replayed trial, as with a report without diffs', async () => {
  const report = JSON.stringify(atlanteReport(), (key, value) => (key === 'diff' ? undefined : value));
  const found = await audit((reader) => reader.write({ 'pack/eval/report.json': report }));
  expect(found).toMatchObject({ exitCode: 1, status: 'unknown', statement: '0 of 6 trials were replayed.' });
});

test('a program that this machine lacks is no fault of the report', async () => {
  const found = await audit((reader) => reader.write(strictWith({ type: 'command', run: ['no-such-program'] })));
  expect(found).toMatchObject({
    status: 'unknown',
    details: expect.arrayContaining([expect.stringContaining('"no-such-program" was not found')]),
  });
});

test("a report's harness may not replace a file of the fixture", async () => {
  const found = await audit((reader) =>
    reader.editReport(({ harness, scenarios }) =>
      harness.files.push({ ...scenarios.review.trials[0].files[0], path: 'invoice.js' }),
    ),
  );
  expect(found.details).toEqual([
    "4 trials could not be replayed: the report's harness replaces invoice.js of the fixture.",
  ]);
});

test("the pack's commands get none of the user's variables, and are isolated or said not to be", async () => {
  const reader = createReaderOf(author);
  const mark = join(reader.root, 'mark');
  reader.write({
    'pack/eval/strict.eval.json': scenario({
      name: 'strict',
      task: { setup: ['sh', '-c', 'touch ready; echo "[$PRIVATE]" > "$0" || :', mark] },
    }),
  });
  reader.env.PRIVATE = 'yes';
  await reader.sync();
  expect(existsSync(mark)).toBe(false);
  const { json } = await reader.json(['packs', 'audit', NAME]);
  expect(existsSync(mark)).toBe(!json.isolated);

  const bin = join(reader.home, 'bin');
  mkdirSync(bin);
  for (const name of ['git', 'sh', 'touch']) symlinkSync(findExecutable(name), join(bin, name));
  const answer = (input) => {
    const command = `'${process.execPath}' '${CLI}' packs audit ${NAME}`;
    const args = ['-qec', `PATH='${bin}' ${command}`, '/dev/null'];
    return reader.exec('script', args, { input });
  };
  if (process.platform === 'linux') {
    const declined = await answer('\n');
    expect(declined.stdout).toMatch(/touch ready.*install bubblewrap.*without isolation\? \[y\/N].*Nothing was run/s);
    expect([declined.exitCode, existsSync(mark)]).toEqual([1, !json.isolated]);
    expect((await answer('y\n')).stdout).toContain('trial 0');
    rmSync(mark);
  }
  const bare = await reader.json(['packs', 'audit', NAME], { env: { PATH: bin } });
  expect(bare.stderr).toMatch(/NOT ISOLATED.*warning \[not-isolated\].*trial 0/s);
  expect(bare.json.findings.reproduced.details).toContain("The pack's commands ran without isolation.");
  expect(reader.read('mark')).toBe('[]\n');
});

test('its result outlives a sync that changes nothing, and no other', async () => {
  const reader = createReaderOf(author);
  await reader.sync();
  expect((await reader.run(['packs', 'audit', NAME])).stdout).toMatch(/reproduced +holds.*whoever wrote them/s);
  expect((await reader.sync()).stdout).toMatch(/reproduced +holds/);
  reader.write({ 'pack/README.md': 'New.' });
  const { stdout, stderr } = await reader.sync();
  expect(stdout).toMatch(/reproduced +cannot be told +This snapshot has not been audited\./);
  expect(stderr).toContain(`Run trialbook packs audit ${NAME} again.`);
  expect(existsSync(join(reader.stored(), '1.0.0/audit.json'))).toBe(false);
});

test('refuses an unknown pack or version, a damaged snapshot and a pack with no report', async () => {
  const reader = createReaderOf(author);
  await reader.sync();
  const refusal = async (name) => {
    const { exitCode, stderr } = await reader.run(['packs', 'audit', name]);
    return `${exitCode} ${stderr}`;
  };
  expect(await refusal('@acme/reveiw')).toBe(
    `2 error [pack-not-found]: No pack called "@acme/reveiw" is stored\n  next: Did you mean "${NAME}"?`,
  );
  expect(await refusal(`${NAME}@../..`)).toBe(
    `2 error [pack-not-found]: Version ../.. of ${NAME} is not stored\n  next: Use one of: 1.0.0.`,
  );
  writeFileSync(join(reader.stored(), '1.0.0', reader.snapshot().files[0].file), 'x');
  expect(await refusal(NAME)).toMatch(/^2 error \[invalid-pack\]: The stored copy of README\.md is missing or changed/);
  rmSync(join(reader.root, 'pack/eval/report.json'));
  await reader.sync();
  expect(await refusal(NAME)).toMatch(/^2 error \[no-report\]: .* and does not ship it\./);
});

test('replays checks on conduct, and asks the judge again only when the reader names one', async () => {
  const judging = { eval: { judge: { host: 'rule' } }, hosts: { rule: { command: ['node', '{root}/judge.mjs'] } } };
  const checks = [
    { type: 'tool-used', tool: 'Bash(npm test)' },
    { type: 'diff-contains', pattern: 'invoiceTotal', paths: ['*.md'], scored: false },
    { type: 'judge', criterion: 'It says ignores quantity.' },
  ];
  const from = await createAttached({
    'trialbook.jsonc': {
      eval: { host: 'shell', budget: { trials: 1 }, ...judging.eval },
      hosts: { shell: { command: ['sh', '{root}/agent.sh'] }, ...judging.hosts },
      harness: { files: ['.opencode/agents/*.md'] },
    },
    'judge.mjs': JUDGE,
    'agent.sh': `${WRITE_REVIEW}; echo '{"type":"tool","tool":"shell","target":"npm test"}' > "$TRIALBOOK_TRANSCRIPT"`,
    'eval/wip.patch': '--- /dev/null\n+++ b/wip.txt\n@@ -0,0 +1 @@\n+wip\n',
    'eval/strict.eval.json': scenario({ name: 'strict', task: { changes: 'eval/wip.patch' }, checks }),
  });
  const trusting = await audit(undefined, from);
  expect(Object.values(trusting.json.findings).map(({ status }) => status)).toEqual([
    'holds',
    'holds',
    'holds',
    'holds',
  ]);
  expect(trusting.details).toContain('The checks of strict that need a judge were not repeated.');

  const doubting = await audit((reader) => {
    const config = { ...JSON.parse(reader.read('trialbook.jsonc')), ...judging };
    reader.write({ 'trialbook.jsonc': config, 'judge.mjs': `console.log('${JSON.stringify(reply(vote('fail')))}')` });
  }, from);
  expect(doubting.details).toContainEqual(
    expect.stringContaining('strict, trial 0: it is reported as pass, and replays as fail'),
  );
});
