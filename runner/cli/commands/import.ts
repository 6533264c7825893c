import type { Imported } from '../../authoring/import/import.ts';
import { importSuites } from '../../authoring/import/import.ts';
import type { ImportOptions } from '../../authoring/import/source.ts';
import { formatList, formatNumber, plural } from '../../common/units.ts';
import { loadProject } from '../../project/load.ts';
import { sum } from '../../stats/interval.ts';
import { sweepProject } from '../../store/sweep.ts';
import { whileChanging } from '../locks.ts';
import { joinSections } from '../output/draw.ts';
import { formatTable, type Line, print, printDiagnostics, printJson, styled } from '../terminal.ts';

export async function run(path: string, flags: ImportOptions & { dryRun?: boolean; json?: boolean }): Promise<number> {
  const project = await loadProject();
  const convert = () => importSuites(project, path, flags);
  if (!flags.dryRun) sweepProject(project);
  const { sources, warnings } = await (flags.dryRun ? convert() : whileChanging(project.root, convert));
  const refusals = sources.flatMap((source) => source.refusals);
  if (flags.json) printJson({ dryRun: Boolean(flags.dryRun), sources });
  else
    print(
      ...joinSections([
        formatSources(sources),
        formatNotes('Skipped', sources, ({ skipped }) => (skipped ? [skipped] : []), Infinity),
        formatNotes('Dropped or changed', sources, ({ notes }) => notes, 2),
        formatKept(sources),
      ]),
      '',
    );
  printDiagnostics([...refusals, ...warnings]);
  if (!flags.json) print(...formatEnding(sources, flags.dryRun));
  return refusals.length > 0 ? 1 : 0;
}

function formatSources(sources: Imported[]): Line[] {
  return formatTable(
    sources
      .filter(({ skipped }) => !skipped)
      .map(({ source, format, scenarios }) => [source, styled('dim', format), plural(scenarios.length, 'scenario')]),
    [2],
  );
}

/** Each note once, with the sources that it is about. */
function formatNotes(title: string, sources: Imported[], pick: (source: Imported) => string[], most: number): Line[] {
  const notes = sources.flatMap((item) => pick(item).map((note) => ({ source: item.source, note })));
  const lines = [...Map.groupBy(notes, ({ note }) => note)].map(([note, group]) => [
    `  ${note} `,
    styled(
      'dim',
      `(${formatList(
        group.map(({ source }) => source),
        most,
      )})`,
    ),
  ]);
  return lines.length > 0 ? [styled('bold', title), ...lines] : [];
}

function formatKept(sources: Imported[]): Line[] {
  const kept = sources.flatMap(({ files }) =>
    files.flatMap(({ path, change }) => (change === 'kept' ? `  ${path}` : [])),
  );
  return kept.length > 0
    ? [styled('bold', 'Not overwritten, because you edited them. Delete a file to import it again'), ...kept]
    : [];
}

function formatEnding(sources: Imported[], isDry = false): Line[] {
  const count = sum(sources.map(({ scenarios }) => scenarios.length));
  const changes = Map.groupBy(
    sources.flatMap(({ files }) => files),
    ({ change }) => change,
  );
  const tally = [...changes].map(([change, { length }]) => `${plural(length, 'file')} ${change}`).join(', ');
  const [refused = 0, skipped = 0] = (['refused', 'skipped'] as const).map((key) =>
    sum(sources.map(({ cases }) => cases[key])),
  );
  const rest = Object.entries({ refused, skipped })
    .flatMap(([fate, n]) => (n > 0 ? `${formatNumber(n)} ${n === 1 ? 'was' : 'were'} ${fate}` : []))
    .join(' and ');
  const headline = `${isDry ? 'Would import' : 'Imported'} ${plural(count, 'scenario')}${tally && ` (${tally})`}${rest && `. Of ${plural(count + refused + skipped, 'case')} in ${plural(sources.length, 'source')}, ${rest}`}.`;
  if (isDry || count === 0) return [headline];
  return [headline, [styled('dim', 'next: '), `trialbook eval --tag imported --trials 1 --max-sessions ${count}`]];
}
