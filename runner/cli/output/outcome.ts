import type { Diagnostic } from '../../schema/diagnostic.ts';
import type { Report } from '../../schema/report.ts';
import type { RunSummary } from '../../stats/summary.ts';
import type { StoredComparison } from './comparison.ts';

/** The flags that `eval` and `merge` share. */
export interface OutcomeFlags {
  out?: string;
  json?: boolean;
  minPassRate?: number;
  failOnRegression?: boolean;
  junit?: string;
  summary?: string;
}

export interface Gate {
  flag: '--min-pass-rate' | '--fail-on-regression';
  /** The exit status that it asks for: 2 when it could not be applied. */
  status: 0 | 1 | 2;
  /** Sentences. */
  message: string;
  warnings: Diagnostic[];
}

export const GATE_WORDS = ['passed', 'failed', 'could not be applied'] as const;

/** What each format of output is written from. */
export interface Outcome {
  report: Report;
  summary: RunSummary;
  comparison?: StoredComparison;
  gates: Gate[];
  warnings: Diagnostic[];
}
