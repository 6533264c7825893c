import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createAttached, createReaderOf, NAME } from '../packs/support.ts';
import { createFolder, createShellProject, scenario, WRITE_REVIEW, writeFiles } from '../support/project.ts';
import { listFiles, verdictsOf } from '../support/runs.ts';

/** Each notes its call in `bill`, and reports the price that its file holds. No two answers are alike, so no vote is cached. */
const pay = (who) => `here=$(dirname "$0"); echo ${who} >> "$here/bill"
  [ ! -e "$here/${who}.down" ] || { echo "${who} is down" >&2; exit 1; }
  [ ! -s "$here/${who}.price" ] || echo '{"type":"usage","cost":'$(cat "$here/${who}.price")'}' > "$TRIALBOOK_TRANSCRIPT"`;
const JUDGE = `cat > /dev/null; ${pay('judge')}; echo '{"verdicts":[{"reason":"It is.","quotes":[],"verdict":"pass"}]}'`;
const judged = (criterion = 'It is polite.') => scenario({ checks: [{ type: 'judge', criterion }] });

function create({ agent = '', judge = '', budget, scenarios = [judged()], files } = {}) {
  const project = createShellProject({
    agent: `${pay('agent')}; echo "Answer $TRIALBOOK_TRIAL at $(date +%s%N)."`,
    scenarios,
    settings: { budget, judge: { host: 'judge' } },
    files: { 'judge.sh': JUDGE, 'agent.price': String(agent), 'judge.price': String(judge), ...files },
  });
  const config = JSON.parse(project.read('trialbook.jsonc'));
  config.hosts.judge = { command: ['sh', '{root}/judge.sh'] };
  project.write({ 'trialbook.jsonc': config });
  /** Runs a command, and counts the sessions and the judge's calls that it made. */
  const bill = async (line) => {
    project.write({ bill: '' });
    const result = await project.run(line.split(' '));
    const count = (who) => project.read('bill').split(who).length - 1;
    return { ...result, paid: { status: result.exitCode, sessions: count('agent'), calls: count('judge') } };
  };
  return { ...project, bill, remove: (path) => rmSync(join(project.root, path)) };
}

test.concurrent('a dead judge stops the buying, a resumed run buys nothing twice, and its grading keeps to the cap', async () => {
  const project = create({ judge: 1, files: { 'judge.down': '' } });
  const dead = await project.bill('eval --trials 5 -j 1');
  expect(dead.paid).toEqual({ status: 3, sessions: 3, calls: 3 });
  expect(dead.stderr).toMatch(/stopped because the judge did not answer.*judge is down.*--resume/s);
  expect((await project.bill('eval --resume latest')).paid).toEqual({ status: 3, sessions: 0, calls: 3 });

  project.remove('judge.down');
  const preview = await project.json(['eval', '--resume', 'latest', '--dry-run']);
  expect([preview.json.sessions, preview.json.judge.calls]).toEqual([2, 10]);
  expect((await project.bill('eval --resume latest --max-cost 1')).paid).toEqual({ status: 1, sessions: 0, calls: 2 });
  expect((await project.bill('eval --resume latest')).paid).toEqual({ status: 1, sessions: 0, calls: 2 });
  expect((await project.bill('eval --resume latest --max-cost 9')).paid).toEqual({ status: 0, sessions: 2, calls: 6 });
});

test.concurrent("a resumed run's cost has the judge's unusable replies too", async () => {
  const project = create({ agent: 2, judge: 1, files: { 'judge.sh': `${pay('judge')}; echo Hm.` } });
  const first = await project.bill('eval');
  project.write({ 'judge.sh': JUDGE });
  const { paid, stdout } = await project.bill('eval --resume latest');
  const calls = first.paid.calls + paid.calls;
  expect([first.paid.calls > 0, paid.sessions]).toEqual([true, 0]);
  expect(stdout).toMatch(new RegExp(`Judge \\(${calls} calls\\).*\\$${calls}\\.00`));
});

test.concurrent('an estimate goes by the trials of this harness, or else by the latest', async () => {
  const project = create({ agent: 1, scenarios: [scenario()] });
  const estimate = async () => (await project.json(['eval', '--dry-run'])).json.estimate.costUsd;
  const original = project.read('AGENTS.md');
  await project.bill('eval --trials 4');
  project.write({ 'AGENTS.md': 'Think for long.', 'agent.price': '20' });
  await project.bill('eval');
  expect(await estimate()).toBe(20);
  project.write({ 'AGENTS.md': 'Think for very long.' });
  expect(await estimate()).toBe(20);
  project.write({ 'AGENTS.md': original });
  expect(await estimate()).toBe(1);
});

