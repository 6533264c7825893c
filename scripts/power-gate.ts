// How often the regression gate does not exit 0.
import { percent, printRows, repeat } from './power-table.ts';
import { simulateFixedGate, simulateSettledGate } from './simulate-gate.ts';

const RUNS = 1000;
const SIZES = [1, 2, 10, 30];
const same = (count: number, rate: number): number[][] => repeat(count, [rate, rate]);

const FIXED: [string, (size: number) => number[][], spare?: number][] = [
  ['One falls from 100% to 0%', (size) => [[1, 0], ...same(size - 1, 0.9)]],
  ['No change, at 90%', (size) => same(size, 0.9)],
  ['No change, at 70%', (size) => same(size, 0.7)],
  ['No change, at 50%', (size) => same(size, 0.5)],
  ['The same, with 40 sessions to spare', (size) => same(size, 0.5), 40],
];
printRows(
  ['Three trials, and this many scenarios', ...SIZES.map(String)],
  FIXED.map(([name, suite, spare]) => [
    name,
    ...SIZES.map((size) =>
      percent(simulateFixedGate(suite(size), { cap: spare && 6 * size + spare, runs: RUNS, seed: size })),
    ),
  ]),
);

const CAPS = [50, 100, 200];
const SETTLED: [string, number[][]][] = [
  ['No change: 10 scenarios at 90%', same(10, 0.9)],
  ['No change: 20 at 90%', same(20, 0.9)],
  ['No change: 10 at 50%', same(10, 0.5)],
  ['1 of 10 falls from 100% to 0%', [[1, 0], ...same(9, 0.9)]],
  ['All 10 fall from 90% to 70%', repeat(10, [0.9, 0.7])],
];
printRows(
  ['Until settled, with this cap', ...CAPS.map(String)],
  SETTLED.map(([name, scenarios]) => [
    name,
    ...CAPS.map((cap) => percent(simulateSettledGate(scenarios, { cap, runs: RUNS, seed: cap }))),
  ]),
);
