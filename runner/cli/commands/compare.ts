import { compareStored } from '../../experiment/comparison.ts';
import { applyGates } from '../../experiment/gates.ts';
import { SCRIPTED_NOTICE } from '../../schema/verdict-words.ts';
import type { CompareOptions } from '../../stats/compare.ts';
import { summarizeRun } from '../../stats/summarize.ts';
import { describeGate } from '../output/gates.ts';
import { suggestSettling } from '../output/settle.ts';
import { openRuns } from '../output/stored-runs.ts';
import { formatComparison, formatGates } from '../output/terminal-comparison.ts';
import { joinSections } from '../output/terminal-run.ts';
import { inform, print, printDiagnostics, printJson, styled } from '../terminal.ts';

interface Flags extends CompareOptions {
  json?: boolean;
  failOnRegression?: boolean;
}

/** Without a gate, any comparison that could be printed is a success. */
export async function run(baseName: string, candidateName: string, flags: Flags): Promise<number> {
  const [base, candidate] = await openRuns([baseName, candidateName]);
  const comparison = await compareStored(base, candidate, flags);
  const gates = applyGates(candidate.report, { base: base.report, comparison }, flags)
    .filter(({ flag }) => flag === '--fail-on-regression')
    .map((gate) =>
      describeGate(gate, suggestSettling(gate, candidate.report, base.report, { reference: candidateName })),
    );
  const notice = comparison.scripted ? [styled('yellow', SCRIPTED_NOTICE)] : [];
  printDiagnostics(gates.flatMap(({ warnings }) => warnings));
  if (flags.json) {
    printJson(comparison);
    inform(...notice, ...formatGates(gates));
  } else {
    const options = { full: true, gated: flags.failOnRegression };
    const lines = formatComparison(comparison, [summarizeRun(base.report), summarizeRun(candidate.report)], options);
    for (const line of joinSections([notice, lines, formatGates(gates)])) print(line);
  }
  return gates[0]?.status ?? 0;
}