test.concurrent("regrade and verify keep to the file's cap, go on from the cache, and can be asked their cost", async () => {
  const samples = { 'eval/review.samples/pass-a.answer.md': 'Please.' };
  const project = create({ agent: 2, judge: 1, budget: { maxCostUsd: 4 }, files: samples });
  expect((await project.bill('eval --trials 3 --max-cost 12')).paid).toEqual({ status: 0, sessions: 3, calls: 6 });
  const estimate = async (line) => {
    const { paid, stdout } = await project.bill(`${line} --dry-run --json`);
    expect(paid).toEqual({ status: 0, sessions: 0, calls: 0 });
    return JSON.parse(stdout).estimate.costUsd;
  };
  expect([await estimate('eval'), await estimate('regrade latest'), await estimate('verify')]).toEqual([4, 0, 8]);

  project.write({ 'eval/review.eval.json': judged('It is brief.') });
  expect(await estimate('regrade latest')).toBe(6);
  const capped = await project.bill('regrade latest --json');
  expect(capped.paid).toEqual({ status: 3, sessions: 0, calls: 4 });
  expect(verdictsOf(JSON.parse(capped.stdout))).toEqual(['pass', 'pass', 'infra-error']);
  expect(capped.stderr).toContain('the cost cap of $4.00 was reached');
  expect((await project.bill('regrade latest')).paid).toEqual({ status: 0, sessions: 0, calls: 2 });

  const verified = await project.bill('verify --max-cost 1 --json');
  expect([verified.paid, JSON.parse(verified.stdout).sound]).toEqual([{ status: 3, sessions: 0, calls: 2 }, false]);
});

test.concurrent('a judge that reports no cost is capped by its calls, and the run says so', async () => {
  const { paid, stderr } = await create({ agent: 0.01 }).bill('eval --trials 15 --max-cost 1');
  expect(paid).toEqual({ status: 1, sessions: 7, calls: 14 });
  expect(stderr).toContain('14 calls of the judge reported no cost');
});

test.concurrent('a cap on sessions that the user wrote holds beside a cost cap, and on --resume', async () => {
  const project = create({ agent: 0.01, budget: { maxSessions: 4 }, scenarios: [scenario()] });
  const arms = '--arm name=a --arm harness=none';
  expect((await project.bill(`eval ${arms} --until-settled --max-cost 20`)).paid.sessions).toBe(4);
  expect((await project.bill('eval --trials 9 --max-sessions 2')).paid.sessions).toBe(2);
  expect((await project.bill('eval --resume latest')).paid.sessions).toBe(2);
});

test.concurrent("a session whose check's program was missing is graded on --resume, and not bought again", async () => {
  const project = create({ scenarios: [scenario({ checks: [{ type: 'command', run: ['late-tool'] }] })] });
  expect((await project.bill('eval')).paid.sessions).toBe(1);
  expect((await project.bill('eval --resume latest')).paid.sessions).toBe(0);
  const tools = createFolder();
  writeFiles(tools, { 'late-tool': '#!/bin/sh\n' });
  project.env.PATH += `:${tools}`;
  expect((await project.bill('eval --resume latest')).paid).toEqual({ status: 0, sessions: 0, calls: 0 });
});

test.concurrent("an audit stops at the reader's cap, and stores nothing until it is whole", async () => {
  const judging = { eval: { judge: { host: 'judge' } }, hosts: { judge: { command: ['sh', '{root}/judge.sh'] } } };
  const files = { 'judge.sh': `${JUDGE}; echo '{"type":"usage","cost":1}' > "$TRIALBOOK_TRANSCRIPT"` };
  const author = await createAttached({
    ...files,
    'trialbook.jsonc': {
      eval: { host: 'shell', budget: { trials: 2 }, ...judging.eval },
      hosts: { shell: { command: ['sh', '{root}/agent.sh'] }, ...judging.hosts },
      harness: { files: ['.opencode/agents/*.md'] },
    },
    'agent.sh': `${WRITE_REVIEW}; echo "Trial $TRIALBOOK_TRIAL." >> review.md`,
    'eval/strict.eval.json': { ...judged(), name: 'strict' },
  });
  const reader = createReaderOf(author);
  reader.write({ ...files, 'trialbook.jsonc': { ...JSON.parse(reader.read('trialbook.jsonc')), ...judging } });
  await reader.sync();
  expect((await reader.json(['packs', 'audit', NAME, '--dry-run'])).json.judge.calls).toBe(4);
  // An isolated judge cannot write the bill, but each trial that it judged leaves its votes.
  const countJudged = () =>
    listFiles(join(reader.root, '.trialbook')).filter((file) => /cache\/judge\/.*json$/.test(file)).length;
  const capped = await reader.run(['packs', 'audit', NAME, '--max-cost', '2']);
  expect([capped.exitCode, countJudged()]).toEqual([3, 1]);
  expect(listFiles(reader.root).filter((file) => file.endsWith('audit.json'))).toEqual([]);
  const whole = await reader.run(['packs', 'audit', NAME, '--max-cost', '2']);
  expect([whole.exitCode, countJudged()]).toEqual([0, 2]);
  expect(listFiles(reader.root).filter((file) => file.endsWith('audit.json'))).toHaveLength(1);
});

test.concurrent('a shard gets its share of the cost cap', async () => {
  const project = create({ agent: 1, scenarios: [scenario()] });
  expect((await project.bill('eval --trials 12 --shard 1/3 --max-cost 6')).paid.sessions).toBe(2);
});

test.concurrent('ablate --write refuses a default cap that is too low, and writes nothing that is not settled', async () => {
  const files = { 'AGENTS.md': '# One\n\nBe kind.\n\n# Two\n\nBe brief.\n\n# Three\n\nBe right.\n' };
  const project = create({ scenarios: [scenario()], files });
  expect((await project.bill('ablate --write slim')).paid).toEqual({ status: 2, sessions: 0, calls: 0 });
  const { paid, stdout } = await project.bill('ablate --write slim --max-sessions 2');
  expect([paid, existsSync(join(project.root, 'slim'))]).toEqual([{ status: 3, sessions: 2, calls: 0 }, false]);
  expect(stdout).toContain('Nothing was written to slim, because the ablation is not settled');
});
