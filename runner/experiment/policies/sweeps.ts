import { createRandom, shuffle } from '../../common/random.ts';
import { hasResult } from '../../schema/trial.ts';
import { type MarkedScenario, narrowMarks, readMarks } from '../../stats/marks.ts';
import { ArmEvidence, LEAST_SWEEPS, type MarkedPair, type StoppingRule } from '../../stats/sequential/arm-evidence.ts';
import { LEAD } from '../../stats/sequential/evidence.ts';
import { type Job, type JobResult, nameRole, type Policy, type Standing } from './policy.ts';
import { Losses, PENDING_DISCOUNT, pickBest, Rounds } from './rounds.ts';

interface Design extends Omit<StoppingRule, 'candidates'> {
  scenarios: MarkedScenario[];
  arms: number;
  seed: number;
}

interface Candidate {
  arm: number;
  evidence: ArmEvidence;
  losses: Losses;
  /** The pairs that count. */
  pairs: MarkedPair[];
}

/** A candidate's wish for one more pair of a scenario. */
interface Wish {
  arm: number;
  scenario: string;
  lead: number;
  /** Those that it has, with those in flight. */
  pairs: number;
  /** It looks broken, in too few pairs for a gate to pass or fail. */
  isOpen: boolean;
  mayRest: boolean;
}

/** A rise must look this many times likelier than a drop would have to. */
const RISE_DISCOUNT = 3;

/** The base rests in a scenario that has never failed, while more than this share of the scenarios never has. */
const CLEAN_SHARE = 0.8;

