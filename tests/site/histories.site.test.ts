import { existsSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createProject } from '../support/project.ts';
import { storeRun } from './stored-runs.ts';

const OUTAGE = { verdict: 'infra-error', fault: 'host', error: 'It crashed.' };
const anyTrials = fc.array(fc.constantFrom('pass', 'pass', 'fail', 'timeout', OUTAGE), { minLength: 1, maxLength: 3 });
const anyRun = fc.record({
  kind: fc.constantFrom('whole', 'whole', 'part', 'outage', 'other model', 'rename', 'regrade', 'cut short'),
  trials: fc.array(anyTrials, { minLength: 3, maxLength: 3 }),
  pick: fc.nat(2),
});
const HISTORIES = await fc.sample(fc.array(anyRun, { minLength: 5, maxLength: 9 }), { seed: 29, numRuns: 5 });

const count = (trials) => [
  trials.filter((one) => one === 'pass').length,
  trials.filter((one) => one !== OUTAGE).length,
];
const readText = (html) => html.replace(/<[^>]+>/g, ' ').replace(/\s+/g, ' ');

/** Stores the runs, and works out by plain counting which trials stand for each scenario on the main model. */
async function storeHistory(root, history) {
  const names = ['a', 'b', 'c'];
  const standing = new Map();
  const stored = [];
  let last = {};
  for (const [at, { kind, trials, pick }] of [
    { kind: 'whole', trials: Array(3).fill(['fail']) },
    ...history,
  ].entries()) {
    if (kind === 'rename') names[pick] += 'x';
    const isPart = ['part', 'other model'].includes(kind);
    const own = kind === 'regrade' ? Object.keys(last.scenarios) : isPart ? [names[pick]] : names;
    // A renamed scenario and a regrade always have a grade, so that the main model has one for every scenario.
    const fill = (name, index) =>
      kind === 'outage'
        ? [OUTAGE]
        : kind === 'regrade' || !standing.has(name)
          ? ['fail', ...trials[index]]
          : trials[index];
    const scenarios = Object.fromEntries(own.map((name, index) => [name, fill(name, index)]));
    const meta =
      kind === 'regrade'
        ? last.meta
        : { suite: [...names], wholeSuite: !isPart, ...(kind === 'other model' && { model: 'test/other' }) };
    const run = await storeRun(root, {
      day: at + 1,
      scenarios,
      meta,
      status: kind === 'cut short' ? 'interrupted' : 'complete',
      ...(kind === 'regrade' && { derivedFrom: { kind: 'regrade', runs: [last.id] } }),
    });
    stored.push({ ...run, scenarios });
    if (kind === 'other model' || kind === 'cut short') continue;
    if (kind !== 'regrade') last = { ...run, scenarios, meta };
    for (const [name, all] of Object.entries(scenarios)) if (count(all)[1] > 0) standing.set(name, count(all));
  }
  return { stored, standing: new Map(names.map((name) => [name, standing.get(name)])) };
}

test.each(HISTORIES.map((history) => [history.map(({ kind }) => kind).join(', '), history]))(
  'every figure is a count of stored trials, before and after pruning: %s',
  async (_, history) => {
    const project = createProject({ 'trialbook.jsonc': { content: 'content' } });
    const { stored, standing } = await storeHistory(project.root, history);
    const total = (counts) => [0, 1].map((side) => counts.reduce((sum, one) => sum + one[side], 0)).join('/');
    const page = (route) => readText(project.read(`.trialbook/site/${route}index.html`));
    for (const prune of [false, true]) {
      if (prune) await project.run(['prune', '--keep', '1', '--yes'], { reject: true });
      await project.run(['site'], { reject: true });
      const all = total([...standing.values()]);
      expect(project.read('.trialbook/site/badge.svg')).toContain(`${all} passed`);
      expect(page('')).toContain(` ${all} `);
      for (const [name, counts] of standing) {
        expect(page(`scenarios/${name}/`)).toContain(`Passed ${counts.join('/')} `);
        expect(page('scenarios/')).toContain(` ${name} ${counts.join('/')} `);
      }
      const listed = (await project.json(['runs'])).json;
      for (const { id, scenarios } of stored.filter(({ folder }) => existsSync(folder))) {
        const own = total(Object.values(scenarios).map(count));
        const { passed, graded } = listed.find(({ runId }) => runId === id);
        expect(`${passed}/${graded}`).toBe(own);
        if (graded > 0) expect(page(`runs/${id}/`)).toContain(` ${own} `);
      }
    }
  },
);

test('renaming a failing scenario does not turn the badge green', async () => {
  const project = createProject({ 'trialbook.jsonc': { content: 'content' } });
  await storeRun(project.root, {
    day: 1,
    scenarios: { a: ['pass'], b: ['fail'] },
    meta: { suite: ['a', 'b'], wholeSuite: true },
  });
  await storeRun(project.root, { day: 2, scenarios: { a: ['pass'] }, meta: { suite: ['a', 'renamed'] } });
  expect((await project.run(['runs'])).stdout).toContain('1 scenario passing, 1 not run yet');
});
