import { sum } from '../interval.ts';

/** The chances of the whole numbers from `first` up. */
export interface Distribution {
  first: number;
  chances: number[];
}

/** The sum of no variables. */
export const ZERO: Distribution = { first: 0, chances: [1] };

/** Tails below this are dropped. No verdict depends on them, and they are most of the work at 1,000 trials a side. */
const NEGLIGIBLE = 1e-18;

/** How many of `marked` items, among `all`, are in a random draw of `drawn`. */
export function hypergeometric(all: number, marked: number, drawn: number): Distribution {
  const first = Math.max(0, drawn + marked - all);
  const last = Math.min(drawn, marked);
  const mode = Math.floor(((drawn + 1) * (marked + 1)) / (all + 2));
  const step = (x: number): number => ((marked - x) * (drawn - x)) / ((x + 1) * (all - marked - drawn + x + 1));
  // Outwards from the mode every weight is at most 1, so nothing overflows.
  const weights = new Array<number>(last - first + 1).fill(1);
  for (let x = mode, weight = 1; x < last; x++) {
    weight *= step(x);
    weights[x + 1 - first] = weight;
  }
  for (let x = mode - 1, weight = 1; x >= first; x--) {
    weight /= step(x);
    weights[x - first] = weight;
  }
  const total = sum(weights);
  return trim({ first, chances: weights.map((weight) => weight / total) });
}

/** The distribution of the sum of two independent variables. */
export function convolve(a: Distribution, b: Distribution): Distribution {
  const chances = new Array<number>(a.chances.length + b.chances.length - 1).fill(0);
  for (let i = 0; i < a.chances.length; i++) {
    for (let j = 0; j < b.chances.length; j++) {
      chances[i + j] = (chances[i + j] ?? 0) + (a.chances[i] ?? 0) * (b.chances[j] ?? 0);
    }
  }
  return trim({ first: a.first + b.first, chances });
}

export function chanceOfAtMost({ first, chances }: Distribution, value: number): number {
  return Math.min(1, sum(chances.slice(0, Math.max(0, value - first + 1))));
}

function trim({ first, chances }: Distribution): Distribution {
  const start = chances.findIndex((chance) => chance > NEGLIGIBLE);
  const end = chances.findLastIndex((chance) => chance > NEGLIGIBLE);
  return { first: first + start, chances: chances.slice(start, end + 1) };
}
