import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { Contents, unpack } from '../../runner/packs/contents.ts';
import { readFolder } from '../../runner/packs/fetch/folder.ts';
import { PACK_LIMITS } from '../../runner/packs/limits.ts';
import { examinePack } from '../../runner/packs/snapshot.ts';
import { listFiles } from '../../runner/site/files.ts';
import { createFolder, scenario, writeFiles } from '../support/project.ts';
import { atlanteReport, createAttached, createAuthor, preset, SCENARIOS } from './support.ts';

let author: Awaited<ReturnType<typeof createAttached>>;
let shipped = [];
beforeAll(async () => {
  author = await createAttached();
  const project = { root: author.root, content: join(author.root, 'content') };
  shipped = (await readFolder(author.root, { project, limits: PACK_LIMITS })).files;
});

/** What sync finds in the attached pack, once its report is edited and `files` are written over it. */
async function examine(edit = () => {}, files = {}, report = JSON.parse(author.read('eval/report.json'))) {
  const root = createFolder('pack');
  unpack(shipped, root);
  edit(report, root);
  writeFiles(root, { 'eval/report.json': report, ...files });
  const contents = new Contents(PACK_LIMITS);
  for (const path of listFiles(root))
    contents.add({ path, content: readFileSync(join(root, path)), executable: false });
  const examined = await examinePack({ ...contents.finish(), source: { kind: 'folder' } }, createFolder('unpacked'));
  return { ...examined.snapshot, ...examined.snapshot.findings, parsed: examined.report };
}

const statuses = ({ findings }) => Object.values(findings).map(({ status }) => status);
const fails = (...details) => ({ status: 'fails', details });

test('an honest report with failures holds, and is not reproduced until it is audited', async () => {
  expect(statuses(await examine())).toEqual(['holds', 'holds', 'holds', 'unknown']);
});

test('an honest report with a timeout, an outage, a skip and a redacted check is not accused', async () => {
  const key = `sk-ant-api03-${'a1B2'.repeat(20)}`;
  const troubled = createAuthor({
    'agent.sh': 'case "$TRIALBOOK_SCENARIO$TRIALBOOK_TRIAL" in slow0) sleep 600;; strict0) exit 1;; esac',
    'eval/slow.eval.json': scenario({ name: 'slow', budget: { timeoutMs: 200 } }),
    'eval/review.eval.json': scenario({
      checks: [{ type: 'file-contains', path: 'invoice.js', pattern: key, negate: true }],
    }),
  });
  await troubled.run(['build']);
  const { json } = await troubled.json(['eval', '--max-sessions', '5', '-j', '1']);
  const verdicts = Object.values(json.scenarios).flatMap(({ trials }) => trials.map(({ verdict }) => verdict));
  expect(verdicts).toEqual(expect.arrayContaining(['pass', 'timeout', 'infra-error', 'skipped-budget']));
  const { stdout } = await troubled.run(['packs', 'attach', 'latest', '--force']);
  expect(stdout).toMatch(/consistent +holds.*complete +holds.*current +holds/s);
});

