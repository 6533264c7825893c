import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as api from '../../runner/index.ts';
import { createShellProject, REPOSITORY } from '../support/project.ts';

test('the manual names every export', () => {
  const manual = readFileSync(join(REPOSITORY, 'docs/api.md'), 'utf8');
  expect(Object.keys(api)).toContain('runEval');
  expect(Object.keys(api).filter((name) => !new RegExp(`\`${name}[\`(]`).test(manual))).toEqual([]);
});

test('a run is stored, found and compared as the CLI does it', async () => {
  const project = createShellProject();
  const first = await api.runEval({ path: project.root, trials: 2, label: 'first' });
  const second = await api.runEval({ path: project.root, trials: 2 });
  expect(api.summarizeRun(first.run.report)).toMatchObject({ passed: 2, graded: 2, status: 'complete' });
  expect((await api.findRun('first', project.root)).folder).toBe(first.run.folder);
  expect((await api.listRuns(project.root)).runs).toEqual([
    api.readRun(second.run.folder),
    api.readRun(first.run.folder),
  ]);
  expect(await api.compareRuns(first.run, second.run)).toEqual(
    (await project.json(['compare', 'first', 'latest'])).json,
  );
});

test('a signal ends the run, which is stored as interrupted', async () => {
  const project = createShellProject({ agent: 'sleep 600' });
  const controller = new AbortController();
  const onEvent = ({ type }) => type === 'trial-start' && controller.abort();
  const { run } = await api.runEval({ path: project.root, signal: controller.signal, onEvent });
  expect(run.report.status).toBe('interrupted');
});

test.each([
  [{ trials: 0 }, 'options.trials: '],
  [{ concurrency: Number.NaN }, 'options.concurrency: '],
  [{ shard: { index: 3, count: 2 } }, 'options.shard: index exceeds count'],
  [{ label: 'latest' }, 'options.label: '],
  [{ maxCostUsd: 1 }, '"maxCostUsd"'],
])('%o is refused before any trial', async (options, words) => {
  const project = createShellProject();
  const thrown = await api.runEval({ path: project.root, ...options }).catch((reason) => reason);
  expect(thrown).toBeInstanceOf(api.InputError);
  expect(thrown.message).toContain(words);
  expect((await api.listRuns(project.root)).runs).toEqual([]);
});
