import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { applyPatch } from '../../runner/sandbox/apply.ts';
import { listSandbox, readBaseline } from '../../runner/sandbox/baseline.ts';
import { freezeChanges } from '../../runner/sandbox/freeze.ts';
import { clearPath, layFiles } from '../../runner/sandbox/overlay.ts';
import { createPatch, fingerprintOutcome } from '../../runner/sandbox/patch.ts';
import { fingerprintTree, scanFolder } from '../../runner/sandbox/scan.ts';
import { Workspace } from '../../runner/sandbox/workspace.ts';
import { createRedactor } from '../../runner/store/redact.ts';
import { createFolder, REPOSITORY } from '../support/project.ts';

const workspace = new Workspace(REPOSITORY);
afterAll(() => workspace.close());

const name = fc.constantFrom('a', 'b', 'my é', '-n', 'q"t', 'back\\slash', 'new\nline', '.gitattributes', 'b b/b');
const text = fc.array(fc.constantFrom('x', 'é', '\n', '\r\n', ' ', '* text eol=crlf', '\\', 'diff --git a/a a/a\n'));
const content = fc.oneof(
  text.map((parts) => Buffer.from(parts.join(''))),
  fc.uint8Array().map((bytes) => Buffer.from(bytes)),
);
const path = fc.array(name, { minLength: 1, maxLength: 2 }).map((names) => names.join('/'));
const tree = fc.array(
  fc.record({ path, content, executable: fc.boolean(), link: fc.option(fc.constantFrom('.', 'gone é'), { freq: 2 }) }),
  { maxLength: 5 },
);

function plant(...trees) {
  const folder = createFolder();
  for (const file of trees.flat()) {
    if (file.link && file.executable) symlinkSync(file.link, clearPath(folder, file.path));
    else layFiles(folder, [file]);
  }
  return folder;
}

test('a patch turns any baseline into any outcome', async () => {
  const property = fc.asyncProperty(tree, tree, tree, async (kept, before, after) => {
    const [start, folder, replay] = [plant(kept, before), plant(kept, after), plant(kept, before)];
    const baseline = await readBaseline(start, await listSandbox(workspace, start, []));
    const frozen = await freezeChanges(folder, baseline);
    const patch = await createPatch(workspace, { folder, baseline }, frozen, createRedactor([]));
    expect(patch.state).toBe('whole');
    expect(await applyPatch(workspace, replay, patch.content)).toBeUndefined();
    expect(fingerprintTree(scanFolder(replay).tree)).toBe(fingerprintTree(scanFolder(folder).tree));
    expect(fingerprintOutcome(baseline, await freezeChanges(replay, baseline))).toBe(patch.outcome);
  });
  await fc.assert(property, { seed: 14, numRuns: 150 });
});

test.each(['../outside', '.git/hooks/pre-commit', 'link/outside'])('a patch cannot write %s', async (target) => {
  const folder = createFolder();
  symlinkSync(createFolder(), join(folder, 'link'));
  const patch = `diff --git a/${target} b/${target}\nnew file mode 100644\n--- /dev/null\n+++ b/${target}\n@@ -0,0 +1 @@\n+x\n`;
  expect(await applyPatch(workspace, folder, Buffer.from(patch))).toMatch(/invalid path|beyond a symbolic link/);
});
