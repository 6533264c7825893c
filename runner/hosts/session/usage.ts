import type { Usage } from '../../schema/trial.ts';

export const NO_USAGE: Usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

export function addUsage(a: Usage, b: Usage): Usage {
  return combine(a, b, (x, y) => x + y);
}

export function subtractUsage(a: Usage, b: Usage): Usage {
  return combine(a, b, (x, y) => x - y);
}

/** Two reports of the same tokens: each count only grows. */
export function latestUsage(a: Usage, b: Usage): Usage {
  return combine(a, b, Math.max);
}

function combine(a: Usage, b: Usage, join: (x: number, y: number) => number): Usage {
  return {
    input: join(a.input, b.input),
    output: join(a.output, b.output),
    cacheRead: join(a.cacheRead, b.cacheRead),
    cacheWrite: join(a.cacheWrite, b.cacheWrite),
  };
}
