import { createRandom, shuffle } from '../../common/random.ts';
import type { Trial } from '../../schema/trial.ts';
import { average } from '../../stats/sequential/evidence.ts';
import {
  addHalves,
  type Half,
  type Measured,
  readHalf,
  SectionEvidence,
} from '../../stats/sequential/section-evidence.ts';
import type { Job, Policy } from './policy.ts';
import { Losses, PENDING_DISCOUNT, pickBest, Rounds } from './rounds.ts';

interface Design {
  scenarios: Measured[];
  sections: number;
  seed: number;
}

interface ScenarioState {
  name: string;
  pairs: number;
  /** The pairs in which both trials failed, and in the same way, or in one of which nothing applied. */
  barren: number;
  /** By check: in how many pairs it applied to one trial alone, until it has applied to both. */
  lopsided: number[];
  /** Some check applies only with a certain section, which a pair must then share to test the others. */
  isGated: boolean;
  /** The mean lead of the sections whose effect here is not known. */
  lead: number;
  /** The skills whose loading is all that it tests. Without them it could show nothing. */
  kept: number[];
  /** Those, and the sections whose effect here is known. The harmful ones stay out of both trials, and the others in both. */
  pinned: number[];
}

/** A scenario has no more to show once its lead has faded to this. */
const SPENT = 0.05;

/** A scenario that has failed this many pairs for each that told something fails whatever it is given. */
const MOST_BARREN = 12;

/** A check that applied in one half of this many pairs, and never in both, hangs on a section. Fewer may be chance. */
const MOST_LOPSIDED = 3;

/** Tosses a coin for each section: one trial of a pair gets the heads, and the other the tails. */
export function randomHalves({ scenarios, sections: count, seed }: Design): Policy {
  const sections = Array.from({ length: count }, () => new SectionEvidence(scenarios, count));
  const losses = new Losses();
  const states = shuffle(scenarios, createRandom(seed)).map(({ name, isTrigger, skills = [] }): ScenarioState => {
    const kept = isTrigger ? [...new Set(skills.flat())] : [];
    return { name, pairs: 0, barren: 0, lopsided: [], isGated: false, lead: 1, kept, pinned: kept };
  });

  const review = (state: ScenarioState): void => {
    const pinned = sections.flatMap((section, index) =>
      state.kept.includes(index) || section.findKnownSide(state.name) ? index : [],
    );
    if (pinned.length > state.pinned.length) for (const section of sections) section.restartLeadIn(state.name);
    state.pinned = pinned;
    const leads = sections.flatMap((section, index) =>
      state.pinned.includes(index) ? [] : section.rateLeadIn(state.name),
    );
    state.lead = leads.length > 0 && rateBarren(state) < MOST_BARREN ? average(leads) / (1 + rateBarren(state)) : 0;
  };
  const countNamed = (): number =>
    sections.reduce((count, { verdict }) => count + Number(verdict !== 'not-shown') + Number(verdict === 'mixed'), 0);

  const rounds = new Rounds(listPair, ({ scenario, results }) => {
    const state = states.find(({ name }) => name === scenario);
    if (!state || !losses.note(scenario, results)) return;
    const halves = results.map((result) =>
      readHalf(
        result.trial as Trial,
        scenarios.find(({ name }) => name === scenario),
      ),
    ) as [Half, Half];
    const named = countNamed();
    addHalves(sections, scenario, halves);
    state.pairs++;
    noteLopsided(state, halves);
    state.barren += Number(
      halves.some(({ passed }) => passed === undefined) ||
        (halves.every(({ passed }) => !passed) && String(halves[0].checks) === String(halves[1].checks)),
    );
    for (const each of named === countNamed() ? [state] : states) review(each);
  });

  const pickScenario = (): ScenarioState | undefined => {
    const live = states.filter(({ name, pinned }) => !losses.isGivenUp(name) && pinned.length < count);
    const countPending = ({ name }: ScenarioState): number =>
      rounds.open.filter(({ scenario }) => scenario === name).length;
    const unspent = live.filter(({ lead }) => lead > SPENT);
    if (unspent.length > 0) return pickBest(unspent, (state) => state.lead * PENDING_DISCOUNT ** countPending(state));
    if (!sections.some(({ isPromising }) => isPromising)) return undefined;
    return pickBest(live, (state) => -state.pairs - countPending(state));
  };

  return {
    next(results, running) {
      rounds.update(results, running);
      const owed = rounds.listOwed(running);
      const state = owed.length === 0 && pickScenario();
      if (!state) return owed;
      const random = createRandom(seed, rounds.count);
      const free = [...sections.keys()].filter((index) => !state.pinned.includes(index));
      const tossed = shuffle(free, random)
        .slice(0, Math.ceil(free.length * chooseShare(state)))
        .sort((a, b) => a - b);
      const harmful = state.pinned.filter((index) => sections[index]?.findKnownSide(state.name) === 'second');
      const without = [...harmful, ...tossed.filter(() => random() < 0.5)].sort((a, b) => a - b);
      return listPair({
        scenario: state.name,
        i: rounds.nextTrial(state.name),
        arm: 0,
        round: { index: rounds.count, tossed, without },
      });
    },
    measure(results) {
      rounds.update(results);
      const isOver = pickScenario() === undefined && !states.some(({ name }) => losses.isGivenUp(name));
      return sections.map(({ verdict, side, now, peak, threshold }, index) => ({
        index,
        verdict: verdict === 'mixed' ? verdict : side === 'first' ? 'needed' : 'harmful',
        evidence: (verdict === 'not-shown' ? now : peak)[side],
        threshold,
        isReached: verdict !== 'not-shown',
        isSettled: isOver || verdict !== 'not-shown',
      }));
    },
  };
}

/** A scenario that needs many sections at once fails in both halves, so fewer are tossed and the rest stay in both. */
function chooseShare(state: ScenarioState): number {
  return 1 / Math.max(state.isGated ? 2 : 1, 2 * rateBarren(state));
}

function noteLopsided(state: ScenarioState, halves: [Half, Half]): void {
  for (let at = 0; halves.some(({ checks }) => at < checks.length); at++) {
    const applied = halves.filter(({ checks }) => checks[at] !== undefined).length;
    state.lopsided[at] = applied === 2 ? Number.NEGATIVE_INFINITY : (state.lopsided[at] ?? 0) + applied;
  }
  state.isGated ||= state.lopsided.some((pairs) => pairs >= MOST_LOPSIDED);
}

function rateBarren({ pairs, barren }: ScenarioState): number {
  return barren / (1 + pairs - barren);
}

/** A pair is trials 2n and 2n + 1, and each lacks the tossed sections that the other has. */
function listPair(job: Job): Job[] {
  const { index = 0, tossed = [], without = [] } = job.round ?? {};
  const opposite = [...without, ...tossed]
    .filter((one) => without.includes(one) !== tossed.includes(one))
    .sort((a, b) => a - b);
  return [job, { ...job, i: job.i ^ 1, round: { index, tossed, without: opposite } }].sort((a, b) => a.i - b.i);
}
