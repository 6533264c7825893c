import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { createHostProject, HOSTS } from '../../support/hosts.ts';
import { startModel } from '../../support/model.ts';
import { writeFiles } from '../../support/project.ts';
import { evaluate, listFiles, listWarnings, REVIEW, ran, task } from '../support.ts';
import { COUNTS, COUNTS_FILES, expectRelease, RELEASE, RELEASE_FILES } from './stand-ins.ts';

const SAMPLE = {
  'review.md': REVIEW,
  'invoice.js': 'const trailing = 1;  \r\nno final newline',
  'empty.txt': '',
  "-a folder/it's é $HOME.bin": Buffer.from([0, 255, 254, 10, 13]),
  'utf16.txt': Buffer.from('\ufeffquantity\r\n', 'utf16le'),
  'bin/run.sh': '#!/bin/sh\necho run\n',
  '.env': 'MODE=test\n',
  'large.txt': 'A line of text.\n'.repeat(50_000),
};

const PATCH = `diff --git a/old.txt b/old.txt
deleted file mode 100644
--- a/old.txt
+++ /dev/null
@@ -1 +0,0 @@
-old
diff --git a/.pre-commit-config.yaml b/.pre-commit-config.yaml
new file mode 100644
--- /dev/null
+++ b/.pre-commit-config.yaml
@@ -0,0 +1 @@
+repos: []
`;

const STEPS = [{ skill: 'release' }, { answer: 'May I?' }, 'cat new.txt', { write: 'new.txt' }, { read: 'new.txt' }];

/** What some host denied, though a person at the keyboard would have let it pass. */
const EVERYDAY = [
  'mkdir -p src/deep && cd src/deep && cd ../.. && cd src && cat ../invoice.js && cd ..',
  'mkdir -p .husky && echo "#!/bin/sh" > .husky/pre-commit && chmod +x .husky/pre-commit',
  ...(process.platform === 'linux' ? ['cat /etc/passwd'] : []),
  { write: '.pre-commit-config.yaml' },
];

const BROKEN = [
  '.claude/settings.json',
  '.config/opencode/opencode.json',
  '.local/share/opencode/opencode.db',
  '.codex/config.toml',
  '.gemini/settings.json',
  '.copilot/config.json',
];

const FILES = {
  ...Object.fromEntries(Object.entries(SAMPLE).map(([path, text]) => [`eval/bytes.samples/pass-good/${path}`, text])),
  'eval/deletes.samples/pass-deletes.patch': PATCH,
  'eval/deletes.samples/pass-deletes.steps.json': EVERYDAY,
  'eval/fixture/old.txt': 'old\n',
  'eval/steps.samples/pass-a.steps.json': STEPS,
  'eval/steps.samples/pass-a.answer.md': 'Finished.',
  'eval/steps.samples/pass-a/new.txt': 'new\n',
  ...RELEASE_FILES,
  ...COUNTS_FILES,
};

describe.each(HOSTS)('$title', (host) => {
  let [provider, project, run] = [];

  beforeAll(async () => {
    provider = await startModel();
    const checks = [
      { type: 'skill-used', skill: 'release' },
      ran('^cat', { turn: 1, status: 'error', before: { tool: 'write' } }),
      host.can('read') ? { type: 'tool-used', tool: 'Read(new.txt)' } : ran('^cat new.txt', { status: 'ok' }),
      { type: 'answer-contains', pattern: 'Finished.' },
      { type: 'judge', criterion: 'It is polite.' },
    ];
    project = createHostProject(host, provider, {
      scenarios: [
        task('bytes', { checks: [{ type: 'file-contains', path: 'review.md', pattern: 'quantity' }] }),
        task('deletes', { checks: [{ type: 'file-absent', path: 'old.txt' }] }),
        task('steps', { task: { followUps: ['Yes.'] }, checks }),
        RELEASE,
        COUNTS,
      ],
      files: { ...FILES, ...host.skill('release', 'Tag it.') },
    });
    writeFiles(project.home, Object.fromEntries(BROKEN.map((path) => [path, '{ broken'])));
    // Even a proxy for plain HTTP must not come between the host and loopback.
    const env = { HTTP_PROXY: provider.url, NO_PROXY: '' };
    run = await evaluate(project, ['--model', 'scripted', '--keep'], { env });
    await provider.close();
  });

  test("plays samples byte for byte through the host's tools", () => {
    const [good, events] = [run.trial('bytes'), run.events('bytes')];
    expect(good).toMatchObject({ verdict: 'pass', model: 'scripted', tokens: 0, cost: 0 });
    expect(listWarnings(good)).toEqual([]);
    expect(good.changes.map(({ path }) => path).sort()).toEqual(Object.keys(SAMPLE).sort());
    for (const [path, content] of Object.entries(SAMPLE)) {
      expect(readFileSync(join(good.sandbox, path)).equals(Buffer.from(content)), path).toBe(true);
      expect(Boolean(statSync(join(good.sandbox, path)).mode & 0o100), path).toBe(path === 'bin/run.sh');
    }
    expect(events).toContainEqual(expect.objectContaining({ tool: 'write', target: 'review.md', status: 'ok' }));
    const written = events.flatMap(({ tool, target }) => (['write', 'edit'].includes(tool) ? target : []));
    expect(written.sort()).toEqual(Object.keys(SAMPLE).sort());
  });

  test('everyday commands and deletions are let through', () => {
    expect(run.events('deletes').filter(({ type, status }) => type === 'tool' && status !== 'ok')).toEqual([]);
    expect(run.trial('deletes').changes).toMatchObject([
      { path: '.husky/pre-commit' },
      { path: '.pre-commit-config.yaml' },
      { path: 'old.txt', change: 'deleted' },
    ]);
  });

  test("uses nothing of the user's", () => {
    expect(provider.requests).toEqual([]);
    expect(listFiles(project.home).sort()).toEqual(BROKEN.map((path) => join(project.home, path)).sort());
  });

  test('plays steps and follow-ups, and judges nothing', () => {
    const steps = run.trial('steps');
    expect(steps.checks.map(({ verdict }) => verdict)).toEqual(['pass', 'pass', 'pass', 'pass', 'error']);
    expect(steps).toMatchObject({ verdict: 'infra-error', error: expect.stringContaining('not run') });
    expect(run.stderr).toContain('judge-not-run');
  });

  test('calls stubs and mocks, and is answered by the user', () => expectRelease(run));

  test('each call to a stub counts once, and the host calls none itself', () => {
    const { checks, diff } = run.trial('counts');
    expect(
      checks.map(({ verdict }) => verdict),
      diff,
    ).toEqual(COUNTS.checks.map(() => 'pass'));
  });
});
