import { readSources } from '../../../authoring/import/find.ts';
import { countScenarios } from '../../../authoring/import/source.ts';
import { collectErrors } from '../../../common/collect-errors.ts';
import { formatBytes, plural } from '../../../common/units.ts';
import { type Synced, type SyncOptions, syncPacks } from '../../../packs/sync.ts';
import { loadProject } from '../../../project/load.ts';
import { sum } from '../../../stats/interval.ts';
import { packsFolder } from '../../../store/layout.ts';
import { sweepProject } from '../../../store/sweep.ts';
import { whileChanging } from '../../locks.ts';
import { withSignals } from '../../signals.ts';
import { inform, print, printDiagnostics, shortenPath, styled } from '../../terminal.ts';
import { formatFindings, formatSelfReported } from './output.ts';

/** Exits 1 when a pack could not be synced. What is found about a report is the pack's affair, and exits 0. */
export function run(): Promise<number> {
  return withSignals(async (signal) => {
    const project = await loadProject();
    const folder = packsFolder(project.content);
    sweepProject(project);
    const options: SyncOptions = {
      signal,
      countCases: (pack) =>
        sum(
          (collectErrors([], () => readSources(pack, pack)) ?? []).flatMap(({ drafts }) => drafts.map(countScenarios)),
        ),
      onStart: (entry, index) => inform(styled('dim', `[${index + 1}/${project.packs.length}] Fetching ${entry}`)),
      onSynced: printSynced,
      onProblem: (problem) => printDiagnostics([problem]),
    };
    const { synced, failed } = await whileChanging(folder, () => syncPacks(project, options), signal);
    if (project.packs.length === 0) {
      print('No pack is listed. Add folders, tarballs, git URLs or npm names to "packs" in trialbook.jsonc.');
      return 0;
    }
    const count = failed > 0 ? `${synced} of ${plural(synced + failed, 'pack')}` : plural(synced, 'pack');
    print(`Synced ${count} into ${shortenPath(folder)}.`);
    return failed > 0 ? 1 : 0;
  });
}

function printSynced({ snapshot, outcome, report, findings, warnings }: Synced): void {
  const { name, version, files, notes } = snapshot;
  const { state, explanation } = snapshot.report;
  const size = `${plural(files.length, 'file')}, ${formatBytes(sum(files.map(({ bytes }) => bytes)))}`;
  printDiagnostics(warnings);
  // A marketplace may have a hundred plugins, most with nothing to say.
  const isQuiet = snapshot.offer?.pack !== undefined && state === 'undeclared';
  print(
    [styled('bold', `${name}@${version}`), ` ${outcome}`, styled('dim', ` (${size})`)],
    ...(explanation && !isQuiet
      ? [styled('yellow', `  ${state === 'unfinished' ? 'Unfinished report' : 'No report'}: ${explanation}`)]
      : []),
    ...(report ? [...formatSelfReported(report), ...formatFindings(findings)] : []),
    ...notes.map((note) => styled('yellow', `  Note: ${note}`)),
    ...(isQuiet ? [] : ['']),
  );
}
