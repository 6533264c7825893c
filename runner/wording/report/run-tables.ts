import { clip } from '../../common/text.ts';
import { formatCost, formatDuration, formatNumber, formatPercent, plural } from '../../common/units.ts';
import { isAdaptive } from '../../schema/membership.ts';
import { standingOf } from '../../stats/history.ts';
import type { Count } from '../../stats/interval.ts';
import { rateOf } from '../../stats/interval.ts';
import { poolChecks } from '../../stats/pool.ts';
import type { RunSummary, Spending, Tally } from '../../stats/summary.ts';
import {
  describeInstead,
  describeUngraded,
  formatCount,
  formatRate,
  formatScore,
  labelCheck,
  listTraits,
  NO_FIGURE,
} from '../run.ts';
import { dropEmptyColumns, type Table, type Tone } from './blocks.ts';

const STANDINGS = { passing: 'green', flaky: 'yellow', failing: 'red', ungraded: 'yellow' } as const;

/** A row for each scenario, then the run's total. The total has no interval, as its trials are not alike. */
export function tabulateRun(summary: RunSummary): Table {
  const row = (name: string, tally: Tally, rate: string, score?: number): Table['rows'][number] => ({
    cells: [
      name,
      formatCount(tally),
      rate,
      formatScore(score),
      describeUngraded(tally),
      ...formatSpending(tally.total),
    ],
    style: styleOf(tally),
  });
  const rows = summary.scenarios.map((one) => row(one.name, one, formatRate(one), one.score?.mean));
  if (rows.length > 1) rows.push(row('Total', summary, '', summary.score));
  if (summary.judge) {
    const spent = formatSpending(summary.judge).slice(0, 2);
    rows.push({ cells: [`Judge (${plural(summary.judge.calls, 'call')})`, '', '', '', '', ...spent] });
  }
  const rate = isAdaptive(summary) ? 'Rate (descriptive)' : 'Rate (95% interval)';
  return dropEmptyColumns({
    head: ['Scenario', 'Passed', rate, 'Score', 'Not graded', 'Tokens', 'Cost', 'Time'],
    rows,
    right: [1, 3, 5, 6, 7],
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

export function tabulateRuns(runs: RunSummary[]): Table {
  const rows = runs.map((run) => ({
    cells: [
      run.runId,
      clip(run.label ?? '', 40),
      run.host,
      run.model,
      run.commit ? `${run.commit.slice(0, 7)}${run.dirty ? '+' : ''}` : '',
      formatCount(run),
      formatScore(run.score),
      ...formatSpending(run.total),
      [...listTraits(run), describeUngraded(run), run.judge?.cost && `${formatCost(run.judge.cost)} more for the judge`]
        .filter(Boolean)
        .join(', '),
    ],
    style: styleOf(run),
  }));
  const head = ['Run', 'Label', 'Host', 'Model', 'Commit', 'Passed', 'Score', 'Tokens', 'Cost', 'Time', 'Notes'];
  return dropEmptyColumns({ head, rows, right: [5, 6, 7, 8, 9], accent: 5 });
}

function styleOf(tally: Tally): Tone {
  return STANDINGS[standingOf(tally)];
}

export function formatSpending({ tokens, cost, durationMs }: Spending): string[] {
  return [
    tokens === undefined ? NO_FIGURE : formatNumber(tokens),
    cost === undefined ? NO_FIGURE : formatCost(cost),
    durationMs === undefined ? NO_FIGURE : formatDuration(durationMs),
  ];
}
