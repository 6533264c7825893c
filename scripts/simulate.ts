import { createRandom } from '../runner/common/random.ts';
import { compareCounts } from '../runner/stats/compare.ts';
import { isWithinMargin } from '../runner/stats/experiments/margin.ts';
import type { Count } from '../runner/stats/interval.ts';
import { type Pair, rejects, testDrop } from '../runner/stats/suite.ts';

/** A scenario's true pass rates. */
export type Rates = [base: number, candidate: number];

export interface Simulation {
  scenarios: Rates[];
  /** A side, of each scenario. */
  trials: number;
  runs: number;
  seed: number;
}

/** The share of simulated comparisons in which the suite is called regressed. */
export function simulateGate(simulation: Simulation): number {
  return simulate(simulation, (pairs) => rejects(testDrop(pairs)));
}

/** The share in which the suite is called no worse. */
export function simulateMargin(simulation: Simulation, margin: number): number {
  return simulate(simulation, (pairs) => isWithinMargin(pairs, margin));
}

/** The fewest trials a side with which the gate finds a drop four times in five. */
export function findTrialsForPower(scenarios: Rates[], candidates = 1): number {
  const isCalled = (pairs: Pair[]): boolean => rejects(testDrop(pairs), candidates);
  let trials = 1;
  while (simulate({ scenarios, trials, runs: 2000, seed: 1 }, isCalled) < 0.8) trials++;
  return trials;
}

/** The share in which any scenario is called regressed by its own interval. */
export function simulateIntervals(simulation: Simulation): number {
  return simulate(simulation, (pairs) =>
    pairs.some(({ base, candidate }) => compareCounts(base, candidate).verdict === 'regressed'),
  );
}

function simulate({ scenarios, trials, runs, seed }: Simulation, isCalled: (pairs: Pair[]) => boolean): number {
  const random = createRandom(seed);
  const draw = (rate: number): Count => {
    let passed = 0;
    for (let trial = 0; trial < trials; trial++) if (random() < rate) passed++;
    return { passed, graded: trials };
  };
  let called = 0;
  for (let run = 0; run < runs; run++) {
    if (isCalled(scenarios.map(([base, candidate]) => ({ base: draw(base), candidate: draw(candidate) })))) called++;
  }
  return called / runs;
}
