import { NO_FIGURE } from '../run.ts';

/**
 * A report is a list of these. The terminal, Markdown, JUnit and the browser each draw every kind, so a new line is one
 * edit. All of it is plain text that may quote a report.
 */
export type Block =
  /** The answer. `verdict` gives it its colour. */
  | { kind: 'answer'; headline: string; details: string[]; verdict?: string }
  | { kind: 'lines'; title?: string; label?: string; tone?: Tone; lines: string[] }
  | ({ kind: 'table'; id?: string } & Table)
  | { kind: 'patch'; title: string; lines: string[] };

export type Tone = 'dim' | 'red' | 'green' | 'yellow';

export interface Table {
  head: string[];
  rows: { cells: string[]; style?: Tone; nested?: boolean }[];
  /** The columns of figures. */
  right: number[];
  /** The column that a row's style colours. */
  accent: number;
}

export const VERDICT_STYLES = {
  improved: 'green',
  'no-worse': 'green',
  regressed: 'red',
  inconclusive: undefined,
  'not-comparable': 'yellow',
} as const;

export function toBlock(table: Table, id?: string): Block {
  return { kind: 'table', id, ...table };
}

/** The blocks that have something to show. */
export function dropEmptyBlocks(blocks: Block[]): Block[] {
  return blocks.filter((block) =>
    block.kind === 'table' ? block.rows.length > 0 : block.kind !== 'lines' || block.lines.length > 0,
  );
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
