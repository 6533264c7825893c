import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { openSite, readTexts } from '../support/browser.ts';
import { createProject } from '../support/project.ts';
import { nameRun, storeRun } from './stored-runs.ts';

const OUTAGE = { verdict: 'infra-error', fault: 'host', error: 'It crashed.' };
const anyTrials = fc.array(fc.constantFrom('pass', 'pass', 'fail', 'timeout', OUTAGE), { minLength: 1, maxLength: 3 });
const anyRun = fc.record({
  kind: fc.constantFrom(
    'whole',
    'whole',
    'part',
    'outage',
    'other model',
    'rename',
    'regrade',
    'cut short',
    'experiment',
    'experiment cut short',
  ),
  trials: fc.array(anyTrials, { minLength: 3, maxLength: 3 }),
  pick: fc.nat(2),
});
const HISTORIES = await fc.sample(fc.array(anyRun, { minLength: 5, maxLength: 9 }), { seed: 29, numRuns: 6 });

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
    const [day, isCut] = [2 * at + 2, kind.endsWith('cut short')];
    const status = isCut ? 'interrupted' : 'complete';
    const arms = [
      { name: 'base', harness: 'HEAD', runId: nameRun(day - 1) },
      { name: 'candidate', runId: nameRun(day) },
    ];
    const experiment = kind.startsWith('experiment')
      ? { id: nameRun(day), arms, stoppedBecause: isCut ? 'interrupted' : 'complete' }
      : undefined;
    if (experiment) {
      const others = Object.fromEntries(own.map((name, index) => [name, trials[(index + pick) % 3].toReversed()]));
      const base = { day: day - 1, scenarios: others, meta, status, harness: 'Old.\n' };
      stored.push({ ...(await storeRun(root, { ...base, experiment: { ...experiment, arm: 0 } })), scenarios: others });
    }
    const run = await storeRun(root, {
      day,
      scenarios,
      meta,
      status,
      experiment: experiment && { ...experiment, arm: 1 },
      ...(kind === 'regrade' && { derivedFrom: { kind: 'regrade', runs: [last.id] } }),
    });
    stored.push({ ...run, scenarios, base: experiment && stored.at(-1) });
    if (kind === 'other model') continue;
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
    const sum = ({ scenarios }) => total(Object.values(scenarios).map(count));
    const site = await openSite(join(project.root, '.trialbook/site'));
    onTestFinished(site.close);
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
      const kept = stored.filter(({ folder }) => existsSync(folder));
      for (const { id, scenarios, base } of kept) {
        const own = sum({ scenarios });
        const { passed, graded } = listed.find(({ runId }) => runId === id);
        expect(`${passed}/${graded}`).toBe(own);
        if (graded > 0) expect(page(`runs/${id}/`)).toContain(` ${own} `);
        if (!base) continue;
        const cards = [...page(`experiments/${id}/`).matchAll(/ Passed (\S+) /g)].map(([, shown]) => shown);
        expect(cards).toEqual([sum(base), own]);
      }
      if (kept.length < 2) continue;
      const compare = await site.open('compare/');
      await compare.locator('#verdict > *').first().waitFor();
      const query = new URL(compare.url()).searchParams;
      const linked = /compare\/(\?[^"]+)">Compare the two/.exec(project.read('.trialbook/site/index.html'))?.[1];
      if (linked) expect([...query].sort()).toEqual([...new URLSearchParams(linked.replace(/&#?\w+;/, '&'))].sort());
      const pair = ['base', 'candidate'].map((side) => kept.find(({ id }) => id === query.get(side)).scenarios);
      const shared = Object.keys(pair[0]).filter((name) => name in pair[1]);
      expect(
        (await readTexts(compare, '#results summary > :not(.end)'))
          .join(' ')
          .split(/ (?=[abc]x* )/)
          .filter(Boolean)
          .sort(),
      ).toEqual(shared.map((name) => `${name} ${pair.map((side) => count(side[name]).join('/')).join(' → ')}`).sort());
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

test('a scenario that an interrupted run did not reach is still in the suite, and an unknown rule is refused', async () => {
  const project = createProject({ 'trialbook.jsonc': { content: 'content' } });
  const cut = { scenarios: { a: ['pass'], b: [] }, status: 'interrupted', meta: { wholeSuite: true } };
  for (const day of [1, 2]) await storeRun(project.root, { day, ...cut });
  await project.run(['site'], { reject: true });
  expect(project.read('.trialbook/site/scenarios/b/index.html')).toContain('no result yet');
  expect(project.read('.trialbook/site/index.html')).toContain('in the scenarios with a result');

  const site = await openSite(join(project.root, '.trialbook/site'));
  onTestFinished(() => site.close());
  const page = await site.open('compare/?rule=nosuch');
  expect(await page.locator('#verdict .warning').innerText()).toContain('has no rule named "nosuch"');
});

test('a failure in one shard is not hidden by the next, or by an earlier run', async () => {
  const project = createProject({ 'trialbook.jsonc': { content: 'content' } });
  await storeRun(project.root, { day: 1, scenarios: { a: ['pass'], b: ['pass'] } });
  await storeRun(project.root, { day: 2, scenarios: { a: ['fail'], b: [] }, shard: { index: 1, count: 2 } });
  await storeRun(project.root, { day: 3, scenarios: { a: ['pass'], b: ['pass'] }, shard: { index: 2, count: 2 } });
  expect((await project.run(['runs'])).stdout).toContain(
    '1 scenario failing, 1 passing, by the worst of unmerged shards',
  );
  await project.run(['site']);
  expect(project.read('.trialbook/site/badge.svg')).toContain('1/2 passed (unmerged shards)');
});

test('what an interrupted run graded counts, and a lone shard says that it is one', async () => {
  const project = createProject({ 'trialbook.jsonc': { content: 'content' } });
  const passing = { a: ['pass'], b: ['pass'] };
  await storeRun(project.root, { day: 1, scenarios: passing, shard: { index: 2, count: 2 } });
  expect((await project.run(['runs'])).stdout).toContain('All 2 scenarios pass in shard 2/2');
  await storeRun(project.root, { day: 2, scenarios: passing });
  await storeRun(project.root, { day: 3, scenarios: { a: ['fail'], b: [] }, status: 'interrupted' });
  await storeRun(project.root, { day: 4, scenarios: { a: [], b: [] }, status: 'interrupted' });
  expect((await project.run(['runs'])).stdout).toContain('1 scenario failing, 1 passing');
  await storeRun(project.root, { day: 5, scenarios: { a: ['pass'], b: ['pass', 'pass'] }, status: 'interrupted' });
  expect((await project.run(['runs'])).stdout).toContain('No failure so far, with 1 trial not run');
  await project.run(['prune', '--keep', '1', '--yes']);
  expect((await project.json(['runs'])).json.map(({ runId }) => runId)).toEqual([5, 2].map(nameRun));
});
