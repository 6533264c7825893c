import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createRandom } from '../../runner/common/random.ts';
import { fixedTrials } from '../../runner/experiment/policies/fixed.ts';
import { randomHalves } from '../../runner/experiment/policies/halves.ts';
import { sweepUntilSettled } from '../../runner/experiment/policies/sweeps.ts';
import { runSchedule } from '../../runner/experiment/schedule.ts';
import { Judge } from '../../runner/grading/judge/open.ts';
import { Meter } from '../../runner/spending/meter.ts';
import { dealSlots } from '../../runner/store/slots.ts';

const NAMES = ['a', 'b', 'c'];
const MARKED = NAMES.map((name) => ({ name, checks: [] }));
const VOTES = 2;
const fixed = (arms = 1, names = NAMES) => fixedTrials(dealSlots(names, 20), arms);

/** What each command buys: votes on stored work, then the trials of a policy. */
const COMMANDS = {
  eval: { policy: () => fixed() },
  'eval --arm': { policy: () => fixed(3) },
  'eval --until-settled': { policy: () => sweepUntilSettled({ scenarios: MARKED, arms: 2, margin: 0.1, seed: 1 }) },
  'eval --resume': { stored: 12, policy: () => fixed() },
  ablate: {
    policy: () => randomHalves({ scenarios: MARKED, sections: 4, seed: 1 }),
  },
  'regrade, verify or packs audit': { stored: 40 },
};

/** Runs the real scheduler, meter and judge's admission. The bill is kept apart from the meter. A price of 0 is none. */
async function spend({
  command,
  caps,
  price,
  judgePrice,
  spread = 1,
  concurrency,
  sessions = 1000,
  seed = 1,
  ...more
}) {
  const { stored = 0, policy } = COMMANDS[command] ?? command;
  const random = createRandom(seed);
  const meter = new Meter(caps);
  const judge = new Judge({}, {}, { host: { name: 'judge' }, votes: 3 }, meter);
  const bill = { usd: 0, sessions: 0, calls: 0, refused: 0, mostAtOnce: 0 };
  const vary = (least) => least * (1 + (spread - 1) * random());
  const pause = async () => {
    for (let ticks = 40 * random(); ticks > 0; ticks--) await null;
  };
  const vote = async (task) => {
    const close = await judge.admit(task).catch(() => void bill.refused++);
    if (!close) return undefined;
    const each = vary(judgePrice);
    for (let call = 0; call < VOTES; call++) {
      await pause();
      meter.charge('calls', each);
      Object.assign(bill, { usd: bill.usd + each, calls: bill.calls + 1 });
    }
    const spent = { calls: VOTES, cost: VOTES * each };
    close(spent);
    return spent;
  };

  for (let work = 0; work < stored && judgePrice !== undefined; work++) await vote(NAMES[work % 3]);
  if (!policy) return bill;
  let atOnce = 0;
  const ending = await runSchedule({
    policy: policy(),
    earlier: [],
    concurrency,
    sessions,
    meter,
    proven: Promise.resolve(),
    signal: new AbortController().signal,
    runsAlone: () => false,
    onEnd() {},
    skip: async ({ i }) => ({ i, verdict: 'skipped-budget' }),
    describe: more.describe,
    async attempt(job) {
      const number = bill.sessions++;
      bill.mostAtOnce = Math.max(bill.mostAtOnce, ++atOnce);
      await pause();
      const verdict = random() < 0.8 ? 'pass' : 'fail';
      const trial = { i: job.i, round: job.round, verdict, cost: vary(price), ...more.end?.(job, number) };
      bill.usd += trial.cost ?? 0;
      if (judgePrice !== undefined) trial.judge = await vote(job.scenario);
      atOnce--;
      return { trial };
    },
  });
  return { ...bill, ...ending };
}

const cents = (min, max) => fc.integer({ min, max }).map((count) => count / 100);

test('no command passes its cap by more than one trial, at any prices and concurrency', async () => {
  const cases = fc.record({
    command: fc.constantFrom(...Object.keys(COMMANDS)),
    caps: fc.record({ maxCostUsd: cents(1, 6000), maxUnpriced: fc.integer({ min: 2, max: 40 }) }),
    price: fc.oneof(fc.constant(0), cents(1, 500), cents(1, 100)),
    judgePrice: fc.oneof(fc.constantFrom(undefined, 0), cents(1, 100)),
    spread: fc.constantFrom(1, 1.3, 2),
    concurrency: fc.constantFrom(1, 2, 4, 32, 256),
    sessions: fc.integer({ min: 2, max: 200 }),
    seed: fc.nat(),
  });
  let capped = 0;
  const property = fc.asyncProperty(cases, async (given) => {
    const { caps, price, judgePrice = 0, spread } = given;
    const bill = await spend(given);
    const dearest = spread * (price + VOTES * judgePrice);
    // With equal prices, only work whose price was not yet known can pass the cap.
    const firsts = given.command === 'eval --resume' ? caps.maxCostUsd + dearest : Math.max(caps.maxCostUsd, dearest);
    expect(bill.usd).toBeLessThanOrEqual((spread === 1 ? firsts : caps.maxCostUsd + dearest) + 1e-6);
    expect(bill.sessions).toBeLessThanOrEqual(
      Math.min(given.sessions, price ? Number.POSITIVE_INFINITY : caps.maxUnpriced),
    );
    if (!judgePrice) expect(bill.calls).toBeLessThanOrEqual(caps.maxUnpriced);
    // It must not keep the promise by buying nothing: what is left is less than a round.
    if (bill.cause !== 'cap' || !price || given.judgePrice === 0 || bill.sessions + 2 > given.sessions) return;
    expect(caps.maxCostUsd - bill.usd).toBeLessThan(2 * dearest + 1e-6);
    capped++;
  });
  await fc.assert(property, { seed: 24, numRuns: 1000 });
  expect(capped).toBeGreaterThan(150);
});

