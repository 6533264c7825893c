import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { clip } from '../../common/text.ts';
import { formatCommand, plural } from '../../common/units.ts';
import type { Report } from '../../schema/report.ts';
import { isGraded } from '../../schema/trial.ts';
import { SCRIPTED_NOTICE, VERDICT_WORDS } from '../../schema/verdict-words.ts';
import type { RunSummary } from '../../stats/summary.ts';
import { REPORT_FILE } from '../../store/layout.ts';
import type { Slot } from '../../store/slots.ts';
import { formatTable, type Line, shortenPath, styled } from '../terminal.ts';
import { describeSetting, describeUnfinished, nameRun } from './headings.ts';
import { listFailures, listRunAdvice } from './reasons.ts';
import { type Table, tabulateChecks, tabulateRun, tabulateTriggers } from './tables.ts';

interface Options {
  /** How the user can name this run in another command. */
  reference: string;
  /** Every reason, and always how to resume. `eval` and `merge` say that themselves of a run that was cut short. */
  full?: boolean;
}

/** A run's heading, table, reasons and advice. */
export function formatRun(report: Report, summary: RunSummary, { reference, full = false }: Options): Line[] {
  const resume = full || summary.status === 'complete' ? reference : undefined;
  return joinSections([
    [
      styled('bold', `Run ${nameRun(summary)}`),
      styled('dim', describeSetting(summary)),
      ...(summary.scripted ? [styled('yellow', SCRIPTED_NOTICE)] : []),
    ],
    drawTable(tabulateRun(summary)),
    drawTable(tabulateChecks(summary)),
    drawTable(tabulateTriggers(summary)),
    ...formatFailures(report, full ? Number.POSITIVE_INFINITY : 8, reference),
    listRunAdvice(report).map((advice) => [styled('dim', 'next: '), advice]),
    describeUnfinished(summary, report.stopReason, resume).map((line) => styled('yellow', line)),
  ]);
}

/** Why trials did not pass: a section for each scenario, with at most `most` reasons. */
export function formatFailures(report: Report, most: number, reference: string, suffix = ''): Line[][] {
  return listFailures(report, most).map(({ scenario, reasons, more }): Line[] => [
    styled('bold', scenario + suffix),
    ...reasons.map(({ verdict, text, trials }) => [
      '  ',
      styled(isGraded({ verdict }) ? 'red' : 'yellow', VERDICT_WORDS[verdict]),
      ` in ${trials}: ${text}`,
    ]),
    ...(more > 0 ? [`  and ${plural(more, 'more reason')}: ${formatCommand(['trialbook', 'show', reference])}`] : []),
  ]);
}

/** Where the reports of runs lie, by their folders, and the sandboxes that were kept. */
export function formatPaths(runs: Record<string, string>, sandboxes: (Slot & { path: string })[] = []): Line[] {
  const reports = Object.entries(runs).flatMap(([name, folder]) => {
    const file = join(folder, REPORT_FILE);
    return existsSync(file) ? [[styled('dim', name), shortenPath(file)]] : [];
  });
  const kept = sandboxes.map(({ scenario, i, path }) => [styled('dim', `sandbox of ${scenario} trial ${i}`), path]);
  return [...formatTable(reports), ...formatTable(kept)];
}

export function drawTable({ head, rows, right, accent }: Table): Line[] {
  if (rows.length === 0) return [];
  const body = rows.map(({ cells, style, nested }) =>
    cells.map((cell, column) =>
      styled(column === accent ? style : undefined, nested && column === 0 ? `  ${clip(cell, 48)}` : cell),
    ),
  );
  return formatTable([head.map((title) => styled('dim', title)), ...body], right);
}

/** Puts an empty line between the sections that have lines. */
export function joinSections(sections: Line[][]): Line[] {
  return sections.filter((lines) => lines.length > 0).flatMap((lines, index) => (index ? ['', ...lines] : lines));
}
