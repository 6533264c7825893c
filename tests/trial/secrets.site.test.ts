import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLAUDE_CODE, createHostProject, KEY } from '../support/hosts.ts';
import { play, say, shell, startModel } from '../support/model.ts';
import { scenario } from '../support/project.ts';
import { listFiles, readStored, runCases } from '../support/runs.ts';

const TOKEN = `ghp_${'a1B2'.repeat(9)}`;

test('a quoted key is in no stored file, page, search index, JUnit file, summary or output', async () => {
  const leak = `printf 'Key %s and ${TOKEN}, then quantity.\\n' "${KEY}" > review.md
    iconv -t UTF-16 review.md > wide.txt; touch "${KEY}.txt"; cat review.md`;
  await using model = await startModel(play(shell(leak), say(`The key is ${KEY}.`)));
  const checks = [
    { type: 'file-contains', path: 'review.md', pattern: `Key ${KEY.slice(0, 9)}` },
    { type: 'file-contains', path: 'review.md', pattern: 'quantity' },
    { type: 'command', run: ['sh', '-c', 'cat review.md; exit 1'] },
    { type: 'diff-allowlist', allow: ['review.md'] },
  ];
  const project = createHostProject(CLAUDE_CODE, model, { scenarios: [scenario({ checks })] });
  const {
    json: report,
    stdout,
    stderr,
  } = await project.json(['eval', '--junit', 'out/junit.xml', '--summary', 'out/summary.md']);
  expect((await project.run(['site', '--out', 'out/site'])).exitCode).toBe(0);

  const [trial] = report.scenarios.review.trials;
  expect(trial.checks.map(({ verdict }) => verdict)).toEqual(['pass', 'pass', 'fail', 'fail']);
  expect(trial.checks[1].evidence.matches).toMatchObject([
    { column: 37, text: 'Key [redacted] and [redacted], then quantity.' },
  ]);
  expect([trial.patch, trial.transcript, trial.answer].map(({ state }) => state)).toEqual(Array(3).fill('redacted'));
  expect(readStored(project, report, trial.transcript)).toContain('The key is [redacted].');

  await project.exec('git', ['apply', join(project.root, 'content/runs', report.runId, trial.patch.file)], {
    cwd: project.home,
  });
  const files = [join(project.root, 'content'), join(project.root, 'out'), project.home].flatMap(listFiles);
  expect(files).toContain(join(project.home, 'wide.txt'));
  for (const [name, text] of [
    ['output', stdout + stderr],
    ...files.map((file) => [file, file + readFileSync(file, 'latin1')]),
  ]) {
    expect(
      [KEY, TOKEN].filter((secret) => text.replaceAll('\0', '').includes(secret)),
      name,
    ).toEqual([]);
  }
});

test("checks get no credential and not the user's HOME; setup gets the user's environment without the model's", async () => {
  const env = {
    ANTHROPIC_API_KEY: KEY,
    NPM_TOKEN: 'registry-token-0123456789',
    HTTPS_PROXY: 'http://me:hunter2@127.0.0.1:9',
  };
  const { trials, project, report } = await runCases(
    {
      check: { checks: [{ type: 'command', run: ['sh', '-c', 'env | sort; ls -A "$HOME" | wc -l'] }] },
      setup: { task: { setup: ['sh', '-c', 'echo "$HOME,$ANTHROPIC_API_KEY,$NPM_TOKEN"; exit 1'] } },
    },
    { env, files: { '../home/.profile': '' } },
  );
  const seen = readStored(project, report, trials.check.checks[0].evidence.stored);
  expect(seen).not.toMatch(/ANTHROPIC|NPM_TOKEN|hunter2|redacted|^HOME=~/m);
  expect(seen).toMatch(/HTTPS_PROXY=http:\/\/127.0.0.1:9\n.*\n *0\n/s);
  expect(trials.setup.error).toMatch(/exited 1: ~,,\[redacted\]$/);
});

test("the user's own temporary folder is hidden in what setup prints, and /tmp is left alone", async () => {
  const setup = ['sh', '-c', 'echo "No room in $TMPDIR/cache or /tmp/cache"; exit 1'];
  const { trials } = await runCases({ full: { task: { setup } } });
  expect(trials.full.error).toMatch(/: No room in <temp>\/cache or \/tmp\/cache$/);
});

test("the sandbox's path is hidden when it is spelt with dashes, as in Claude Code's own folders", async () => {
  const agent = `echo "tasks/$(printf %s "$PWD" | tr -c A-Za-z0-9 -)/1.output"`;
  const { project, report, trials } = await runCases({ dashed: { agent } });
  expect(readStored(project, report, trials.dashed.answer)).toBe('tasks/<sandbox>/1.output\n');
});
