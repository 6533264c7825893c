import { formatList } from '../../common/units.ts';
import type { AblationResult } from '../../stats/experiments/ablation.ts';
import { summarizeRun } from '../../stats/summarize.ts';
import type { StoredRun } from '../../store/runs.ts';
import type { Slot } from '../../store/slots.ts';
import { nameSection } from '../../wording/ablation.ts';
import { describeSetting, nameRun } from '../../wording/report/headings.ts';
import { reportAblation } from '../../wording/report/run.ts';
import { inform, print, printDiagnostics, printJson, styled } from '../terminal.ts';
import { drawBlocks, drawGates, drawPaths, drawScripted, joinSections } from './draw.ts';
import { writeOutput } from './files.ts';
import { formatAblationJunit } from './junit.ts';
import { formatAblationMarkdown } from './markdown.ts';
import type { GateText, OutcomeFlags } from './outcome.ts';
import { listWarnings } from './warnings.ts';

/** The end of `ablate`, and of its regrade: prints the result, writes the files that were asked for, and returns 0 or 1. */
export function concludeAblation(
  { folder, report }: StoredRun,
  result: AblationResult,
  flags: OutcomeFlags,
  sandboxes: (Slot & { path: string })[] = [],
): number {
  const summary = summarizeRun(report);
  const gates = flags.failOnRegression ? [gateOnHarm(result)] : [];
  const warnings = listWarnings(report);
  const notice = drawScripted(summary);
  printDiagnostics(warnings);
  if (flags.json) {
    printJson(result);
    inform(...notice, ...drawGates(gates), ...drawPaths({}, sandboxes));
  } else {
    const heading = [styled('dim', `Run ${nameRun(summary)} · ${describeSetting(summary)}`)];
    print(
      ...joinSections([
        drawBlocks(reportAblation(result)),
        notice,
        drawGates(gates),
        [...heading, ...drawPaths({ report: folder }, sandboxes)],
      ]),
    );
  }
  if (flags.junit) writeOutput(flags.junit, formatAblationJunit(result));
  if (flags.summary) writeOutput(flags.summary, formatAblationMarkdown(result, { summary, gates, warnings }));
  return gates[0]?.status ?? 0;
}

/** As with any gate, missing evidence does not pass. */
function gateOnHarm({ sections, untested }: AblationResult): GateText {
  const name = (wanted: string): string =>
    formatList(sections.filter(({ verdict }) => verdict === wanted).map(nameSection), 20);
  const faults = [
    name('harmful') && `Harmful: ${name('harmful')}.`,
    name('mixed') && `Harmful in some places, and needed in others: ${name('mixed')}.`,
    untested.length > 0 && `No pair of ${formatList(untested)} was graded.`,
  ].filter(Boolean);
  return {
    flag: '--fail-on-regression',
    status: faults.length > 0 ? 1 : 0,
    message: faults.join(' ') || 'No section was shown to be harmful.',
    warnings: [],
  };
}
