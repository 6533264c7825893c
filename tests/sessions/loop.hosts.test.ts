import { appendFileSync, cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { listFiles } from '../hosts/support.ts';
import { CLAUDE_CODE } from '../support/hosts.ts';
import { play, shell, startModel } from '../support/model.ts';
import { createFolder } from '../support/project.ts';
import { createUsedProject, useHost, WORDS } from './support.ts';

const TOKEN = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;
const [EDIT, LINT] = [shell('echo 2 >> a.js'), shell('sh lint.sh')];
const [VIEW, COMMIT] = [
  shell('gh issue view 7'),
  shell(`git -c user.name=A -c user.email=a@example.org commit -am "Fix ${TOKEN}"`),
];
const rate = (json) => json.rules.find(({ name }) => name === 'lints');

let [model, project, log] = [];

beforeAll(async () => {
  // It lints only once the rule is put strongly.
  model = await startModel((request) =>
    play(VIEW, EDIT, ...(request.text.includes('without exception') ? [LINT] : []), COMMIT)(request),
  );
  project = await createUsedProject(CLAUDE_CODE, model);
  const bin = createFolder('bin');
  writeFileSync(join(bin, 'gh'), `#!/bin/sh\necho "Totals are wrong. ${TOKEN}"\n`, { mode: 0o755 });
  await useHost(CLAUDE_CODE, project, 'Fix issue 7.', { PATH: `${bin}:${project.env.PATH}` });
  await project.git('reset', '--hard', 'HEAD~');
  log = listFiles(join(project.home, '.claude/projects')).find((file) => file.endsWith('.jsonl'));
});
afterAll(() => model.close());

test('a log that is cut short, copied, or has unknown records is read as far as it goes', async () => {
  const text = readFileSync(log, 'utf8');
  const from = createFolder('logs');
  const ask = async (content) => {
    writeFileSync(join(from, 'a.jsonl'), content);
    return (await project.json(['sessions', '--from', from])).json;
  };
  expect(rate(await ask(text.slice(0, text.indexOf('git -c user.name=A'))))).toMatchObject({ applied: 0 });
  cpSync(join(from, 'a.jsonl'), join(from, 'earlier-copy.jsonl'));
  const odd = await ask(`\ufeff${text}{"type":"brand-new"}\n{"type":"us`.replaceAll('\n', '\r\n'));
  expect(odd).toMatchObject({ sessions: 1, skipped: { 'brand-new': 1 } });
  expect(rate(odd)).toMatchObject({ applied: 1, kept: 0 });
  expect(JSON.stringify(odd)).not.toContain(TOKEN);
  // The line that is lost may have been the linter's.
  expect(rate(await ask(`${text}not json\n{"type":"tag"}\n`))).toMatchObject({ applied: 0, unknown: 1 });
});

test("another project's sessions are left out, and a subfolder's count", async () => {
  const other = await createUsedProject(CLAUDE_CODE, model);
  mkdirSync(join(other.root, 'app'));
  await useHost(CLAUDE_CODE, other, 'Elsewhere.', { cwd: other.temp });
  expect((await other.json(['sessions'])).json.sessions).toBe(0);
  await useHost(CLAUDE_CODE, other, 'Below.', { cwd: join(other.root, 'app') });
  expect((await other.json(['sessions'])).json.sessions).toBe(1);
});

test('a rule counts only where its words were given', async () => {
  const rules = project.read('eval/rules.json');
  appendFileSync(join(project.root, 'CLAUDE.md'), 'Lint first.\n');
  project.write({ 'eval/rules.json': rules.replace(WORDS, 'Lint first.') });
  expect(rate((await project.json(['sessions'])).json)).toMatchObject({
    applied: 0,
    withoutWords: { applied: 1, kept: 0 },
  });
  await project.git('checkout', '.');
});

test('only the preview of the site has them', async () => {
  for (const flags of [[], ['--sessions']]) expect((await project.run(['site', ...flags])).exitCode).toBe(0);
  const holds = (folder) =>
    listFiles(join(project.root, '.trialbook', folder)).some((file) =>
      readFileSync(file, 'utf8').includes('a@example.org commit -am'),
    );
  expect([holds('site'), holds('preview')]).toEqual([false, true]);
});

test('a broken rule becomes a scenario, and a better wording is found to be an improvement', async () => {
  const added = await project.json(['add', '--from-session', 'latest', 'issue']);
  const { file } = added.json.added[0];
  expect(JSON.parse(project.read(file)).task).toMatchObject({
    prompt: 'Fix issue 7.',
    stubs: { gh: [{ matches: '^issue view 7$', stdout: expect.stringContaining('Totals are wrong.') }] },
  });
  for (const one of listFiles(join(project.root, 'eval'))) expect(readFileSync(one, 'utf8')).not.toContain(TOKEN);
  expect((await project.run(['rules'])).stdout).toContain('in past sessions, kept in 0 of 1 session');
  expect(await project.run(['verify'])).toMatchObject({ exitCode: 0 });
  const played = await project.json([
    'eval',
    '--model',
    'scripted/pass-keeps-the-rule,fail-as-it-went',
    '--trials',
    '2',
  ]);
  expect(played.json.scenarios.issue.trials.map(({ verdict }) => verdict)).toEqual(['pass', 'fail']);

  project.write({ 'CLAUDE.md': `${WORDS} Do so without exception.\n` });
  const flags = ['--rule', 'lints', '--against', 'HEAD', '--until-settled', '--max-sessions', '30'];
  const compared = await project.run(['eval', ...flags]);
  expect([compared.exitCode, compared.stdout]).toEqual([0, expect.stringContaining('Improved')]);
  expect(model.requests.at(-1).results[0].text).toContain('Totals are wrong.');
  expect((await project.json(['sessions'])).json.sessions).toBe(1);
}, 240_000);
