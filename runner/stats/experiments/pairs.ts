import { areSiblings } from '../../schema/membership.ts';
import { ArmEvidence, type Evidence, type SequentialVerdict } from '../sequential/arm-evidence.ts';
import { countPair, createCounts, THRESHOLD, weighSuite } from '../sequential/evidence.ts';
import type { RunSummary } from '../summary.ts';

/** The same scenario on two arms, with the marks of `RoundSummary`. */
export interface StoredPair {
  /** Its round. */
  index: number;
  scenario: string;
  base: string;
  candidate: string;
}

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

export const DEFAULT_MARGIN = 0.1;

/** The pairs that count, in the order in which they started. Undefined unless the runs were arms that ran until settled. */
export function listPairs(base: RunSummary, candidate: RunSummary): StoredPair[] | undefined {
  if (!areSiblings(base, candidate) || !base.rounds || !candidate.rounds) return undefined;
  const isShared = ({ arms }: { arms: number[] }): boolean =>
    [base, candidate].every(({ experiment }) => arms.includes(experiment?.arm ?? -1));
  const rounds = Map.groupBy([...base.rounds, ...candidate.rounds].filter(isShared), ({ index }) => index);
  const pairs: StoredPair[] = [];
  for (const [index, [one, other]] of [...rounds].sort(([a], [b]) => a - b)) {
    // What started after an unfinished pair must wait for it.
    if (!one || !other) break;
    if (one.marks !== '-' && other.marks !== '-')
      pairs.push({ index, scenario: one.scenario, base: one.marks, candidate: other.marks });
  }
  return pairs;
}

/** `onPair` sees the evidence after each pair. */
export function replayPairs(
  run: RunSummary,
  pairs: StoredPair[],
  margin: number,
  onPair?: (evidence: ArmEvidence, pair: StoredPair) => void,
): ArmEvidence {
  const candidates = (run.experiment?.arms.length ?? 2) - 1;
  const evidence = new ArmEvidence(
    run.scenarios.map(({ name }) => name),
    { margin, candidates },
  );
  for (const pair of pairs) {
    evidence.add(pair.scenario, pair.base[0] === '1', pair.candidate[0] === '1');
    onPair?.(evidence, pair);
  }
  return evidence;
}

export function judgePairs(
  runs: [RunSummary, RunSummary],
  pairs: StoredPair[],
  margin: number,
): { verdict: SequentialVerdict; sequential: Sequential } {
  const evidence = replayPairs(runs[1], pairs, margin);
  const { verdict, sweeps, peak, threshold, isSettled: settled } = evidence;
  const more = settled ? undefined : evidence.estimatePairs();
  const price = (runs[0].mean.cost ?? Number.NaN) + (runs[1].mean.cost ?? Number.NaN);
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
export function judgePart(
  pairs: StoredPair[],
  parts: { scenario: string; check?: number }[],
): 'regressed' | 'improved' | 'inconclusive' {
  const all = parts.map(({ scenario, check = -1 }) => {
    const counts = createCounts();
    for (const pair of pairs.filter((other) => other.scenario === scenario)) {
      const marks = [pair.base[check + 1] ?? '-', pair.candidate[check + 1] ?? '-'];
      if (!marks.includes('-')) countPair(counts, marks[0] === '1', marks[1] === '1');
    }
    return counts;
  });
  if (weighSuite(all, 'first') >= THRESHOLD) return 'regressed';
  return weighSuite(all, 'second') >= THRESHOLD ? 'improved' : 'inconclusive';
}
