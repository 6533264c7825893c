import { type Count, rateOf, sum } from '../interval.ts';
import { distributeByChance, fisher, isTestable, type Pair, rejects, testDrop } from '../suite.ts';
import { chanceOfAtMost, convolve, type Distribution, ZERO } from './distribution.ts';

/** A scenario's count in the base, and how many graded trials the candidate has or will have. */
export interface Sizing {
  name: string;
  base: Count;
  graded: number;
}

/** The least that the candidate would have to lose, from the base's rates, for the suite to be called regressed. */
export interface DetectableDrop {
  /** Spread evenly over the scenarios: `drop` is the fall in the rate of all `graded` trials. */
  suite: { drop: number; passes: number; graded: number };
  /** In the scenario where it shows soonest, with the others unchanged. Null if no scenario would do alone. */
  scenario: (Pair & { name: string; drop: number }) | null;
}

type Named = Pair & { name: string };

/** Null when not even a candidate that failed every trial would be called regressed. */
export function findDetectableDrop(sizings: Sizing[], candidates = 1): DetectableDrop | null {
  const unchanged = sizings
    .map(({ name, base, graded }) => ({ name, base, candidate: { passed: Math.round(rateOf(base) * graded), graded } }))
    .filter(isTestable);
  const suite = findSpreadDrop(unchanged, candidates);
  return suite && { suite, scenario: findLoneDrop(unchanged, candidates) };
}

function findSpreadDrop(pairs: Pair[], candidates: number): DetectableDrop['suite'] | null {
  // Each pass that could be lost, in the order that keeps the scenarios' drops level.
  const losses = pairs
    .flatMap(({ candidate }, index) =>
      Array.from({ length: candidate.passed }, (_, lost) => ({ index, depth: (lost + 1) / candidate.graded })),
    )
    .sort((a, b) => a.depth - b.depth);
  const passes = findLeast(losses.length, (count) => {
    const lost = Map.groupBy(losses.slice(0, count), ({ index }) => index);
    return rejects(testDrop(pairs.map((pair, index) => lose(pair, lost.get(index)?.length ?? 0))), candidates);
  });
  const graded = sum(pairs.map(({ candidate }) => candidate.graded));
  return passes === undefined ? null : { drop: passes / graded, passes, graded };
}

function findLoneDrop(pairs: Named[], candidates: number): DetectableDrop['scenario'] {
  const chances = pairs.map(distributeByChance);
  const [before, after] = [accumulate(chances), accumulate(chances.toReversed()).reverse()];
  const passes = sum(pairs.map(({ candidate }) => candidate.passed));
  const drops = pairs.flatMap((pair, index) => {
    const others = convolve(before[index] ?? ZERO, after[index + 1] ?? ZERO);
    const lost = findLeast(pair.candidate.passed, (count) =>
      rejects(
        {
          fisher: fisher(lose(pair, count)) * pairs.length,
          stratified: chanceOfAtMost(convolve(others, distributeByChance(lose(pair, count))), passes - count),
        },
        candidates,
      ),
    );
    if (lost === undefined) return [];
    const { base, candidate } = lose(pair, lost);
    return [{ name: pair.name, base, candidate, drop: rateOf(base) - rateOf(candidate) }];
  });
  return drops.sort((a, b) => a.drop - b.drop)[0] ?? null;
}

function lose({ base, candidate }: Pair, count: number): Pair {
  return { base, candidate: { passed: candidate.passed - count, graded: candidate.graded } };
}

/** The sums of the first none, one, two, … of the variables. */
function accumulate(distributions: Distribution[]): Distribution[] {
  const sums = [ZERO];
  for (const next of distributions) sums.push(convolve(sums.at(-1) ?? ZERO, next));
  return sums;
}

/** The least number from 1 to `most` for which something holds that then keeps holding. */
function findLeast(most: number, holds: (count: number) => boolean): number | undefined {
  if (most < 1 || !holds(most)) return undefined;
  let [low, high] = [1, most];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
