import { clip } from '../../common/text.ts';
import { explainMissingDiff, listPatchLines, type StoredComparison } from '../../experiment/comparison.ts';
import type { RunSummary } from '../../stats/summary.ts';
import { describeComparison } from '../../wording/comparison.ts';
import { formatTable, type Line, type Style, styled } from '../terminal.ts';
import { nameRun } from './headings.ts';
import { GATE_WORDS, type GateText } from './outcome.ts';
import { tabulateComparison, tabulatePooled, tabulateShifts } from './tables.ts';
import { drawTable, joinSections } from './terminal-run.ts';

const PATCH_STYLES: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan' };

/** The lines of a file's patch that the end of a run shows. */
const BRIEF_PATCH = 40;

interface Options {
  /** Every check and the whole diff. Without it, the checks that moved and the start of each patch. */
  full?: boolean;
  /** A gate follows, which states the smallest detectable drop itself. */
  gated?: boolean;
}

/** The change in the harness, then the change in results, ending on the verdict. */
export function formatComparison(
  comparison: StoredComparison,
  [base, candidate]: [RunSummary, RunSummary],
  { full = false, gated = false }: Options,
): Line[] {
  const text = describeComparison(comparison);
  const notes = [...text.notes, explainMissingDiff(comparison) ?? []].flat();
  const sensitivity = comparison.verdict === 'inconclusive' && !gated && text.sensitivity ? [text.sensitivity] : [];
  return joinSections([
    formatTable([
      [styled('dim', 'Base'), nameRun(base)],
      [styled('dim', 'Candidate'), nameRun(candidate)],
    ]),
    ...(comparison.harnessDiff ?? []).map((change): Line[] => [
      [styled('bold', `Harness: ${change.path}`), ` ${change.change}${change.note ? ` (${change.note})` : ''}`],
      ...listPatchLines(change, full ? Number.POSITIVE_INFINITY : BRIEF_PATCH).map((line) =>
        styled(PATCH_STYLES[line.charAt(0)], `  ${full ? line : clip(line, 400)}`),
      ),
    ]),
    drawTable(tabulateComparison(text, (check) => full || check.base !== check.candidate)),
    drawTable(tabulatePooled(text)),
    drawTable(tabulateShifts(text)),
    notes.map((note) => [styled('dim', 'note: '), note]),
    [styled('bold', text.headline), ...[...text.details, ...sensitivity].map((detail) => `  ${detail}`)],
  ]);
}

export function formatGates(gates: GateText[]): Line[] {
  return gates.map(({ flag, status, message }) => [
    styled(status === 0 ? 'green' : status === 3 ? 'yellow' : 'red', `Gate ${flag} ${GATE_WORDS[status]}.`),
    ` ${message}`,
  ]);
}