test.each([
  [1, 4, 2],
  [1, 32, 2],
  [5, 4, 5],
])('a cap of $2 at $%i a trial and %i at once spends $%i', async (price, concurrency, usd) => {
  expect(await spend({ command: 'eval', caps: { maxCostUsd: 2 }, price, concurrency })).toMatchObject({
    usd,
    cause: 'cap',
  });
});

test('a cap that is far off leaves the trials running side by side', async () => {
  const bill = await spend({ command: 'eval', caps: { maxCostUsd: 1000 }, price: 1, concurrency: 4 });
  expect(bill).toMatchObject({ sessions: 60, mostAtOnce: 4, cause: 'complete' });
});

test.each([
  ['a crash', (_, number) => number === 0 && { verdict: 'infra-error', fault: 'host', cost: undefined }],
  ['a timeout with no cost', (_, number) => number === 0 && { verdict: 'timeout', cost: undefined }],
  ['a cheap model', ({ arm }) => arm === 0 && { cost: 0.01 }],
  ['a cheap scenario', ({ scenario }) => scenario === 'a' && { cost: 0.01 }],
])('%s is not taken for the price of the other trials', async (name, end) => {
  const describe = ({ arm }) => ({ model: name === 'a cheap model' ? String(arm) : '', isCommand: true });
  const command = { policy: () => fixed(2, ['a', 'b']) };
  const { usd } = await spend({ command, caps: { maxCostUsd: 3 }, price: 1, concurrency: 32, end, describe });
  expect(usd).toBeLessThanOrEqual(4);
});

test('a policy is told how many sessions the caps leave', async () => {
  const told = [];
  const next = (results, running, sessionsLeft) => {
    if (running.length > 0) return [];
    told.push(sessionsLeft);
    return sessionsLeft > 0 ? [{ scenario: 'a', arm: 0, i: results.length }] : [];
  };
  await spend({
    command: { policy: () => ({ next }) },
    caps: { maxCostUsd: 0.3 },
    price: 0.1,
    sessions: 9,
    concurrency: 4,
  });
  expect(told).toEqual([9, 2, 1, 0]);
});

describe('when nothing can be graded', () => {
  const crash = (number) => ({
    verdict: 'infra-error',
    fault: 'host',
    cost: undefined,
    error: `request ${number} failed`,
  });
  const unjudged = { verdict: 'infra-error', fault: 'check', checks: [{ evidence: { unjudged: 'failed' } }] };
  const run = (end, more) => spend({ command: 'eval', price: 1, concurrency: 1, end, ...more });

  test.each(['eval', 'eval --until-settled', 'ablate'])(
    '%s stops after three faults, or those in flight',
    async (command) => {
      for (const end of [(_, number) => crash(number), () => unjudged]) {
        expect(await run(end, { command })).toMatchObject({ cause: 'outage', sessions: 3 });
        expect(await run(end, { command, concurrency: 4 })).toMatchObject({ cause: 'outage', sessions: 4 });
      }
    },
  );

  test('a provider that fails halfway stops the run too', async () => {
    expect(await run((_, number) => number >= 10 && crash(number))).toMatchObject({ cause: 'outage', sessions: 13 });
  });

  test("one model's faults stop it though another answers", async () => {
    const describe = ({ arm }) => ({ model: String(arm), isCommand: true });
    const bill = await run(({ arm }) => arm === 1 && crash(0), { command: 'eval --arm', describe });
    expect([bill.cause, bill.sessions <= 9]).toEqual(['outage', true]);
  });

  test.each([
    ['now and then', (_, number) => number % 3 > 0 && crash(number), 1],
    ['in one scenario', ({ scenario }) => scenario === 'b' && crash(0), 16],
    ['after the model has answered', () => ({ ...crash(0), tokens: 100 }), 1],
  ])('a host that crashes %s does not', async (_, end, concurrency) => {
    expect(await run(end, { concurrency })).toMatchObject({ cause: 'complete', sessions: 60 });
  });

  test('crashes that report no cost count toward the cap on their number', async () => {
    const caps = { maxCostUsd: 1, maxUnpriced: 5 };
    const bill = await run(() => ({ ...crash(0), tokens: 100 }), { command: 'eval --until-settled', caps });
    expect([bill.cause, bill.sessions]).toEqual(['cap', 5]);
  });
});
