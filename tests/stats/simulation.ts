export const repeat = (times, item) => Array(times).fill(item);
export const isCalled = (verdict) => (run) => run.verdicts.includes(verdict);
export const conditions = { cap: 400, runs: 400, seed: 1, failsSooner: true };
