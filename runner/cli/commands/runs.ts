import { SCRIPTED_NOTICE } from '../../schema/describe/trial.ts';
import { clip } from '../../schema/text.ts';
import { describeUngraded, formatCount, listTraits } from '../../stats/describe-run.ts';
import { openShelf, readShelf, type ShelvedRun } from '../output/shelf.ts';
import { dropEmptyColumns, formatSpending, styleOf, type Table } from '../output/tables.ts';
import { drawTable } from '../output/terminal-run.ts';
import { inform, print, printDiagnostics, printJson, styled } from '../terminal.ts';

/** A damaged run is named in a warning, and the others are still listed. */
export async function run(flags: { json?: boolean }): Promise<number> {
  const { runs, broken } = readShelf(await openShelf());
  printDiagnostics(broken.map(({ problem }) => ({ ...problem, severity: 'warning' })));
  if (flags.json) printJson(runs);
  else if (runs.length === 0) print('No run is stored here yet: trialbook eval makes one.');
  else print(...drawTable(tabulateRuns(runs)));
  if (runs.some(({ scripted }) => scripted)) (flags.json ? inform : print)('', styled('yellow', SCRIPTED_NOTICE));
  return 0;
}

function tabulateRuns(runs: ShelvedRun[]): Table {
  const rows = runs.map((run) => ({
    cells: [
      run.runId,
      clip(run.label ?? '', 40),
      run.host,
      run.model,
      run.commit ? `${run.commit.slice(0, 7)}${run.dirty ? '+' : ''}` : '',
      formatCount(run),
      ...formatSpending(run.total),
      [...listTraits(run), describeUngraded(run)].filter(Boolean).join(', '),
    ],
    style: styleOf(run),
  }));
  const head = ['Run', 'Label', 'Host', 'Model', 'Commit', 'Passed', 'Tokens', 'Cost', 'Time', 'Notes'];
  return dropEmptyColumns({ head, rows, right: [5, 6, 7, 8], accent: 5 });
}
