import { dropRepeats } from '../../common/collect-errors.ts';
import { plural } from '../../common/units.ts';
import { compareArms } from '../../experiment/comparison.ts';
import { loadProject } from '../../project/load.ts';
import { previewRegrade, type RegradeOptions, type Regrading, regradeRuns } from '../../regrade/regrade.ts';
import { readAblation } from '../../stats/experiments/ablation.ts';
import { runsFolder } from '../../store/runs.ts';
import { sweepProject } from '../../store/sweep.ts';
import { listReasons } from '../../wording/trial.ts';
import { whileReading } from '../locks.ts';
import { concludeRuns } from '../output/conclude.ts';
import { concludeAblation } from '../output/conclude-ablation.ts';
import { printJudgePreview } from '../output/estimate.ts';
import { withSignals } from '../signals.ts';
import { inform, type Line, print, printDiagnostics, printJson, styled } from '../terminal.ts';

/** Exits 0 whatever the verdicts, 1 when some trial could not be rebuilt, and 3 when the judge had to stop. */
export function run(reference: string, flags: RegradeOptions & { json?: boolean; dryRun?: boolean }): Promise<number> {
  return withSignals(async (signal) => {
    const project = await loadProject();
    if (flags.dryRun) return printJudgePreview(await previewRegrade(project, reference, flags), flags.json);
    sweepProject(project);
    const regrade = () => regradeRuns(project, reference, { ...flags, signal });
    const { named, all, unpriced } = await whileReading([runsFolder(project)], regrade, signal);
    const warnings = dropRepeats(all.flatMap((regrading) => regrading.warnings));
    const runs = all.map((regrading) => regrading.run);
    const experiment = runs.length === named.run.report.experiment?.arms.length ? await compareArms(runs) : undefined;
    const arm = all.indexOf(named);
    const ablation = readAblation(named.run.report);
    printDiagnostics(warnings);
    if (ablation) concludeAblation(named.run, ablation, flags);
    else if (flags.json && experiment)
      printJson({
        ...named.run.report,
        experiment: { ...experiment, arm },
        comparison: experiment.arms[arm]?.comparison,
      });
    else await concludeRuns({ runs: experiment ? runs : [named.run], experiment, flags });
    const changes = all.flatMap((regrading) => [...formatFlips(regrading), ...formatLost(listLost(regrading))]);
    (flags.json ? inform : print)('', ...changes);
    const errors = dropRepeats(all.flatMap((regrading) => regrading.errors));
    printDiagnostics([...unpriced, ...errors]);
    if (errors.length > 0) return 3;
    return all.flatMap(listLost).length > 0 || warnings.length > 0 ? 1 : 0;
  });
}

function listLost({ trials }: Regrading): Regrading['trials'] {
  return trials.filter(({ after }) => after.fault === 'rebuild');
}

function formatFlips({ original, trials, restated }: Regrading): Line[] {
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
    ...(restated > 0 ? [`The broken rules changed in ${plural(restated, 'trial')} that a limit had stopped.`] : []),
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
