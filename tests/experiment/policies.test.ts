import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { fixedTrials } from '../../runner/experiment/policies/fixed.ts';
import { randomHalves } from '../../runner/experiment/policies/halves.ts';
import { nameJob } from '../../runner/experiment/policies/policy.ts';
import { sweepUntilSettled } from '../../runner/experiment/policies/sweeps.ts';
import { runSchedule } from '../../runner/experiment/schedule.ts';
import { Meter } from '../../runner/spending/meter.ts';
import { dealSlots } from '../../runner/store/slots.ts';

const mark = (names) => names.map((name) => ({ name, checks: [] }));
const settle = (names = ['a'], arms = 2) => sweepUntilSettled({ scenarios: mark(names), arms, margin: 0.1, seed: 1 });
const halve = (scenarios = ['a'], sections = 4) => randomHalves({ scenarios: mark(scenarios), sections, seed: 1 });

/** Runs a policy through the real scheduler. `decide` gives a job's verdict, and may take its time. */
async function schedule(policy, decide, options = {}) {
  const results = [];
  let standings = [];
  const { cause } = await runSchedule({
    policy,
    earlier: [],
    concurrency: 4,
    sessions: 1000,
    proven: Promise.resolve(),
    signal: new AbortController().signal,
    runsAlone: () => false,
    onEnd: (job, trial) => results.push({ job, trial }),
    onEvidence(latest) {
      standings = latest;
    },
    attempt: async (job) => ({
      trial: { i: job.i, round: job.round, verdict: await decide(job), cost: options.price },
    }),
    ...options,
  });
  return { cause, results, verdicts: standings.map(({ verdict, isReached }) => isReached && verdict) };
}

test('fixed trials asks for each job that has no result, once', async () => {
  const property = fc.property(
    fc.integer({ min: 1, max: 4 }),
    fc.integer({ min: 1, max: 5 }),
    fc.array(fc.boolean()),
    (arms, trials, over) => {
      const policy = fixedTrials(dealSlots(['a', 'b'], trials), arms);
      const all = policy.next([], []);
      expect(new Set(all.map(nameJob)).size).toBe(2 * arms * trials);
      const results = all.filter((_, at) => over[at]).map((job) => ({ job: { ...job } }));
      expect(policy.next(results, [])).toEqual(all.filter((_, at) => !over[at]));
    },
  );
  await fc.assert(property, { seed: 12, numRuns: 100 });
});

describe('until settled', () => {
  test.each([1, 4, 64])('a scenario that broke takes four pairs and no more, with %i at once', async (concurrency) => {
    const { cause, results, verdicts } = await schedule(settle(), ({ arm }) => (arm === 0 ? 'pass' : 'fail'), {
      concurrency,
    });
    expect([cause, verdicts, results.length]).toEqual(['settled', ['regressed'], 8]);
  });

  test('one flaky trial is not followed up for ever', async () => {
    const decide = ({ scenario, arm, i }) => (scenario === 'b' && arm === 1 && i === 0 ? 'fail' : 'pass');
    const { verdicts, results } = await schedule(settle(['a', 'b', 'c']), decide);
    expect(verdicts).toEqual(['no-worse']);
    expect(results.length).toBeLessThan(150);
  });

  test('a scenario in which nothing applies drops out', async () => {
    const { verdicts, results } = await schedule(
      settle(['a', 'b']),
      ({ scenario }) => (scenario === 'b' ? 'not-applicable' : 'pass'),
      { concurrency: 1 },
    );
    expect(verdicts).toEqual(['no-worse']);
    expect(results.filter(({ job }) => job.scenario === 'b')).toHaveLength(16);
  });

  test('an improvement waits for three sweeps, and a drop that they find outranks it', async () => {
    const decide = ({ scenario, arm }) => ((scenario === 'j') === (arm === 0) ? 'pass' : 'fail');
    expect((await schedule(settle([...'abcdefghij']), decide)).verdicts).toEqual(['regressed']);
  });

  test('a candidate that is settled gets no more trials, and the rest share those of the base', async () => {
    const { verdicts, results } = await schedule(settle(['a'], 4), ({ arm }) => (arm === 1 ? 'fail' : 'pass'), {
      concurrency: 1,
    });
    const counts = [0, 1, 2, 3].map((arm) => results.filter(({ job }) => job.arm === arm).length);
    expect(verdicts).toEqual(['regressed', 'no-worse', 'no-worse']);
    // Three candidates raise the threshold to 60. The base runs until the first is settled, and then rests.
    expect(counts).toEqual([5, 5, 52, 52]);
  });

  test('pairs count in the order in which they started', () => {
    const policy = settle();
    const [slow] = policy.next([], []).toSorted((a, b) => a.arm - b.arm);
    const results = [{ job: { ...slow, arm: 1 }, trial: { verdict: 'pass' } }];
    for (let pair = 0; pair < 5; pair++) {
      for (const job of policy.next(results, [slow]))
        results.push({ job, trial: { verdict: job.arm === 0 ? 'pass' : 'fail' } });
    }
    expect(policy.measure(results)[0].evidence).toBe(1);
    results.push({ job: slow, trial: { verdict: 'pass' } });
    expect(policy.measure(results)[0].evidence).toBeCloseTo(32.64, 2);
  });

  test('a pair with an outage is run again, and a scenario that keeps having them is given up', async () => {
    const lost = ({ scenario, arm, i }) => arm === 1 && (scenario === 'b' || i === 1);
    const { cause, verdicts, results } = await schedule(
      settle(['a', 'b']),
      (job) => (lost(job) ? 'infra-error' : 'pass'),
      { concurrency: 1 },
    );
    expect([cause, verdicts]).toEqual(['outage', [false]]);
    expect(results.filter(({ job }) => job.scenario === 'b')).toHaveLength(10);
    const earlier = results.map((result) => ({ ...result, isEarlier: true }));
    expect((await schedule(settle(['a', 'b']), () => 'pass', { earlier })).verdicts).toEqual(['no-worse']);
  });

  test.each([
    ['sessions, with no half pair', { sessions: 7 }, 6],
    ['cost, with no half pair', { meter: new Meter({ maxCostUsd: 5 }), price: 1 }, 4],
    ['sessions that report no cost', { meter: new Meter({ maxCostUsd: 5, maxUnpriced: 8 }) }, 7],
  ])('stops at the cap on %s', async (_, caps, sessions) => {
    const { cause, results } = await schedule(settle(), () => 'pass', { concurrency: 1, ...caps });
    expect([cause, results.length]).toEqual(['cap', sessions]);
  });
});

