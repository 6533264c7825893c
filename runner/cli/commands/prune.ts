import { error, InputError } from '../../common/diagnostic.ts';
import { formatList, plural } from '../../common/units.ts';
import { summarizeStoredRuns } from '../../experiment/summaries.ts';
import { listStateRuns } from '../../stats/present.ts';
import { deleteRun, type KeepReason, type PruneRules, planPrune } from '../../store/prune.ts';
import { type RunLocation, runsFolder } from '../../store/runs.ts';
import { sweepProject } from '../../store/sweep.ts';
import { tabulateRuns } from '../../wording/report/run-tables.ts';
import { confirm } from '../confirm.ts';
import { whileChanging, whileReading } from '../locks.ts';
import { drawTable } from '../output/draw.ts';
import { findRunLocation } from '../stored-runs.ts';
import { print, printDiagnostics } from '../terminal.ts';

interface Flags {
  keep?: number;
  olderThan?: number;
  dryRun?: boolean;
  yes?: boolean;
}

/** When neither `--keep` nor `--older-than` is given. */
const DEFAULT_KEEP = 20;

const REASONS: Record<KeepReason, string> = {
  latest: 'among the latest',
  recent: 'not old enough',
  labelled: 'labelled',
  running: 'still running',
  present: "with a scenario's latest result",
  paired: 'paired with a kept run',
  atlante: 'in .atlante/',
};

export async function run({ keep, olderThan, dryRun, yes }: Flags): Promise<number> {
  const location = await findRunLocation();
  const rules = { keep: keep ?? (olderThan === undefined ? DEFAULT_KEEP : 0), olderThan };
  if (!dryRun) sweepProject(location);
  const folder = runsFolder(location);
  const plan = (): string[] => printPlan(location, rules, dryRun);
  // With nobody to ask, no other command comes between the plan and the deletion.
  if (yes && !dryRun) return whileChanging(folder, () => deleteRuns(plan()));
  const doomed = await whileReading([folder], plan);
  if (dryRun || doomed.length === 0) return 0;
  if (!(await ask(`Delete ${plural(doomed.length, 'run')} permanently?`))) {
    print('Nothing was deleted.');
    return 0;
  }
  // While the question was open, a regrade or a merge may have given a run a reason to stay.
  return whileChanging(folder, () => {
    const fates = planPrune(location, summarizeStoredRuns(location).runs, rules, listStateRuns);
    const still = fates.flatMap(({ run, kept }) => (!kept && doomed.includes(run.folder) ? run.folder : []));
    if (still.length < doomed.length)
      print(`Sparing ${plural(doomed.length - still.length, 'run')} that changed meanwhile.`);
    return deleteRuns(still);
  });
}

/** Returns the folders of the runs that are to go. */
function printPlan(location: RunLocation, rules: PruneRules, dryRun?: boolean): string[] {
  const { runs, broken } = summarizeStoredRuns(location);
  const fates = planPrune(location, runs, rules, listStateRuns);
  const next = 'It was kept, because it may have a label. If you do not need it, delete its folder yourself.';
  printDiagnostics(broken.map(({ problem }) => ({ ...problem, severity: 'warning', next })));

  const doomed = fates.flatMap(({ run, kept }) => (kept ? [] : [run]));
  const reasons = Object.entries(REASONS).flatMap(([reason, words]) => {
    const count = fates.filter(({ kept }) => kept === reason).length;
    return count > 0 ? [`${count} ${words}`] : [];
  });
  const keeping = reasons.length > 0 ? [`Keeping ${formatList(reasons, reasons.length)}.`] : [];
  const count = `${dryRun ? 'Would delete' : 'To delete:'} ${plural(doomed.length, 'run')}`;
  print(...(doomed.length === 0 ? ['Nothing to delete.'] : [count, ...drawTable(tabulateRuns(doomed))]), ...keeping);
  return doomed.map(({ folder }) => folder);
}

function deleteRuns(folders: string[]): number {
  if (folders.length > 0) print(`Deleted ${plural(folders.filter(deleteRun).length, 'run')}.`);
  return 0;
}

async function ask(question: string): Promise<boolean> {
  if (process.stdin.isTTY) return confirm(question);
  const next = 'Add --yes to delete these runs, or --dry-run only to list them.';
  throw new InputError(
    error('not-confirmed', 'Nothing was deleted, because there is no terminal in which to ask you first', { next }),
  );
}
