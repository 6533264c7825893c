import { compareStored } from '../../experiment/comparison.ts';
import { applyGates, decideStatus } from '../../experiment/gates.ts';
import type { Report } from '../../schema/report.ts';
import { SCRIPTED_NOTICE } from '../../schema/verdict-words.ts';
import { summarizeRun } from '../../stats/summarize.ts';
import type { StoredRun } from '../../store/runs.ts';
import type { Slot } from '../../store/slots.ts';
import { inform, print, printDiagnostics, printJson, shortenPath, styled } from '../terminal.ts';
import { writeOutput } from './files.ts';
import { describeGate } from './gates.ts';
import { formatJunit } from './junit.ts';
import { formatMarkdown } from './markdown.ts';
import type { Outcome, OutcomeFlags } from './outcome.ts';
import { formatComparison, formatGates } from './terminal-comparison.ts';
import { formatPaths, formatRun, joinSections } from './terminal-run.ts';
import { listWarnings } from './warnings.ts';

export { findBaseline, warnOfBlindGate } from './baseline.ts';
export { checkOutcomeFlags } from './files.ts';
export type { OutcomeFlags } from './outcome.ts';

export interface Ending {
  run: StoredRun;
  /** The other run of `--against`, or the baseline of `--fail-on-regression`. */
  base?: StoredRun;
  flags: OutcomeFlags;
  sandboxes?: (Slot & { path: string })[];
}

/** The end of `eval` and `merge`: prints the result, writes the files that were asked for, and returns 0, 1 or 2. */
export async function concludeRun({ run, base, flags, sandboxes = [] }: Ending): Promise<number> {
  const { report } = run;
  const summary = summarizeRun(report);
  const comparison = base && (await compareStored(base, run));
  const applied = applyGates(report, comparison && { base: base.report, comparison }, flags);
  const gates = applied.map(describeGate);
  const warnings = [...listWarnings(report), ...gates.flatMap((gate) => gate.warnings)];
  const outcome: Outcome = { report, summary, comparison, gates, warnings };

  printDiagnostics(warnings);
  if (flags.json) {
    printJson({ ...addSandboxes(report, sandboxes), comparison });
    inform(...(summary.scripted ? [styled('yellow', SCRIPTED_NOTICE)] : []), ...formatGates(gates));
  } else {
    const options = { gated: flags.failOnRegression };
    print(
      ...joinSections([
        formatRun(report, summary, { reference: referTo(run, flags) }),
        comparison ? formatComparison(comparison, [summarizeRun(base.report), summary], options) : [],
        formatGates(gates),
        formatPaths({ report: run.folder, ...(report.pair && base && { base: base.folder }) }, sandboxes),
      ]),
    );
  }
  if (flags.junit) writeOutput(flags.junit, formatJunit(outcome));
  if (flags.summary) writeOutput(flags.summary, formatMarkdown(outcome));
  return decideStatus(report, applied);
}

/** A run that `--out` put elsewhere is not found by its id. */
export function referTo({ folder, report }: StoredRun, { out }: OutcomeFlags): string {
  return out === undefined ? report.runId : shortenPath(folder);
}

function addSandboxes(report: Report, sandboxes: NonNullable<Ending['sandboxes']>): Report {
  const paths = new Map(sandboxes.map(({ scenario, i, path }) => [`${scenario}/${i}`, path]));
  const scenarios = Object.entries(report.scenarios).map(([name, scenario]) => {
    const trials = scenario.trials.map((trial) => ({ ...trial, sandbox: paths.get(`${name}/${trial.i}`) }));
    return [name, { ...scenario, trials }];
  });
  return { ...report, scenarios: Object.fromEntries(scenarios) };
}
