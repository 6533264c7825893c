import { formatCommand, plural } from '../../common/units.ts';
import { type RegradeOptions, type Regrading, regradeRun } from '../../regrade/regrade.ts';
import { listReasons } from '../../stats/describe-trial.ts';
import { concludeRun } from '../output/conclude.ts';
import { withSignals } from '../signals.ts';
import { inform, type Line, print, printDiagnostics, styled } from '../terminal.ts';

/** Exits 0 whatever the verdicts, and 1 when some trial could not be rebuilt. */
export function run(reference: string, flags: RegradeOptions & { json?: boolean }): Promise<number> {
  return withSignals(async (signal) => {
    const regrading = await regradeRun(reference, { ...flags, signal });
    const lost = regrading.trials.filter(({ after }) => after.fault === 'rebuild');
    printDiagnostics(regrading.warnings);
    await concludeRun({ run: regrading.run, flags: { json: flags.json } });
    (flags.json ? inform : print)('', ...formatFlips(regrading), ...formatLost(lost), ...formatPartner(regrading));
    return lost.length > 0 || regrading.warnings.length > 0 ? 1 : 0;
  });
}

function formatFlips({ original, trials }: Regrading): Line[] {
  const rebuilt = trials.filter(({ after }) => after.fault !== 'rebuild');
  const flips = rebuilt.filter(({ before, after }) => before !== after.verdict);
  const count = flips.length === 0 ? 'no verdict' : plural(flips.length, 'verdict');
  return [
    styled('bold', `Regraded ${plural(rebuilt.length, 'trial')} of ${original.report.runId}: ${count} flipped.`),
    ...flips.map(
      ({ scenario, i, before, after }): Line => [
        `  ${scenario} trial ${i}: ${before} → `,
        styled(after.verdict === 'pass' ? 'green' : 'red', after.verdict),
        styled('dim', `  ${listReasons(after).join('; ')}`),
      ],
    ),
  ];
}

function formatLost(lost: Regrading['trials']): Line[] {
  if (lost.length === 0) return [];
  return [
    styled(
      'yellow',
      `${plural(lost.length, 'trial')} cannot be rebuilt, and ${lost.length === 1 ? 'is' : 'are'} left ungraded:`,
    ),
    ...lost.map(({ scenario, i, after }) => `  ${scenario} trial ${i}: ${after.error}`),
  ];
}

/** Runs with different checks are not comparable, so half of a pair is of little use. */
function formatPartner({ original: { report } }: Regrading): Line[] {
  if (!report.pair) return [];
  const other = report.pair.role === 'base' ? 'candidate' : 'base';
  return [
    `To compare with its ${other}, regrade that too: ${formatCommand(['trialbook', 'regrade', report.pair.runId])}`,
  ];
}
