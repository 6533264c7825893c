import { clip } from '../../common/text.ts';
import { formatCost, formatDuration, formatNumber, formatPercent, plural } from '../../common/units.ts';
import { isAdaptive } from '../../schema/membership.ts';
import { standingOf } from '../../stats/history.ts';
import type { Count } from '../../stats/interval.ts';
import { rateOf } from '../../stats/interval.ts';
import { poolChecks } from '../../stats/pool.ts';
import type { RunSummary, Spending, Tally } from '../../stats/summary.ts';
import { COMPARISON_WORDS, type ComparisonText, type RowText } from '../../wording/comparison.ts';
import {
  describeInstead,
  describeUngraded,
  formatCount,
  formatRate,
  labelCheck,
  listTraits,
  NO_FIGURE,
} from '../../wording/run.ts';
import type { Style } from '../terminal.ts';

/** A table that the terminal and Markdown each draw in their own way. `right` lists the columns of figures. */
export interface Table {
  head: string[];
  rows: { cells: string[]; style?: Style; nested?: boolean }[];
  right: number[];
  /** The column that a row's style colours. */
  accent: number;
}

const STANDINGS = { passing: 'green', flaky: 'yellow', failing: 'red', ungraded: 'yellow' } as const;
export const VERDICT_STYLES = {
  improved: 'green',
  'no-worse': 'green',
  regressed: 'red',
  inconclusive: undefined,
  'not-comparable': 'yellow',
} as const;

/** A row for each scenario, then the run's total. The total has no interval, as its trials are not alike. */
export function tabulateRun(summary: RunSummary): Table {
  const row = (name: string, tally: Tally, rate: string): Table['rows'][number] => ({
    cells: [name, formatCount(tally), rate, describeUngraded(tally), ...formatSpending(tally.total)],
    style: styleOf(tally),
  });
  const rows = summary.scenarios.map((scenario) => row(scenario.name, scenario, formatRate(scenario)));
  const judge = summary.judge
    ? [
        {
          cells: [
            `Judge (${plural(summary.judge.calls, 'call')})`,
            '',
            '',
            '',
            ...formatSpending(summary.judge).slice(0, 2),
            '',
          ],
        },
      ]
    : [];
  return dropEmptyColumns({
    head: [
      'Scenario',
      'Passed',
      isAdaptive(summary) ? 'Rate (descriptive)' : 'Rate (95% interval)',
      'Not graded',
      'Tokens',
      'Cost',
      'Time',
    ],
    rows: rows.length > 1 ? [...rows, row('Total', summary, ''), ...judge] : [...rows, ...judge],
    right: [1, 4, 5, 6],
    accent: 1,
  });
}

/** The checks that the scenarios' rates do not show: those pooled by name, and those that are not scored. */
export function tabulateChecks(summary: RunSummary): Table {
  const pooled = poolChecks(summary);
  const unscored = summary.scenarios.flatMap(({ name, checks }) =>
    checks.flatMap((check) =>
      check.scored === false && !pooled.some((pool) => pool.name === check.name) ? { ...check, scenarios: [name] } : [],
    ),
  );
  const rows = [...pooled, ...unscored].map(({ scenarios, ...check }) => ({
    cells: [
      labelCheck({ ...check, name: clip(check.name, 60) }),
      formatCount(check),
      scenarios.length > 1 ? plural(scenarios.length, 'scenario') : scenarios.join(),
    ],
  }));
  return { head: ['Check', 'Passed', 'In'], rows, right: [1], accent: 1 };
}

export function tabulateTriggers({ triggers = [] }: RunSummary): Table {
  const spell = (count: Count): string =>
    count.graded === 0 ? '' : `${formatCount(count)} (${formatPercent(rateOf(count))})`;
  const rows = triggers.map((trigger) => ({
    cells: [clip(trigger.skill, 60), spell(trigger.recall), spell(trigger.falseAlarms), describeInstead(trigger)],
  }));
  return { head: ['Skill', 'Recall', 'False alarms', 'Fired instead'], rows, right: [1, 2], accent: 1 };
}

export function tabulatePooled({ pooled }: ComparisonText): Table {
  const rows = pooled.map(({ name, scenarios, base, candidate, verdict }) => ({
    cells: [clip(name, 60), scenarios, base, candidate, COMPARISON_WORDS[verdict]],
    style: VERDICT_STYLES[verdict],
  }));
  return { head: ['Check, pooled', 'Scenarios', 'Base', 'Candidate', 'Verdict'], rows, right: [1, 2, 3], accent: 4 };
}

/** A row for each scenario, with those of its checks that `showCheck` picks below it. */
export function tabulateComparison({ scenarios }: ComparisonText, showCheck: (check: RowText) => boolean): Table {
  const row = (text: RowText, nested: boolean): Table['rows'][number] => {
    const { name, base, candidate, difference, interval, verdict, passK, toSettle } = text;
    const cells = [name, base, candidate, difference, interval, COMPARISON_WORDS[verdict], passK, toSettle];
    return { cells, style: VERDICT_STYLES[verdict], nested };
  };
  return dropEmptyColumns({
    head: ['Scenario', 'Base', 'Candidate', 'Difference', '95% interval', 'Verdict', 'In a row', 'To settle'],
    rows: scenarios.flatMap((scenario) => [
      row(scenario, false),
      ...scenario.checks.filter(showCheck).map((check) => row(check, true)),
    ]),
    right: [1, 2, 3],
    accent: 5,
  });
}

export function tabulateShifts({ scenarios }: ComparisonText): Table {
  return dropEmptyColumns({
    head: ['Mean of a trial', 'Tokens', 'Cost', 'Time'],
    rows: scenarios.map(({ name, tokens, cost, time }) => ({ cells: [name, tokens, cost, time] })),
    right: [],
    accent: 0,
  });
}

export function tabulateRuns(runs: RunSummary[]): Table {
  const rows = runs.map((run) => ({
    cells: [
      run.runId,
      clip(run.label ?? '', 40),
      run.host,
      run.model,
      run.commit ? `${run.commit.slice(0, 7)}${run.dirty ? '+' : ''}` : '',
      formatCount(run),
      ...formatSpending(run.total),
      [...listTraits(run), describeUngraded(run)].filter(Boolean).join(', '),
    ],
    style: styleOf(run),
  }));
  const head = ['Run', 'Label', 'Host', 'Model', 'Commit', 'Passed', 'Tokens', 'Cost', 'Time', 'Notes'];
  return dropEmptyColumns({ head, rows, right: [5, 6, 7, 8], accent: 5 });
}

function styleOf(tally: Tally): Style {
  return STANDINGS[standingOf(tally)];
}

export function formatSpending({ tokens, cost, durationMs }: Spending): string[] {
  return [
    tokens === undefined ? NO_FIGURE : formatNumber(tokens),
    cost === undefined ? NO_FIGURE : formatCost(cost),
    durationMs === undefined ? NO_FIGURE : formatDuration(durationMs),
  ];
}

export function dropEmptyColumns({ head, rows, right, accent }: Table): Table {
  const kept = [...head.keys()].filter((column) =>
    rows.some(({ cells }) => cells[column] && cells[column] !== NO_FIGURE),
  );
  const pick = (cells: string[]): string[] => kept.map((column) => cells[column] ?? '');
  return {
    head: pick(head),
    rows: rows.map((row) => ({ ...row, cells: pick(row.cells) })),
    right: right.map((column) => kept.indexOf(column)),
    accent: kept.indexOf(accent),
  };
}
