// The tables of sessions and false alarms for trials with several checks.
import { formatNumber } from '../runner/common/units.ts';
import { percent, printRows, repeat } from './power-table.ts';
import { simulateFixedVerdict } from './simulate-gate.ts';
import { type Conditions, findMedianSessions, shareOf, simulateArms, type Truth } from './simulate-policies.ts';

const RUNS = 1000;

const TRUTHS: [string, Truth[], verdict: string][] = [
  ['A fix from 0% to 100% in one scenario', [[0, 1]], 'improved'],
  [
    'A rule falls from 100% to 0% in 5 tasks that never pass',
    repeat(5, [
      [0, 0],
      [1, 0],
    ]),
    'regressed',
  ],
  [
    'A rule falls from 90% to 50% in 10 tasks that pass 40% of the time',
    repeat(10, [
      [0.4, 0.4],
      [0.9, 0.5],
    ]),
    'regressed',
  ],
  ['8 criteria in each of 10 scenarios fall from 70% to 60%', repeat(10, repeat(8, [0.7, 0.6])), 'regressed'],
  ['No change in 10 scenarios at 100%', repeat(10, [1, 1]), 'no-worse'],
  ['No change in 10 scenarios at 97%', repeat(10, [0.97, 0.97]), 'no-worse'],
  ['No change in 10 scenarios at 90%', repeat(10, [0.9, 0.9]), 'no-worse'],
  ['No change in 10 scenarios with 8 criteria at 70%', repeat(10, repeat(8, [0.7, 0.7])), 'no-worse'],
];
printRows(
  ['Truth', 'Median sessions', 'Right verdict'],
  TRUTHS.map(([name, scenarios, verdict]) => {
    const played = simulateArms(scenarios, { cap: 600, runs: RUNS, seed: 1 });
    return [
      name,
      formatNumber(findMedianSessions(played)),
      percent(shareOf(played, ({ verdicts }) => verdicts.includes(verdict))),
    ];
  }),
);

const KINDS: [string, Partial<Conditions>][] = [
  ['Unrelated', {}],
  ['Related', { related: 0.7 }],
  ['Applying half of the time', { applies: 0.5 }],
];
const COUNTS = [1, 2, 8, 20];
const suite = (scenarios: number, checks: number): Truth[] =>
  repeat(scenarios, repeat(checks, repeat(2, checks > 2 ? 0.8 : 0.5)));
printRows(
  ['Equal harnesses called regressed, by checks in a trial', ...COUNTS.map(String)],
  KINDS.flatMap(([name, kind]) => {
    const worst = (measure: (scenarios: Truth[]) => number): string[] =>
      COUNTS.map((checks) => percent(Math.max(...[1, 10].map((scenarios) => measure(suite(scenarios, checks))))));
    const conditions = { ...kind, runs: RUNS, seed: 2 };
    return [
      [`${name}, 10 trials`, ...worst((all) => simulateFixedVerdict(all, { ...conditions, trials: 10 }))],
      [
        `${name}, until settled`,
        ...worst((all) =>
          shareOf(simulateArms(all, { ...conditions, cap: 400 }), ({ verdicts }) => verdicts.includes('regressed')),
        ),
      ],
    ];
  }),
);
