import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject, createShellProject, REPOSITORY, scenario } from '../support/project.ts';

const GOOD = 'invoiceTotal ignores quantity.\n';
const PATCH = `diff --git a/review.md b/review.md\nnew file mode 100644\n--- /dev/null\n+++ b/review.md\n@@ -0,0 +1 @@\n+${GOOD}`;
const SAMPLES = {
  'eval/review.samples/pass-good/review.md': GOOD,
  'eval/review.samples/fail-vague/review.md': 'Fine.',
};

async function verify(changes, files = SAMPLES) {
  const project = createShellProject({ agent: 'touch "$0.ran"', scenarios: [scenario(changes)], files });
  const { json, exitCode, stderr } = await project.json(['verify']);
  expect(existsSync(join(project.root, 'agent.sh.ran'))).toBe(false);
  const { probes, findings } = json.scenarios.review;
  const verdicts = Object.fromEntries(probes.map(({ name, verdict }) => [name, verdict]));
  return { exitCode, stderr, verdicts, findings: findings.map(({ severity, code }) => `${severity} ${code}`) };
}

test('samples are folders or patches, however the patch was saved', async () => {
  const { exitCode, verdicts, findings } = await verify(
    {},
    {
      ...SAMPLES,
      'eval/review.samples/pass-patch.patch': PATCH,
      'eval/review.samples/pass-windows.patch': Buffer.from(`\ufeff${PATCH.replaceAll('\n', '\r\n')}`, 'utf16le'),
    },
  );
  expect([exitCode, findings]).toEqual([0, []]);
  expect(verdicts).toEqual({
    'pass-good': 'pass',
    'pass-patch': 'pass',
    'pass-windows': 'pass',
    'fail-vague': 'fail',
    'untouched fixture': 'fail',
    'echo of the prompt': 'fail',
  });
});

test('a patch applies without its last line end, and to a fixture that was checked out with CRLF like itself', async () => {
  const edit = `diff --git a/review.md b/review.md\n--- a/review.md\n+++ b/review.md\n@@ -1 +1,2 @@\n Review\n+${GOOD}`;
  for (const [fixture, patch] of [
    ['Review\n', edit.trimEnd()],
    ['Review\r\n', edit.replaceAll('\n', '\r\n')],
  ]) {
    const files = { ...SAMPLES, 'eval/fixture/review.md': fixture, 'eval/review.samples/pass-edit.patch': patch };
    expect((await verify({}, files)).verdicts['pass-edit']).toBe('pass');
  }
});

test('checks that pass when the agent only repeats the prompt are named', async () => {
  const { exitCode, stderr } = await verify({
    task: { prompt: 'invoiceTotal should use the quantity. Write review.md.' },
  });
  expect([exitCode, stderr]).toEqual([
    1,
    expect.stringContaining('The checks of review pass when the agent only repeats the prompt'),
  ]);
});

test('an echo counts as the final answer, and in files that only a command reads', async () => {
  const checks = [
    { type: 'answer-contains', pattern: 'invoice' },
    { type: 'command', run: ['grep', '-q', 'invoice', 'review.md'] },
    { type: 'diff-allowlist', allow: ['review.md'] },
  ];
  const files = { ...SAMPLES, 'eval/review.samples/pass-good.answer.md': 'The invoice is wrong.' };
  const { verdicts, findings } = await verify({ checks }, files);
  expect([verdicts['pass-good'], findings]).toEqual(['pass', ['error accepts-echo']]);
});

test('a misjudged sample exits 1, either way round', async () => {
  const files = {
    'eval/review.samples/pass-good/review.md': 'invoiceTotal',
    'eval/review.samples/fail-vague/review.md': GOOD,
  };
  const { exitCode, stderr } = await verify({}, files);
  expect(exitCode).toBe(1);
  expect(stderr).toContain('The sample fail-vague of review should fail, but passes');
  expect(stderr).toContain(
    'The sample pass-good of review should pass, but fails: review.md never mentions "quantity"',
  );
});

test('a scenario that passes untouched, or has no samples, gets warnings only', async () => {
  const { exitCode, findings } = await verify({ checks: [{ type: 'diff-allowlist', allow: [] }] }, {});
  expect([exitCode, findings]).toEqual([0, ['warning passes-untouched', 'warning no-sample']]);
});

test('a sample is not judged by checks that need a host', async () => {
  const checks = [
    { type: 'file-exists', path: 'review.md' },
    { type: 'skill-used', skill: 'billing' },
  ];
  const { exitCode, verdicts, findings } = await verify({ checks });
  expect([exitCode, verdicts['pass-good']]).toEqual([0, 'unknown']);
  expect(findings).toEqual(['warning sample-unjudged', 'warning accepts-echo']);
});

test('nothing is said to pass when no check could be graded', async () => {
  const scenarios = [scenario({ checks: [{ type: 'judge', criterion: 'It names the defect.' }] })];
  const { stdout, stderr } = await createShellProject({ scenarios, settings: { host: 'claude-code' } }).run(['verify']);
  expect(stdout, stderr).toMatch(/echo of the prompt +not graded/);
  expect(stdout + stderr).not.toMatch(/passes|accepts-echo/);
});

test('a patch that does not apply is bad input', async () => {
  const files = { 'eval/review.samples/pass-old.patch': PATCH.replaceAll('review.md', 'invoice.js') };
  const { exitCode, stderr } = await createShellProject({ files }).run(['verify']);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('The sample pass-old does not apply to the fixture')]);
});

test("the repository's own example is sound", async () => {
  const { stdout, stderr, exitCode } = await createProject().run(['verify', REPOSITORY]);
  expect([exitCode, stderr, stdout.split('\n').at(-1)]).toEqual([0, '', 'Verified 3 scenarios.']);
});

test('a good sample that fails for want of a stub is told which call went unanswered', async () => {
  const { exitCode, stderr } = await verify(
    {
      task: { stubs: { gh: [{ matches: '^pr view', stdout: GOOD }] } },
      checks: [{ type: 'file-contains', path: 'review.md', pattern: 'quantity' }],
    },
    { 'eval/review.samples/pass-asks.steps.json': ['gh pr diff > review.md'] },
  );
  expect(exitCode).toBe(1);
  expect(stderr).toContain('gh pr diff');
  expect(stderr).not.toContain('Loosen the check');
});
