import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { clip } from '../../common/text.ts';
import type { Report } from '../../schema/report.ts';
import type { RunSummary } from '../../stats/summary.ts';
import { REPORT_FILE } from '../../store/layout.ts';
import type { Slot } from '../../store/slots.ts';
import type { Block, Table } from '../../wording/report/blocks.ts';
import { describeSetting, nameRun } from '../../wording/report/headings.ts';
import { type RunOptions, reportRun } from '../../wording/report/run.ts';
import { SCRIPTED_NOTICE } from '../../wording/verdicts.ts';
import { formatTable, type Line, type Style, shortenPath, styled } from '../terminal.ts';
import { GATE_WORDS, type GateText } from './outcome.ts';

const PATCH_STYLES: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan' };

/** A report's blocks in a terminal. */
export function drawBlocks(blocks: Block[]): Line[] {
  return joinSections(blocks.map(drawBlock));
}

function drawBlock(block: Block): Line[] {
  if (block.kind === 'table') return drawTable(block);
  if (block.kind === 'answer') return [styled('bold', block.headline), ...block.details.map((line) => `  ${line}`)];
  if (block.kind === 'patch')
    return [
      styled('bold', block.title),
      ...block.lines.map((line) => styled(PATCH_STYLES[line.charAt(0)], `  ${line}`)),
    ];
  const { title, label, tone, lines } = block;
  const lead = styled('dim', label ? `${label}: ` : title ? '  ' : '');
  return [...(title ? [styled('bold', title)] : []), ...lines.map((line) => [lead, styled(tone, line)])];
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

export function drawRun(report: Report, summary: RunSummary, options: RunOptions): Line[] {
  const heading = [styled('bold', `Run ${nameRun(summary)}`), styled('dim', describeSetting(summary))];
  return joinSections([[...heading, ...drawScripted(summary)], drawBlocks(reportRun(report, summary, options))]);
}

/** In reverse, so that it ends on the answer, where a reader at a terminal is left. */
export function drawComparison(blocks: Block[], [base, candidate]: [RunSummary, RunSummary]): Line[] {
  const sides = formatTable([
    [styled('dim', 'Base'), nameRun(base)],
    [styled('dim', 'Candidate'), nameRun(candidate)],
  ]);
  const order = ['patch', 'table', 'lines', 'answer'];
  return joinSections([sides, drawBlocks(blocks.toSorted((a, b) => order.indexOf(a.kind) - order.indexOf(b.kind)))]);
}

export function drawScripted({ scripted }: { scripted: boolean }): Line[] {
  return scripted ? [styled('yellow', SCRIPTED_NOTICE)] : [];
}

export function drawGates(gates: GateText[]): Line[] {
  return gates.map(({ flag, status, message }) => [
    styled(status === 0 ? 'green' : status === 3 ? 'yellow' : 'red', `Gate ${flag} ${GATE_WORDS[status]}.`),
    ` ${message}`,
  ]);
}

/** Where the reports of runs lie, by their folders, and the sandboxes that were kept. */
export function drawPaths(runs: Record<string, string>, sandboxes: (Slot & { path: string })[] = []): Line[] {
  const reports = Object.entries(runs).flatMap(([name, folder]) => {
    const file = join(folder, REPORT_FILE);
    return existsSync(file) ? [[styled('dim', name), shortenPath(file)]] : [];
  });
  const kept = sandboxes.map(({ scenario, i, path }) => [styled('dim', `sandbox of ${scenario} trial ${i}`), path]);
  return [...formatTable(reports), ...formatTable(kept)];
}

/** Puts an empty line between the sections that have lines. */
export function joinSections(sections: Line[][]): Line[] {
  return sections.filter((lines) => lines.length > 0).flatMap((lines, index) => (index ? ['', ...lines] : lines));
}
