// Prints the tables of docs/statistics.md.
import { type Rates, simulateGate, simulateIntervals } from './simulate.ts';

const RUNS = 10_000;
const TRIALS = [3, 5, 10, 20];

const repeat = (count: number, rates: Rates): Rates[] => Array.from({ length: count }, () => rates);
const percent = (share: number): string => `${(share * 100).toFixed(1)}%`;
const gate = (scenarios: Rates[], trials: number): number => simulateGate({ scenarios, trials, runs: RUNS, seed: 1 });

printTable(
  'Identical harnesses',
  [1, 3, 10, 30].map((count) => [
    `${count} ${count === 1 ? 'scenario' : 'scenarios'}`,
    (trials) => Math.max(...[0.5, 0.7, 0.9].map((rate) => gate(repeat(count, [rate, rate]), trials))),
  ]),
);

printTable('A true drop', [
  ['1 scenario, 100% to 0%', (trials) => gate([[1, 0]], trials)],
  ['1 scenario, 90% to 50%', (trials) => gate([[0.9, 0.5]], trials)],
  ['1 scenario, 80% to 50%', (trials) => gate([[0.8, 0.5]], trials)],
  ['1 of 10, 100% to 0%; the rest at 80%', (trials) => gate([[1, 0], ...repeat(9, [0.8, 0.8])], trials)],
  ['1 of 10, 90% to 50%; the rest at 90%', (trials) => gate([[0.9, 0.5], ...repeat(9, [0.9, 0.9])], trials)],
  ['All 10, 90% to 70%', (trials) => gate(repeat(10, [0.9, 0.7]), trials)],
  ['All 10, 90% to 80%', (trials) => gate(repeat(10, [0.9, 0.8]), trials)],
  ['All 30, 90% to 80%', (trials) => gate(repeat(30, [0.9, 0.8]), trials)],
]);

const intervals = (scenarios: Rates[], trials: number): number =>
  simulateIntervals({ scenarios, trials, runs: RUNS, seed: 1 });
printTable("A scenario's own verdict", [
  ['1 scenario, 80% to 50%', (trials) => intervals([[0.8, 0.5]], trials)],
  ['Any of 10 unchanged scenarios at 70%', (trials) => intervals(repeat(10, [0.7, 0.7]), trials)],
]);

function printTable(title: string, rows: [name: string, measure: (trials: number) => number][]): void {
  console.log(`| ${title} | ${TRIALS.map((trials) => `${trials} trials`).join(' | ')} |`);
  console.log(`| --- |${' ---: |'.repeat(TRIALS.length)}`);
  for (const [name, measure] of rows) console.log(`| ${name} | ${TRIALS.map(measure).map(percent).join(' | ')} |`);
  console.log();
}
