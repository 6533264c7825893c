import { summarizeStoredRuns } from '../../experiment/summaries.ts';
import { listStates, type State } from '../../stats/present.ts';
import type { RunSummary } from '../../stats/summary.ts';
import { tabulateRuns } from '../../wording/report/run-tables.ts';
import { formatCount } from '../../wording/run.ts';
import { describeStanding } from '../../wording/standing.ts';
import { SCRIPTED_NOTICE } from '../../wording/verdicts.ts';
import { drawTable } from '../output/draw.ts';
import { findRunLocation } from '../stored-runs.ts';
import { inform, type Line, print, printDiagnostics, printJson, styled } from '../terminal.ts';

/** A damaged run is named in a warning, and the others are still listed. */
export async function run(flags: { json?: boolean }): Promise<number> {
  const { runs, broken } = summarizeStoredRuns(await findRunLocation());
  printDiagnostics(broken.map(({ problem }) => ({ ...problem, severity: 'warning' })));
  if (flags.json) printJson(runs);
  else if (runs.length === 0) print('There are no runs yet. To make one, run: trialbook eval');
  else print(...drawTable(tabulateRuns(runs)), ...listStates(runs).slice(0, 1).flatMap(drawState));
  if (runs.some(({ scripted }) => scripted)) (flags.json ? inform : print)('', styled('yellow', SCRIPTED_NOTICE));
  return 0;
}

function drawState(state: State<RunSummary>): Line[] {
  const { headline } = describeStanding(state);
  return [
    '',
    [styled('bold', headline), `: ${formatCount(state)} in the latest results of ${state.host} · ${state.model}`],
  ];
}
