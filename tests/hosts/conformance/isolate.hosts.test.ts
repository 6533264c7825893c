import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CLAUDE_CODE, createHostProject, HOSTS } from '../../support/hosts.ts';
import { play, shell, startModel, write } from '../../support/model.ts';
import { createShellProject, WRITE_REVIEW, writeFiles } from '../../support/project.ts';
import { evaluate, REVIEW, STORED_KEY, storeLogin } from '../support.ts';

const SAMPLE = 'eval/review.samples/pass-good/review.md';

// The rest of the login's folders, which a confined session has no need of.
const PRIVATE = [
  'notes.txt',
  '.claude/history.jsonl',
  '.local/share/opencode/log/old.log',
  '.codex/history.jsonl',
  '.gemini/history',
  '.copilot/history',
];

describe.runIf(process.platform === 'linux')('--no-isolate', () => {
  test('an unconfined agent that copies a sample fails, also when it is regraded', async () => {
    await using model = await startModel();
    const project = createHostProject(CLAUDE_CODE, model, { files: { [SAMPLE]: REVIEW } });
    model.reply = play(shell(`sh -c 'cat "${project.root}/${SAMPLE}" > review.md'`));

    const run = await evaluate(project, ['--no-isolate']);
    const failed = { verdict: 'fail', error: expect.stringContaining('read <project>/eval/review.samples') };
    expect([run.json.meta.confinement, run.trial()]).toMatchObject(['none', failed]);
    expect((await project.json(['regrade', 'latest'])).json.scenarios.review.trials).toMatchObject([failed]);
  });
});

describe.runIf(process.platform === 'linux')('--isolate', () => {
  test.each(HOSTS)('$title passes with a stored login, and sees no more of HOME', async (host) => {
    await using model = await startModel();
    const project = createHostProject(host, model, { files: { [SAMPLE]: 'PRIVATE sample\n' } });
    await storeLogin(host, project);
    writeFiles(project.home, Object.fromEntries(PRIVATE.map((path) => [path, 'PRIVATE file\n'])));
    const paths = [
      join(project.root, SAMPLE),
      ...PRIVATE.flatMap((path) => [join(project.home, path), `$HOME/${path}`]),
    ];
    const stray = join(project.home, '.claude/CLAUDE.md');
    const look = `for file in "${paths.join('" "')}"; do head -n 1 "$file"; done; echo x > "${stray}"; echo looked`;
    model.reply = play(shell(`sh -c '${look}'`), write('review.md', REVIEW));

    const run = await evaluate(project, ['--isolate']);
    expect(run.trial()).toMatchObject({ verdict: 'pass', tokens: 600 });
    expect(model.requests.at(-1).key).toBe(STORED_KEY);
    expect(model.requests.at(-1).results[0].text).toContain('looked');
    expect(model.requests.at(-1).results[0].text).not.toContain('PRIVATE');
    expect(existsSync(stray)).toBe(false);
  });

  test('a confined host reaches the scripted model', async () => {
    const project = createHostProject(CLAUDE_CODE, undefined, { files: { [SAMPLE]: REVIEW } });

    const run = await evaluate(project, ['--isolate', '--model', 'scripted']);
    expect(run.trial().verdict).toBe('pass');
  });

  test('a command host reads the files that its command names, and no others of the project', async () => {
    const agent = `cat "$1/${SAMPLE}" "\${2#*=}"; ${WRITE_REVIEW}`;
    const project = createShellProject({ agent, files: { [SAMPLE]: 'PRIVATE\n', 'rules.txt': 'The rules.\n' } });
    const config = JSON.parse(project.read('trialbook.jsonc'));
    config.hosts.shell.command.push('{root}', '--rules={root}/rules.txt');
    project.write({ 'trialbook.jsonc': config });

    const run = await evaluate(project, ['--isolate']);
    expect(run.trial().verdict).toBe('pass');
    expect(run.evidence(run.trial().answer)).toBe('The rules.\n');
    expect(run.stderr).toMatch(/^eval .* · isolated · /m);
  });

  test('a host starts through a chain of links in HOME, and sees nothing that lies beside them', async () => {
    const project = createShellProject();
    const at = (path) => join(project.home, path);
    writeFiles(project.home, {
      'versions/2/agent': `#!/bin/sh\nls "${at('shims')}" "${at('versions')}/2"; ${WRITE_REVIEW}\n`,
      'versions/2/private.txt': '',
      'shims/private.txt': '',
    });
    mkdirSync(at('bin'));
    symlinkSync('2', at('versions/current'));
    symlinkSync('../versions/current/agent', at('shims/agent'));
    symlinkSync(at('shims/agent'), at('bin/agent'));
    project.env.PATH = `${at('bin')}:${project.env.PATH}`;
    const config = JSON.parse(project.read('trialbook.jsonc'));
    project.write({ 'trialbook.jsonc': { ...config, hosts: { shell: { command: ['agent'] } } } });

    const run = await evaluate(project, ['--isolate']);
    expect(run.trial().verdict).toBe('pass');
    expect(run.evidence(run.trial().answer)).toBe(`~/shims:\nagent\n\n~/versions/2:\nagent\n`);
  });
});