describe('consistent', () => {
  const inflate = (scenario) =>
    Object.assign(scenario, { passRate: 1, passed: scenario.trials.length, graded: scenario.trials.length });

  test.each([
    [
      'an inflated rate',
      (s) => Object.assign(s, { passRate: 0.9 }),
      'review claims a passRate of 0.9, and its trials give 0.5.',
    ],
    [
      'an inflated count',
      (s) => Object.assign(s, { passed: 2 }),
      'review claims a "passed" count of 2, and its trials give 1.',
    ],
    [
      'a flipped verdict',
      (s) => Object.assign(inflate(s).trials[1], { verdict: 'pass' }),
      'review, trial 1 is reported as pass, and its checks give fail.',
    ],
    ['a dropped trial', (s) => s.trials.pop() && inflate(s), 'review lists 1 of its 2 planned trials.'],
    [
      'a trial listed twice',
      (s) => s.trials.splice(1, 0, s.trials[0]) && Object.assign(s, { passRate: 2 / 3, passed: 2, graded: 3 }),
      'review lists trial 0 more than once.',
    ],
    [
      'a trial beyond the plan',
      (s) => s.trials.push({ ...s.trials[0], i: 2 }) && Object.assign(s, { passRate: 2 / 3, passed: 2, graded: 3 }),
      'review lists trial 2, beyond the 2 planned.',
    ],
    [
      'a failure passed off as an outage',
      (s) => Object.assign(Object.assign(s, { graded: 1 }).trials[1], { verdict: 'infra-error' }),
      'review, trial 1 is reported as infra-error, and its checks give fail.',
    ],
    [
      'a pass with no check',
      (s) => Object.assign(inflate(s).trials[1], { verdict: 'pass', checks: [] }),
      'review, trial 1 is a pass with no check results to support it.',
    ],
    [
      'failed checks cut out',
      (s) => Object.assign(inflate(s).trials[1], { verdict: 'pass', checks: s.trials[1].checks.slice(2) }),
      'review, trial 1 has 1 check, where the scenario has 3.',
    ],
    [
      'checks flipped against their evidence',
      (s) => [inflate(s).trials[1], ...s.trials[1].checks].map((item) => Object.assign(item, { verdict: 'pass' })),
      "review, trial 1 is reported as passing check 1, but that check's evidence shows a failure.",
    ],
    [
      'an easier check in one trial',
      (s) => Object.assign(s.trials[0].checks[1].definition, { pattern: 'e' }),
      "review, trial 0 was graded with a check 2 that differs from the scenario's.",
    ],
    [
      'a timeout with a check that the scenario lacks',
      (s) => Object.assign(s.trials[1], { verdict: 'timeout', checks: [{ ...s.trials[1].checks[0], index: 7 }] }),
      "review, trial 1 was graded with a check 8 that differs from the scenario's.",
    ],
    [
      'an easier check in the plan',
      (s) => Object.assign(s.checks[1], { pattern: 'e' }),
      "review was graded with checks that differ from the pack's.",
    ],
  ])('flags %s', async (_, edit, detail) => {
    const { consistent } = await examine((report) => edit(report.scenarios.review));
    expect(consistent).toMatchObject(fails(detail));
  });

  test("uses Atlante's formula, in which an outage lowers the rate and a skipped trial does not", async () => {
    const withRate = (passRate) => (report) => {
      report.scenarios.review.trials.splice(
        1,
        2,
        { i: 1, verdict: 'infra-error', durationMs: 5 },
        { i: 2, verdict: 'skipped-budget', durationMs: 0 },
      );
      report.scenarios.review.passRate = passRate;
      report.meta.config.maxSessions = 5;
    };
    expect((await examine(withRate(0.5), {}, atlanteReport())).consistent.status).toBe('holds');
    expect((await examine(withRate(1), {}, atlanteReport())).consistent.status).toBe('fails');
  });

  test.each([
    [900, 'It reports as skipped 1 trial that took time or left changes.'],
    [0, 'It skips trials before its session cap was reached.'],
  ])('flags a failure passed off as skipped (%i ms)', async (durationMs, detail) => {
    const edit = (report) =>
      report.scenarios.strict.trials.splice(2, 1, { i: 2, verdict: 'skipped-budget', durationMs });
    expect((await examine(edit, {}, atlanteReport())).consistent).toMatchObject(fails(detail));
  });

  test("holds the command in Atlante's evidence against the shipped one", async () => {
    const edit = (report) => Object.assign(report.scenarios.strict.trials[2].checks[0].evidence, { run: ['true'] });
    const { consistent } = await examine(edit, {}, atlanteReport());
    expect(consistent).toMatchObject(
      fails("strict, trial 2 was graded with a check 1 that differs from the scenario's."),
    );
  });

  test('cannot be told of rates with no trials behind them', async () => {
    const edit = (report) => Object.assign(report, { scenarios: { review: { passRate: 1 }, strict: { passRate: 1 } } });
    expect(statuses(await examine(edit, {}, atlanteReport()))).toEqual(['unknown', 'unknown', 'unknown', 'unknown']);
  });

  test('cannot be told of a run that says that it is unfinished', async () => {
    const found = await examine((report) => {
      report.status = 'interrupted';
      report.scenarios.review.trials.pop();
      inflate(report.scenarios.review);
    });
    expect(found.report).toMatchObject({ state: 'unfinished', explanation: 'The run was interrupted.' });
    expect(found.consistent).toMatchObject({ status: 'unknown', details: ['review lists 1 of its 2 planned trials.'] });
  });
});

describe('complete', () => {
  test('flags an omitted scenario, whatever its name', async () => {
    const files = { 'eval/constructor.eval.json': scenario({ name: 'constructor' }) };
    const { complete } = await examine((report) => delete report.scenarios.strict, files);
    expect(complete).toMatchObject(fails('constructor is not reported.', 'strict is not reported.'));
  });

  test('flags a scenario whose trials were all skipped', async () => {
    const trials = [0, 1].map((i) => ({ i, verdict: 'skipped-budget', durationMs: 0 }));
    const { complete } = await examine((report) => Object.assign(report.scenarios.strict, { trials }));
    expect(complete).toMatchObject(fails('strict has no trial that ran.'));
  });

  test('cannot be told when a shipped scenario is unreadable, and a note says where', async () => {
    const { complete, notes } = await examine(undefined, { 'eval/third.eval.json': '{\n  "name": ' });
    expect(complete.status).toBe('unknown');
    expect(notes).toEqual([expect.stringMatching(/^eval\/third\.eval\.json:2: /)]);
  });
});

