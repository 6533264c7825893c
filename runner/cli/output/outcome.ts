import type { Diagnostic } from '../../common/diagnostic.ts';
import type { StoredComparison } from '../../experiment/comparison.ts';
import type { Gate, GateOptions } from '../../experiment/gates.ts';
import type { Report } from '../../schema/report.ts';
import type { RunSummary } from '../../stats/summary.ts';

/** The flags that `eval` and `merge` share. */
export interface OutcomeFlags extends GateOptions {
  out?: string;
  json?: boolean;
  junit?: string;
  summary?: string;
}

export interface GateText extends Pick<Gate, 'flag' | 'status'> {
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
  gates: GateText[];
  warnings: Diagnostic[];
}
