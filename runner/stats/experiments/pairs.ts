import { isBaseOf } from '../../schema/membership.ts';
import { type Marks, narrowMarks, parseMarks } from '../marks.ts';
import { ArmEvidence, type Evidence, type MarkedPair, type SequentialVerdict } from '../sequential/arm-evidence.ts';
import { THRESHOLD } from '../sequential/evidence.ts';
import { Stakes } from '../sequential/stakes.ts';
import type { RoundSummary, RunSummary } from '../summary.ts';
import { priceTrial } from '../summary.ts';

/** What the stopping rule made of two arms. */
export interface Sequential {
  /** The pairs that count, and how many whole sweeps of the scenarios they hold. */
  pairs: number;
  sweeps: number;
  /** The most evidence that each claim has had, and what a verdict takes. */
  evidence: Evidence;
  threshold: number;
  settled: boolean;
  /** The scenarios that may have dropped, and would be followed up. */
  suspects: string[];
  /** The least fall of the mean rate that is ruled out. */
  ruledOut: number | null;
  /** Roughly what it would take to settle. Null if it is settled, or there is no telling. */
  toSettle: { sessions: number; cost: number | null } | null;
}

/**
 * The pairs that count, in the order in which they started. Undefined unless the runs are a base and its candidate that ran
 * until settled: the trials were chosen for that comparison, and any other would find few pairs among them.
 */
export function listPairs(base: RunSummary, candidate: RunSummary): MarkedPair[] | undefined {
  if (!isBaseOf(base, candidate) || !base.rounds || !candidate.rounds) return undefined;
  const isShared = ({ arms }: RoundSummary): boolean =>
    [base, candidate].every(({ experiment }) => arms.includes(experiment?.arm ?? -1));
  const [before, after] = [base, candidate].map(
    ({ rounds = [] }) => new Map(rounds.filter(isShared).map((round) => [round.index, round])),
  ) as [Map<number, RoundSummary>, Map<number, RoundSummary>];
  const read = ({ marks, score }: RoundSummary): Marks => parseMarks(marks, score);
  const pairs: MarkedPair[] = [];
  for (const index of [...new Set([...before.keys(), ...after.keys()])].sort((a, b) => a - b)) {
    const [one, other] = [before.get(index), after.get(index)];
    const isSolo = other?.rests && focusMarks(candidate, other.scenario, read(other)).passed !== false;
    // What started after an unfinished pair must wait for it.
    if (!other || (!one && !isSolo)) break;
    const own = isSolo ? undefined : one;
    if (other.marks !== '' && own?.marks !== '')
      pairs.push({ scenario: other.scenario, base: own && read(own), candidate: read(other), rests: other.rests });
  }
  return pairs;
}

/** A trial's marks, on the question of its run's experiment. */
export function focusMarks(
  { experiment, scenarios }: Pick<RunSummary, 'experiment' | 'scenarios'>,
  name: string,
  marks: Marks,
): Marks {
  const scenario = experiment?.rule === undefined ? undefined : scenarios.find((one) => one.name === name);
  return scenario ? narrowMarks(marks, scenario, experiment?.rule ?? '') : marks;
}

/** `onPair` sees the evidence after each pair. */
export function replayPairs(
  run: RunSummary,
  pairs: MarkedPair[],
  margin: number,
  onPair?: (evidence: ArmEvidence, pair: MarkedPair) => void,
): ArmEvidence {
  const { arms, rule, weighsRules } = run.experiment ?? {};
  const evidence = new ArmEvidence(run.scenarios, {
    margin,
    candidates: (arms?.length ?? 2) - 1,
    rule,
    trialsOnly: !weighsRules,
  });
  for (const pair of pairs) {
    evidence.add(pair);
    onPair?.(evidence, pair);
  }
  return evidence;
}

export function weighPairs(
  runs: [RunSummary, RunSummary],
  pairs: MarkedPair[],
  margin: number,
): { verdict: SequentialVerdict; sequential: Sequential } {
  const evidence = replayPairs(runs[1], pairs, margin);
  const { verdict, sweeps, peak, threshold, isSettled: settled } = evidence;
  const more = settled ? undefined : evidence.estimatePairs();
  const price = (priceTrial(runs[0]) ?? Number.NaN) + (priceTrial(runs[1]) ?? Number.NaN);
  const sequential = {
    pairs: pairs.length,
    sweeps,
    evidence: peak,
    threshold,
    settled,
    suspects: verdict === 'regressed' ? [] : evidence.listSuspects(),
    ruledOut: evidence.findRuledOut() ?? null,
    toSettle: more === undefined ? null : { sessions: 2 * more, cost: price > 0 ? price * more : null },
  };
  return { verdict, sequential };
}

/** The verdict of one scenario or check, or of several pooled, by its own evidence. A check counts from 0. */
export function weighPart(
  run: RunSummary,
  pairs: Map<string, MarkedPair[]>,
  parts: { scenario: string; check?: number }[],
): 'regressed' | 'improved' | 'inconclusive' {
  const stakes = new Stakes(
    parts.map(({ scenario }) => ({ name: scenario, checks: [] })),
    !run.experiment?.weighsRules,
  );
  for (const { scenario, check } of parts) {
    const pick = (marks: Marks): Marks =>
      check === undefined ? focusMarks(run, scenario, marks) : { ...marks, passed: marks.checks[check] };
    for (const { base, candidate, rests } of pairs.get(scenario) ?? [])
      if (base && !rests) stakes.add(scenario, pick(base), pick(candidate));
  }
  if (stakes.weigh('first') >= THRESHOLD) return 'regressed';
  return stakes.weigh('second') >= THRESHOLD ? 'improved' : 'inconclusive';
}