describe('current', () => {
  const review = SCENARIOS['eval/review.eval.json'];

  test.each([
    [
      "an agent's prompt",
      { 'atlante.jsonc': preset('Approve it.') },
      ["The pack's prompts are not the ones that the run tested."],
    ],
    [
      "a scenario's prompt",
      { 'eval/review.eval.json': { ...review, task: { ...review.task, prompt: 'Say quantity.' } } },
      ['review differs from what was run in its task.'],
    ],
    [
      'a hidden file',
      { 'eval/review.hidden/review.md': 'x' },
      ['review differs from what was run in its checks or hidden files.'],
    ],
    [
      'a fixture',
      { 'eval/fixture/hint.md': 'quantity' },
      ['review', 'strict'].map((name) => `${name} differs from what was run in its fixture.`),
    ],
  ])('flags %s edited after the run', async (_, files, details) => {
    expect((await examine(undefined, files)).current).toMatchObject(fails(...details));
  });

  test('survives a new README, and documents saved another way', async () => {
    const text = `\ufeff// The same.\r\n${JSON.stringify(preset())}\r\n`;
    expect((await examine(undefined, { 'README.md': 'New.', 'atlante.jsonc': text })).current.status).toBe('holds');
  });

  test('flags a reported scenario that the pack does not ship, and a stale build', async () => {
    const { current } = await examine((report, root) => {
      report.harness.stale = true;
      rmSync(join(root, 'eval/strict.eval.json'));
    });
    expect(current).toMatchObject(
      fails(
        'The run used a build that was older than its sources.',
        'strict is reported, and this version does not ship it.',
      ),
    );
  });

  test("cannot be told from Atlante's report, or from fingerprints of another version", async () => {
    expect(statuses(await examine(undefined, {}, atlanteReport()))).toEqual(['holds', 'holds', 'unknown', 'unknown']);
    const { current } = await examine((report) => Object.assign(report.harness, { sourceFingerprint: 'v999:ab' }));
    expect(current.status).toBe('unknown');
  });
});

describe('the report', () => {
  test.each([
    ['undeclared', { 'atlante.jsonc': preset(undefined, { report: undefined }) }, 'The pack declares no eval.report.'],
    [
      'undeclared',
      { 'atlante.jsonc': preset(undefined, { report: '../report.json' }) },
      "The pack's eval settings cannot be read, so no report is known.",
    ],
    [
      'missing',
      { 'atlante.jsonc': preset(undefined, { report: 'r.json' }) },
      'The pack declares a report at r.json, and does not ship it.',
    ],
    [
      'malformed',
      { 'eval/report.json': '{"runId":' },
      'The report cannot be read (eval/report.json, line 1). The file is not valid JSON: it ends too early.',
    ],
    [
      'malformed',
      { 'eval/report.json': { ...atlanteReport(), scenarios: {} } },
      'The report (eval/report.json) has no scenario.',
    ],
    [
      'malformed',
      { 'eval/report.json': { ...atlanteReport(), scenarios: { a: { passRate: 2 } } } },
      expect.stringContaining('at /scenarios/a/passRate'),
    ],
    [
      'malformed',
      { 'eval/report.json': { ...atlanteReport(), formatVersion: 99 } },
      expect.stringContaining('has format 99'),
    ],
  ])('that is %s is explained (%#)', async (state, files, explanation) => {
    const found = await examine(undefined, files);
    expect(found.report).toMatchObject({ state, explanation });
    expect(statuses(found)).toEqual(['unknown', 'unknown', 'unknown', 'unknown']);
  });

  test('cannot name evidence outside the pack', async () => {
    const { report } = await examine(({ scenarios }) =>
      Object.assign(scenarios.review.trials[0].patch, { file: '../../x' }),
    );
    expect(report).toMatchObject({
      state: 'malformed',
      explanation: expect.stringContaining('Evidence must be inside'),
    });
  });

  test('stays scripted when its flag is removed', async () => {
    const { parsed } = await examine(({ scenarios }) =>
      Object.assign(scenarios.review.trials[0], { sample: 'pass-good' }),
    );
    expect(parsed.meta.scripted).toBe(true);
  });
});