/** Sweeps the scenarios, follows up any that looks changed, and stops each candidate when its verdict is settled. */
export function sweepUntilSettled({ scenarios, arms, seed, ...design }: Design): Policy {
  const rule = { ...design, candidates: arms - 1 };
  const order = shuffle(scenarios, createRandom(seed)).map(({ name }) => name);
  const byName = new Map(scenarios.map((scenario) => [scenario.name, scenario]));
  const candidates = Array.from(
    { length: arms - 1 },
    (_, at): Candidate => ({
      arm: at + 1,
      evidence: new ArmEvidence(scenarios, rule),
      losses: new Losses(),
      pairs: [],
    }),
  );

  const hasFailed = ({ job, trial }: JobResult): boolean => {
    if (!trial || !hasResult(trial)) return false;
    const marks = readMarks(trial);
    return (
      (rule.rule === undefined ? marks : narrowMarks(marks, byName.get(job.scenario) as MarkedScenario, rule.rule))
        .passed === false
    );
  };

  // Who goes first is tossed for, since turns could fall in step with the sweeps.
  const listJobs = ({ scenario, i, round }: Omit<Job, 'arm'>, results: JobResult[] = []): Job[] =>
    shuffle(round?.arms ?? [], createRandom(seed, round?.index ?? 0))
      .filter((arm) => arm > 0 || !round?.rests || results.some((result) => result.job.arm === 0 || hasFailed(result)))
      .map((arm) => ({ scenario, i, arm, role: nameRole(arm, arms), round }));

  const rounds = new Rounds(listJobs, ({ scenario, results }) => {
    const find = (arm: number): JobResult | undefined => results.find((result) => result.job.arm === arm);
    for (const { arm, evidence, losses, pairs } of candidates) {
      const own = find(arm);
      if (!own) continue;
      const rests = own.job.round?.rests;
      const base = rests && !hasFailed(own) ? undefined : find(0);
      if (!losses.note(scenario, base ? [base, own] : [own]) || !own.trial) continue;
      const pair = { scenario, base: base?.trial && readMarks(base.trial), candidate: readMarks(own.trial), rests };
      pairs.push(pair);
      evidence.add(pair);
    }
  });

  /** Without a scenario that was given up there is no good news to be had, but the others may still show a drop. */
  const readRest = ({ evidence, losses, pairs }: Candidate): ArmEvidence | undefined => {
    const rest = scenarios.filter(({ name }) => !losses.isGivenUp(name));
    if (evidence.isSettled || rest.length === 0) return undefined;
    if (rest.length === scenarios.length) return evidence;
    const narrowed = new ArmEvidence(rest, rule);
    for (const pair of pairs) narrowed.add(pair);
    return narrowed.isSettled && narrowed.verdict !== 'regressed' ? undefined : narrowed;
  };

  const listWishes = (candidate: Candidate): Wish[] => {
    const { arm } = candidate;
    const evidence = readRest(candidate);
    if (!evidence || evidence.isSilent) return [];
    const open = rounds.open.filter(({ jobs }) => jobs.some((job) => job.arm === arm)).map(({ scenario }) => scenario);
    // The pairs in flight may well be the last that are needed.
    if (open.length > 0 && evidence.wouldSettle(open)) return [];
    // A rise is followed up only once a drop has had its chance to show, and until it is proved.
    const seeksRise = evidence.sweeps >= LEAST_SWEEPS && evidence.verdict !== 'improved';
    const { hasGoodNews } = evidence;
    const clean = [...evidence.leads.values()].filter(({ isClean }) => isClean).length;
    // Only whole pairs can show that the outages are the candidate's doing.
    const mayRest = !rule.trialsOnly && candidate.losses.count === 0 && clean > CLEAN_SHARE * evidence.leads.size;
    const active = new Set(evidence.listActive());
    return order.flatMap((scenario) => {
      const leads = evidence.leads.get(scenario);
      if (!leads || !active.has(scenario)) return [];
      const pending = open.filter((name) => name === scenario).length;
      const rise = seeksRise ? leads.second / RISE_DISCOUNT : 0;
      const lead =
        Math.max(leads.first, rise, hasGoodNews && leads.isSuspect ? 2 * LEAD : 0) * PENDING_DISCOUNT ** pending;
      const isOpen = leads.brokenFor > 0 && leads.brokenFor + pending < LEAST_SWEEPS;
      return { arm, scenario, lead, pairs: leads.pairs + pending, isOpen, mayRest: mayRest && leads.isClean };
    });
  };

  /** Near the cap, the sessions go first to what would otherwise keep a gate from passing. */
  const listUrgent = (all: Wish[], sessionsLeft: number): Wish[] | undefined => {
    // A trial may cost up to twice the mean.
    const fits = (wishes: Wish[], more = 0): boolean =>
      sessionsLeft >= arms * (2 * (new Set(wishes.map(({ scenario }) => scenario)).size + more) + 1);
    const untried = all.filter(({ pairs }) => pairs === 0);
    if (untried.length > 0 && !fits(untried)) return untried;
    const open = all.filter(({ isOpen }) => isOpen);
    // A first pair that is still in flight may turn up one more.
    const first = rounds.open.filter(({ jobs }) => (jobs[0]?.i ?? 0) < LEAST_SWEEPS - 1).length;
    return open.length + first > 0 && !fits([...untried, ...open], first) ? [...untried, ...open] : undefined;
  };

  return {
    next(results, running, sessionsLeft = Number.POSITIVE_INFINITY) {
      rounds.update(results, running);
      const owed = rounds.listOwed(running);
      if (owed.length > 0) return owed;
      const all = candidates.flatMap(listWishes);
      const wishes = listUrgent(all, sessionsLeft) ?? all;
      const leads = wishes.filter(({ lead }) => lead > LEAD);
      const best = pickBest(leads, ({ lead }) => lead) ?? pickBest(wishes, ({ pairs }) => -pairs);
      if (!best) return [];
      // One trial of the base serves every candidate that wants this scenario now.
      const sharers = (leads.length > 0 ? leads : wishes.filter(({ pairs }) => pairs <= best.pairs)).filter(
        ({ scenario }) => scenario === best.scenario,
      );
      // The base must have room to answer a failure.
      const rests = (sharers.every(({ mayRest }) => mayRest) && sessionsLeft > sharers.length) || undefined;
      const round = { index: rounds.count, arms: [0, ...sharers.map(({ arm }) => arm)], rests };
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
