import { expect, test } from 'vitest';
import { formatRepeatCommand, listArmChoices } from '../../src/data/repeat-command.ts';

const CONFIG = { trials: 3, maxSessions: 15 };

/** The command on the page of the last arm. Each arm is `[its spec, the host, the model, the confinement and the commit that it ran with]`. */
function repeat(arms, { meta, ...more } = {}) {
  const runs = arms.map(([, host, requestedModel, confinement, commit], arm) => ({
    commit,
    confinement,
    host,
    requestedModel,
    experiment: arms.length > 1 ? { id: 'e', arm, arms: arms.map(([spec]) => spec) } : undefined,
  }));
  const { host, requestedModel, commit, experiment } = runs.at(-1);
  const report = {
    formatVersion: 2,
    meta: { host, requestedModel, commit, config: CONFIG, ...meta },
    scenarios: { a: {} },
    experiment,
    ...more,
  };
  return formatRepeatCommand(report, listArmChoices(runs.at(-1), runs))
    .replace('trialbook ', '')
    .replace(' --trials 3 --max-sessions 15', '')
    .replace(' --scenario a', '');
}

const [one, two] = [{ name: 'one' }, { name: 'two' }];

test.each([
  [[one, 'b'], [{ ...two, host: 'c' }, 'c'], '--host b --arm name=one --arm name=two,host=c'],
  [[{ ...one, host: 'c' }, 'c'], [two, 'b'], '--host b --arm name=one,host=c --arm name=two'],
  [[one, 'b', 'x'], [{ ...two, model: 'y' }, 'b', 'y'], '--host b --model x --arm name=one --arm name=two,model=y'],
  [[one, 'b', 'x'], [{ ...two, host: 'c' }, 'c', 'y'], '--host b --arm name=one,model=x --arm name=two,host=c,model=y'],
  [[one, 'b'], [{ ...two, host: 'c' }, 'c', 'y'], '--host b --arm name=one --arm name=two,host=c,model=y'],
])('each arm gets the host and the model that it had: %j, %j', (base, candidate, flags) => {
  expect(repeat([base, candidate])).toBe(`eval ${flags}`);
});

test.each([
  ['base', 'candidate', '--against HEAD'],
  ['old', 'new', '--arm name=old,harness=HEAD --arm name=new'],
])('arms named %s and %s keep their names', (base, candidate, flags) => {
  const arms = [
    [{ name: base, harness: 'HEAD' }, 'b'],
    [{ name: candidate }, 'b'],
  ];
  expect(repeat(arms)).toBe(`eval --host b ${flags}`);
});

test.each([
  ['HEAD', 'aaaaaaaaaaaa'],
  ['none', 'none'],
  ['./other', './other'],
])('the harness %s is repeated as %s, in either place', (harness, spelt) => {
  const arms = [
    [{ ...one, harness }, 'b', undefined, undefined, 'a'.repeat(40)],
    [two, 'b', undefined, undefined, 'b'.repeat(40)],
  ];
  expect(repeat(arms)).toBe(`eval --host b --arm name=one,harness=${spelt} --arm name=two`);
  expect(repeat(arms.toReversed())).toBe(`eval --host b --arm name=two --arm name=one,harness=${spelt}`);
});

test.each([
  [{ meta: { confinement: 'none', hostVersion: '1.0.0' } }, 'eval --host b --no-isolate'],
  [{ meta: { confinement: 'none' } }, 'eval --host b'],
  [{ meta: { confinement: 'sessions' } }, 'eval --host b'],
  [{ meta: { confinement: 'all' } }, 'eval --host b --isolate'],
  [{ meta: { isolated: true } }, 'eval --host b --isolate'],
  [{ meta: { confinement: 'all' }, derivedFrom: { kind: 'regrade', runs: ['r'] } }, 'regrade r --isolate'],
  [{ meta: { scripted: true, judge: { host: 'codex' } } }, 'eval --host b --judge'],
  [{ meta: { config: { ...CONFIG, maxCostUsd: 2, concurrency: 1 } } }, 'eval --host b --max-cost 2 --concurrency 1'],
  [{ meta: { judge: { host: 'codex' } } }, 'eval --host b'],
  [{ gate: 'failed' }, 'eval --fail-on-regression --host b'],
  [{ shard: { index: 2, count: 3 } }, 'eval --host b --shard 2/3'],
])('a run with %j is repeated by %s', (facts, command) => {
  expect(repeat([[{}, 'b']], facts)).toBe(command);
});

test('an arm on a command host does not turn off the confinement of the arm beside it', () => {
  const arms = [
    [one, 'codex', undefined, 'sessions'],
    [{ ...two, host: 'script' }, 'script', undefined, 'none'],
  ];
  expect(repeat(arms, { meta: { confinement: 'none' } })).toBe(
    'eval --host codex --arm name=one --arm name=two,host=script',
  );
});
