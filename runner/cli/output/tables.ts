import { formatCost, formatDuration, formatNumber, plural } from '../../schema/describe/units.ts';
import { COMPARISON_WORDS, type ComparisonText, type RowText } from '../../stats/describe-comparison.ts';
import { describeUngraded, formatCount, formatRate, listTraits, NO_FIGURE } from '../../stats/describe-run.ts';
import { standingOf } from '../../stats/history.ts';
import type { RunSummary, Spending, Tally } from '../../stats/summary.ts';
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
const VERDICTS = { improved: 'green', regressed: 'red', inconclusive: undefined, 'not-comparable': 'yellow' } as const;

/** A row for each scenario, then the run's total. The total has no interval, as its trials are not alike. */
export function tabulateRun(summary: RunSummary): Table {
  const row = (name: string, tally: Tally, rate: string): Table['rows'][number] => ({
    cells: [name, formatCount(tally), rate, describeUngraded(tally), ...formatSpending(tally.total)],
    style: styleOf(tally),
  });
  const rows = summary.scenarios.map((scenario) => row(scenario.name, scenario, formatRate(scenario)));
  return dropEmptyColumns({
    head: ['Scenario', 'Passed', 'Rate (95% interval)', 'Not graded', 'Tokens', 'Cost', 'Time'],
    rows: rows.length > 1 ? [...rows, row('Total', summary, '')] : rows,
    right: [1, 4, 5, 6],
    accent: 1,
  });
}

/** A row for each scenario, with those of its checks that `showCheck` picks below it. */
export function tabulateComparison({ scenarios }: ComparisonText, showCheck: (check: RowText) => boolean): Table {
  const row = (text: RowText, nested: boolean): Table['rows'][number] => {
    const { name, base, candidate, difference, interval, verdict, passK, toSettle } = text;
    const cells = [name, base, candidate, difference, interval, COMPARISON_WORDS[verdict], passK, toSettle];
    return { cells, style: VERDICTS[verdict], nested };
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

export function styleOf(tally: Tally): Style {
  return STANDINGS[standingOf(tally)];
}

export function formatSpending({ tokens, cost, durationMs }: Spending): string[] {
  return [
    tokens === undefined ? NO_FIGURE : formatNumber(tokens),
    cost === undefined ? NO_FIGURE : formatCost(cost),
    durationMs === undefined ? NO_FIGURE : formatDuration(durationMs),
  ];
}

/** "2026-09-12T14-16-55-6e98 (baseline, interrupted)". */
export function nameRun(summary: RunSummary): string {
  const traits = [...(summary.label ? [summary.label] : []), ...listTraits(summary)];
  return traits.length > 0 ? `${summary.runId} (${traits.join(', ')})` : summary.runId;
}

/** What a run ran on, in a line. */
export function describeSetting({ host, hostVersion, model, budget, commit, dirty }: RunSummary): string {
  return [
    `host ${host}${hostVersion ? ` ${hostVersion}` : ''}`,
    `model ${model}`,
    `${plural(budget.trials, 'trial')} of each scenario`,
    ...(commit ? [`commit ${commit.slice(0, 7)}${dirty ? ' with changes' : ''}`] : []),
  ].join(' · ');
}

/** Why a run is not whole, and how to finish it. */
export function describeUnfinished(
  { runId, status, outages, skipped, missing, harness, derivedFrom }: RunSummary,
  reason?: string,
): string[] {
  const what = {
    complete: [],
    running: ['This run is unfinished: it is still going, or its process died.'],
    interrupted: ['This run was interrupted.'],
    stopped: [`This run was stopped${reason ? `: ${reason.replace(/\.$/, '')}` : ''}.`],
  }[status];
  const resumable = harness && derivedFrom?.kind !== 'regrade' && (what.length > 0 || outages + skipped + missing > 0);
  return [...what, ...(resumable ? [`To run what was not graded: trialbook eval --resume ${runId}`] : [])];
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
