import * as fc from 'fast-check';

export const SEEDED = { seed: 20_260_912, numRuns: 300 };

export const count = (passed, graded) => ({ passed, graded });

/** The base's count, then the candidate's. */
export const pair = (a, b, c, d) => ({ base: count(a, b), candidate: count(c, d) });

export const anyCount = (most) =>
  fc.integer({ min: 1, max: most }).chain((graded) => fc.nat(graded).map((passed) => count(passed, graded)));

export const anyPair = (most) => fc.record({ base: anyCount(most), candidate: anyCount(most) });