describe('random halves', () => {
  test('each tossed section is in one trial of a pair, and one that is found stays in both', async () => {
    const { cause, verdicts, results } = await schedule(halve(), ({ round }) =>
      round.without.includes(2) ? 'fail' : 'pass',
    );
    expect([cause, verdicts]).toEqual(['settled', [false, false, 'needed', false]]);
    const pairs = [...Map.groupBy(results, ({ job }) => job.round.index).values()].map((pair) =>
      pair.map(({ job }) => job.round),
    );
    for (const [one, other] of pairs) expect([...one.without, ...other.without].sort()).toEqual(one.tossed);
    expect([pairs[0][0].tossed, pairs.at(-1)[0].tossed]).toEqual([
      [0, 1, 2, 3],
      [0, 1, 3],
    ]);
  });

  test('a scenario that needs five sections at once shows them all', async () => {
    const { verdicts } = await schedule(halve(['a'], 8), ({ round }) =>
      round.without.some((index) => index < 5) ? 'fail' : 'pass',
    );
    expect(verdicts).toEqual([...Array(5).fill('needed'), false, false, false]);
  });

  test.each(['not-applicable', 'fail'])(
    'a check that is always %s beside passing trials does not keep it going',
    async (verdict) => {
      const policy = randomHalves({ scenarios: [{ name: 'a', checks: ['idle'] }], sections: 4, seed: 1 });
      const attempt = async ({ i, round }) => ({
        trial: { i, round, verdict: 'pass', checks: [{ index: 0, verdict, scored: false, evidence: {} }] },
      });
      const { cause, results } = await schedule(policy, undefined, { attempt });
      expect(cause).toBe('settled');
      expect(results.length).toBeLessThan(60);
    },
  );

  const halveChecks = (verdict, decide, seed) =>
    schedule(randomHalves({ scenarios: [{ name: 'a', checks: ['rule'] }], sections: 4, seed }), undefined, {
      attempt: async ({ i, round }) => ({
        trial: {
          i,
          round,
          verdict,
          checks: [{ index: 0, verdict: decide(round.without, i), scored: false, evidence: {} }],
        },
      }),
    });

  test.each(['pass', 'fail'])(
    'a rule that applies only with one section shows the other that it needs, in trials that %s',
    async (verdict) => {
      const decide = (without) => (without.includes(0) ? 'not-applicable' : without.includes(1) ? 'fail' : 'pass');
      for (const seed of [1, 2, 3, 4, 5])
        expect(await halveChecks(verdict, decide, seed)).toMatchObject({
          cause: 'settled',
          verdicts: [false, 'needed', false, false],
        });
    },
  );

  test('a scenario that never passes ends, though its check comes and goes', async () => {
    const { cause } = await halveChecks('fail', (_, i) => ((i * i) % 7 < 2 ? 'pass' : 'fail'), 1);
    expect(cause).toBe('settled');
  });

  test.each(['pass', 'fail'])('it ends by itself when every trial is a %s', async (verdict) => {
    const { cause, results } = await schedule(halve(['a', 'b']), () => verdict);
    expect(cause).toBe('settled');
    expect(results.length).toBeLessThan(60);
  });
});

test.each([
  ['until settled', () => settle(['a', 'b', 'c'], 3)],
  ['random halves', () => halve(['a', 'b'])],
])('%s goes on from stored results as it would have without a break', async (_, create) => {
  const property = fc.property(fc.array(fc.boolean(), { minLength: 1, maxLength: 60 }), (passes) => {
    const policy = create();
    const results = [];
    for (const passed of passes) {
      const [job] = policy.next(results, []);
      if (job) results.push({ job, trial: { verdict: passed ? 'pass' : 'fail', round: job.round } });
    }
    const stored = results
      .map(({ job: { role: _role, ...job }, trial }) => ({ job, trial, isEarlier: true }))
      .reverse();
    expect(create().next(stored, [])).toEqual(policy.next(results, []));
  });
  await fc.assert(property, { seed: 3, numRuns: 60 });
});
