import type { Diagnostic } from '../../common/diagnostic.ts';
import type { Arms, StoredComparison } from '../../experiment/comparison.ts';
import type { Gate, GateOptions } from '../../experiment/gates.ts';
import type { Report } from '../../schema/report.ts';
import type { RunSummary } from '../../stats/summary.ts';
import type { ArmRun } from '../../wording/report/experiment-tables.ts';

/** The flags that `eval` and `merge` share. */
export interface OutcomeFlags extends GateOptions {
  /** The project, as `eval` was given it. */
  path?: string;
  margin?: number;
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

export const GATE_WORDS = ['passed', 'failed', 'could not be applied', 'could not decide'] as const;

export interface ArmOutcome extends ArmRun {
  comparison?: StoredComparison;
}

/** What each format of output is written from. */
export interface Outcome {
  report: Report;
  summary: RunSummary;
  comparison?: StoredComparison;
  /** With several arms, of which `report` is the last. */
  experiment?: Arms & { runs: ArmOutcome[] };
  gates: GateText[];
  warnings: Diagnostic[];
}
