import { createRandom, shuffle } from '../../common/random.ts';
import { ArmEvidence, LEAST_SWEEPS } from '../../stats/sequential/arm-evidence.ts';
import { countPairs, LEAD } from '../../stats/sequential/evidence.ts';
import { type Job, nameRole, type Policy, type Standing } from './policy.ts';
import { Losses, PENDING_DISCOUNT, pickBest, Rounds } from './rounds.ts';

interface Design {
  scenarios: string[];
  arms: number;
  margin: number;
  seed: number;
}

interface Candidate {
  arm: number;
  evidence: ArmEvidence;
  losses: Losses;
  /** The pairs that count. */
  pairs: [scenario: string, base: boolean, candidate: boolean][];
}

/** A rise must look this many times likelier than a drop would have to. */
const RISE_DISCOUNT = 3;

/** Sweeps the scenarios, follows up any that looks changed, and stops each candidate when its verdict is settled. */
export function untilSettled({ scenarios, arms, margin, seed }: Design): Policy {
  const rule = { margin, candidates: arms - 1 };
  const order = shuffle(scenarios, createRandom(seed));
  const candidates = Array.from(
    { length: arms - 1 },
    (_, at): Candidate => ({
      arm: at + 1,
      evidence: new ArmEvidence(scenarios, rule),
      losses: new Losses(),
      pairs: [],
    }),
  );

  // Who goes first is tossed for, since turns could fall in step with the sweeps.
  const listJobs = ({ scenario, i, round }: Omit<Job, 'arm'>): Job[] =>
    shuffle(round?.arms ?? [], createRandom(seed, round?.index ?? 0)).map((arm) => ({
      scenario,
      i,
      arm,
      role: nameRole(arm, arms),
      round,
    }));

  const rounds = new Rounds(listJobs, ({ scenario, results }) => {
    const find = (arm: number): (typeof results)[number] => results.find((result) => result?.job.arm === arm);
    for (const { arm, evidence, losses, pairs } of candidates) {
      if (!find(arm) || !losses.note(scenario, [find(0), find(arm)])) continue;
      const pair: Candidate['pairs'][number] = [
        scenario,
        find(0)?.trial?.verdict === 'pass',
        find(arm)?.trial?.verdict === 'pass',
      ];
      pairs.push(pair);
      evidence.add(...pair);
    }
  });

  /** Without a scenario that was given up there is no good news to be had, but the others may still show a drop. */
  const readRest = ({ evidence, losses, pairs }: Candidate): ArmEvidence | undefined => {
    const rest = scenarios.filter((name) => !losses.isGivenUp(name));
    if (evidence.isSettled || rest.length === 0) return undefined;
    if (rest.length === scenarios.length) return evidence;
    const narrowed = new ArmEvidence(rest, rule);
    for (const pair of pairs) narrowed.add(...pair);
    return narrowed.isSettled && narrowed.verdict !== 'regressed' ? undefined : narrowed;
  };

  const listWishes = (candidate: Candidate): { arm: number; scenario: string; lead: number; pairs: number }[] => {
    const { arm } = candidate;
    const evidence = readRest(candidate);
    if (!evidence) return [];
    const open = rounds.open.filter(({ jobs }) => jobs.some((job) => job.arm === arm));
    // The pairs in flight may well be the last that are needed.
    if (open.length > 0 && evidence.wouldRegress(open.map(({ scenario }) => scenario))) return [];
    // A rise is followed up only once a drop has had its chance to show, and until it is proved.
    const seeksRise = evidence.sweeps >= LEAST_SWEEPS && evidence.verdict !== 'improved';
    const suspects = evidence.hasGoodNews ? evidence.listSuspects() : [];
    return order.flatMap((scenario) => {
      const counts = evidence.counts.get(scenario);
      const leads = evidence.leads.get(scenario);
      if (!counts || !leads) return [];
      const pending = open.filter((round) => round.scenario === scenario).length;
      const rise = seeksRise ? leads.second / RISE_DISCOUNT : 0;
      const lead =
        Math.max(leads.first, rise, suspects.includes(scenario) ? 2 * LEAD : 0) * PENDING_DISCOUNT ** pending;
      return { arm, scenario, lead, pairs: countPairs(counts) + pending };
    });
  };

  return {
    next(results, running, sessionsLeft = Number.POSITIVE_INFINITY) {
      rounds.update(results, running);
      const owed = rounds.listOwed(running);
      if (owed.length > 0) return owed;
      const all = candidates.flatMap(listWishes);
      // A scenario with no pair fails a gate, so leads must leave room for those, at up to twice the mean cost.
      const untried = all.filter(({ pairs }) => pairs === 0);
      const reserve = arms * (2 * new Set(untried.map(({ scenario }) => scenario)).size + 1);
      const wishes = untried.length > 0 && sessionsLeft < reserve ? untried : all;
      const leads = wishes.filter(({ lead }) => lead > LEAD);
      // Near the cap, a pair in flight may turn up the suspect that the last sessions are needed for.
      const isTight = sessionsLeft < arms * (LEAST_SWEEPS * rounds.open.length + 1);
      if (leads.length === 0 && untried.length === 0 && rounds.open.length > 0 && isTight) return [];
      const best = pickBest(leads, ({ lead }) => lead) ?? pickBest(wishes, ({ pairs }) => -pairs);
      if (!best) return [];
      // One trial of the base serves every candidate that wants this scenario now.
      const sharers = (leads.length > 0 ? leads : wishes.filter(({ pairs }) => pairs <= best.pairs)).filter(
        ({ scenario }) => scenario === best.scenario,
      );
      const round = { index: rounds.count, arms: [0, ...sharers.map(({ arm }) => arm)] };
      return listJobs({ scenario: best.scenario, i: rounds.nextTrial(best.scenario), round });
    },
    measure(results) {
      rounds.update(results);
      return candidates.map(measureCandidate);
    },
  };
}

function measureCandidate({ arm, evidence: { verdict, now, peak, threshold, isSettled } }: Candidate): Standing {
  const claims = [
    ['no-worse', 'noWorse'],
    ['regressed', 'drop'],
    ['improved', 'rise'],
  ] as const;
  const [leading = verdict, claim = 'drop'] =
    pickBest(claims, ([name, key]) => (name === verdict ? Number.POSITIVE_INFINITY : now[key])) ?? [];
  return {
    index: arm,
    verdict: leading,
    evidence: (leading === verdict ? peak : now)[claim],
    threshold,
    isReached: leading === verdict,
    isSettled,
  };
}
