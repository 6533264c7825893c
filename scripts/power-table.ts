import type { Rates } from './simulate.ts';

export function repeat<Item>(count: number, item: Item): Item[] {
  return Array.from({ length: count }, () => item);
}

/** Suites whose mean rate falls by exactly 10 points. */
export const FALLS: Rates[][] = [
  [[1, 0.9]],
  [[0.55, 0.45]],
  repeat(10, [1, 0.9]),
  repeat(10, [0.9, 0.8]),
  repeat(10, [0.55, 0.45]),
  [...repeat<Rates>(2, [1, 0.5]), ...repeat<Rates>(8, [1, 1])],
  [...repeat<Rates>(5, [0.9, 0.7]), ...repeat<Rates>(5, [0, 0])],
  repeat(50, [0.95, 0.85]),
];

export function percent(share: number): string {
  return `${(share * 100).toFixed(1)}%`;
}

export function printRows(head: string[], rows: (string | number)[][]): void {
  const rule = head.map((_, column) => (column === 0 ? '---' : '---:'));
  console.log(`${[head, rule, ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')}\n`);
}
