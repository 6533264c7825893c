import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createHostProject, HOSTS } from '../../support/hosts.ts';
import { startModel } from '../../support/model.ts';
import { writeFiles } from '../../support/project.ts';
import { evaluate, inSample, listFiles, REVIEW, task } from '../support.ts';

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

const DELETION = `diff --git a/old.txt b/old.txt
deleted file mode 100644
--- a/old.txt
+++ /dev/null
@@ -1 +0,0 @@
-old
`;

describe.each(HOSTS)('$title', (host) => {
  test("plays samples byte for byte through the host's tools, with nothing of the user's", async () => {
    await using provider = await startModel();
    const project = createHostProject(host, provider, {
      scenarios: [task('review', { checks: [{ type: 'file-contains', path: 'review.md', pattern: 'quantity' }] })],
      files: {
        ...inSample('pass-good', SAMPLE),
        'eval/review.samples/fail-deletes.patch': DELETION,
        'eval/fixture/old.txt': 'old\n',
      },
    });
    const broken = [
      '.claude/settings.json',
      '.config/opencode/opencode.json',
      '.local/share/opencode/opencode.db',
      '.codex/config.toml',
      '.gemini/settings.json',
      '.copilot/config.json',
    ];
    writeFiles(project.home, Object.fromEntries(broken.map((path) => [path, '{ broken'])));
    // Even a proxy for plain HTTP must not come between the host and loopback.
    const env = { HTTP_PROXY: provider.url, NO_PROXY: '' };

    const run = await evaluate(project, ['--model', 'scripted/pass-good,fail-deletes', '--trials', '2', '--keep'], {
      env,
    });
    const [good, deletes] = [0, 1].map((i) => run.trial('review', i));
    expect(good).toMatchObject({ verdict: 'pass', model: 'scripted', tokens: 0, cost: 0 });
    expect(good.warnings).toBeUndefined();
    expect(good.changes.map(({ path }) => path).sort()).toEqual(Object.keys(SAMPLE).sort());
    for (const [path, content] of Object.entries(SAMPLE)) {
      expect(readFileSync(join(good.sandbox, path)).equals(Buffer.from(content)), path).toBe(true);
      expect(Boolean(statSync(join(good.sandbox, path)).mode & 0o100), path).toBe(path === 'bin/run.sh');
    }
    expect(run.events()).toContainEqual(expect.objectContaining({ tool: 'write', target: 'review.md', status: 'ok' }));
    const written = run.events().flatMap(({ tool, target }) => (['write', 'edit'].includes(tool) ? target : []));
    expect(written.sort()).toEqual(Object.keys(SAMPLE).sort());
    expect(deletes).toMatchObject({ verdict: 'fail', changes: [{ path: 'old.txt', change: 'deleted' }] });
    expect(provider.requests).toEqual([]);
    expect(listFiles(project.home).sort()).toEqual(broken.map((path) => join(project.home, path)).sort());
  });
});
