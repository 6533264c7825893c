import type { Count } from './interval.ts';

/** pass^k: how often k tries in a row all pass. Undefined with fewer than k graded trials. */
export function passHatK({ passed, graded }: Count, k: number): number | undefined {
  return k > graded ? undefined : drawOnly(passed, graded, k);
}

/** pass@k: how often at least one of k tries passes. Undefined with fewer than k graded trials. */
export function passAtK({ passed, graded }: Count, k: number): number | undefined {
  return k > graded ? undefined : 1 - drawOnly(graded - passed, graded, k);
}

/** C(some, k) / C(all, k), as a product, since either coefficient alone can overflow. */
function drawOnly(some: number, all: number, k: number): number {
  let chance = 1;
  for (let drawn = 0; drawn < k; drawn++) chance *= Math.max(0, some - drawn) / (all - drawn);
  return chance;
}
