import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Draft, sweepDrafts } from '../../runner/disk/draft.ts';
import { createFolder, createProject, REPOSITORY, writeFiles } from '../support/project.ts';

const BEFORE = { changed: 'old', removed: 'old' };
const AFTER = { changed: 'new', 'deep/added': 'new' };

const CHANGE = `const { changeFiles } = await import(${JSON.stringify(join(REPOSITORY, 'runner/disk/draft.ts'))});
changeFiles(process.cwd(), [{ path: 'deep/added', content: 'new' }, { path: 'removed' }, { path: 'changed', content: 'new' }]);`;

const readTree = (root) =>
  Object.fromEntries(
    readdirSync(root, { recursive: true })
      .filter((path) => path !== 'deep')
      .map((path) => [path, readFileSync(join(root, path), 'utf8')]),
  );

async function changeUntil(step) {
  const project = createProject(BEFORE);
  const flags = ['--import', join(REPOSITORY, 'bench/faults/tripwire.ts'), '--input-type=module', '-e', CHANGE];
  const { signal } = await project.exec(process.execPath, flags, { env: { FAULT_STEP: String(step) } });
  return { root: project.root, wasKilled: signal === 'SIGKILL' };
}

test('a kill at any step leaves all of a change or none after the sweep, and never costs a later edit', async () => {
  let [step, halfWay] = [0, undefined];
  for (let wasKilled = true, root = ''; wasKilled; ) {
    ({ root, wasKilled } = await changeUntil(++step));
    const hasBegun = existsSync(join(root, 'deep/added'));
    if (hasBegun) halfWay ??= step;
    sweepDrafts(root);
    expect(readTree(root), `step ${step}`).toEqual(hasBegun ? AFTER : BEFORE);
  }

  const { root } = await changeUntil(halfWay);
  writeFiles(root, { changed: 'edited', removed: 'edited' });
  sweepDrafts(root);
  expect(readTree(root)).toEqual({ 'deep/added': 'new', changed: 'edited', removed: 'edited' });
});

test("the sweep leaves a living process's draft, and a user's own hidden files", () => {
  const root = createFolder();
  writeFiles(root, { '.notes.2024.draft/idea': 'mine' });
  const draft = new Draft(root);
  const staged = draft.stageFile('new');
  sweepDrafts(root);
  draft.commit([{ path: 'file', staged }]);
  draft.close();
  expect(readdirSync(root).sort()).toEqual(['.notes.2024.draft', 'file']);
});

test.each(['../escaped', '.git/hooks/post-checkout', 'link/escaped'])('a cloned draft cannot write %s', (path) => {
  const outside = createFolder();
  const root = join(outside, 'clone');
  const draft = '.trialbook-0123456789ab.draft';
  writeFiles(root, {
    [`${draft}/0.earlier`]: '',
    [`${draft}/1`]: 'planted',
    [`${draft}/moves.json`]: [{ path, staged: '1' }],
  });
  symlinkSync(outside, join(root, 'link'));
  sweepDrafts(root);
  expect([readdirSync(outside), readdirSync(root)]).toEqual([['clone'], ['link']]);
});
