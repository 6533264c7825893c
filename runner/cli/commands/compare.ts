import { warning } from '../../common/diagnostic.ts';
import { formatCommand } from '../../common/units.ts';
import { compareStored } from '../../experiment/comparison.ts';
import { applyGates } from '../../experiment/gates.ts';
import type { CompareOptions } from '../../stats/compare.ts';
import { summarizeRun } from '../../stats/summarize.ts';
import { reportComparison } from '../../wording/report/comparison.ts';
import { drawComparison, drawGates, drawScripted, joinSections } from '../output/draw.ts';
import { describeGate } from '../output/gates.ts';
import { suggestSettling } from '../output/settle.ts';
import { openRuns } from '../stored-runs.ts';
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
  const notice = drawScripted(comparison);
  printDiagnostics(gates.flatMap(({ warnings }) => warnings));
  const { rule } = candidate.report.experiment ?? {};
  if (rule !== undefined && comparison.rule === null) {
    const message = `This weighs every scored check, whereas the experiment's own verdict is about "${rule}"`;
    printDiagnostics([
      warning('other-question', message, { next: `For that one, add ${formatCommand(['--rule', rule])}.` }),
    ]);
  }
  if (flags.json) {
    printJson(comparison);
    inform(...notice, ...drawGates(gates));
  } else {
    const blocks = reportComparison(comparison, { full: true, gated: flags.failOnRegression });
    const headline = blocks.flatMap((block) => (block.kind === 'answer' ? styled('bold', block.headline) : []));
    const lines = drawComparison(blocks, [summarizeRun(base.report), summarizeRun(candidate.report)]);
    for (const line of joinSections([[...headline, ...notice], lines, drawGates(gates)])) print(line);
  }
  return gates[0]?.status ?? 0;
}
