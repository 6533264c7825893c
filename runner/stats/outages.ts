import { type Count, sum } from './interval.ts';
import { testSuite } from './suite.ts';
import type { Tally } from './summary.ts';

interface OutageCount {
  outages: number;
  /** The graded trials and the outages. */
  trials: number;
}

export interface UnevenOutages extends Record<'base' | 'candidate', OutageCount> {
  /** The run that had more of them than chance explains. */
  side: 'base' | 'candidate';
}

/**
 * A harness can crash its host, and then its worst trials leave its rate. So the suite's tests are also put to how
 * often a trial was graded at all.
 */
export function findUnevenOutages(scenarios: [Tally, Tally][]): UnevenOutages | null {
  const survive = ({ graded, outages, notApplicable = 0 }: Tally): Count => ({
    passed: graded + notApplicable,
    graded: graded + notApplicable + outages,
  });
  const { verdict } = testSuite(
    scenarios.map(([base, candidate]) => ({ base: survive(base), candidate: survive(candidate) })),
  );
  if (verdict === 'inconclusive') return null;
  return {
    side: verdict === 'regressed' ? 'candidate' : 'base',
    base: countOutages(scenarios.map(([base]) => base)),
    candidate: countOutages(scenarios.map(([, candidate]) => candidate)),
  };
}

function countOutages(tallies: Tally[]): OutageCount {
  const outages = sum(tallies.map((tally) => tally.outages));
  return { outages, trials: outages + sum(tallies.map(({ graded, notApplicable = 0 }) => graded + notApplicable)) };
}
