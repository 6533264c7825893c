import { formatBytes, plural } from '../../../common/units.ts';
import { type AttachOptions, attachRun } from '../../../packs/attach/attach.ts';
import { previewShipping } from '../../../packs/attach/shipping.ts';
import { loadProject } from '../../../project/load.ts';
import { sum } from '../../../stats/interval.ts';
import { runsFolder } from '../../../store/runs.ts';
import { sweepProject } from '../../../store/sweep.ts';
import { whileChanging, whileReading } from '../../locks.ts';
import { formatTable, print, printDiagnostics, styled } from '../../terminal.ts';
import { formatFindings, formatSelfReported } from './output.ts';

export async function run(reference: string, flags: AttachOptions): Promise<number> {
  const project = await loadProject();
  sweepProject(project);
  const attachment = await whileChanging(project.root, () =>
    whileReading([runsFolder(project)], () => attachRun(project, reference, flags)),
  );
  const { report, written } = attachment;
  const total = `${plural(written.size, 'file')}, ${formatBytes(sum([...written.values()]))}`;
  const transcripts = flags.transcripts
    ? 'Read the transcripts before you publish.'
    : 'Transcripts were left out. Add --transcripts to include them.';
  print(
    styled('bold', `Attached run ${report.runId} to ${project.pack?.name ?? [...written.keys()][0]}`),
    ...formatSelfReported(report),
    '',
    ...formatTable(
      [...written].map(([path, bytes]) => ['', formatBytes(bytes), path]),
      [1],
    ),
    `Wrote ${total}. ${transcripts}`,
  );
  const { warnings, findings } = await previewShipping(project, attachment);
  if (findings) {
    print(
      '',
      'Once the pack is published, readers will see:',
      ...formatFindings(findings, ['consistent', 'complete', 'current']),
    );
  }
  printDiagnostics(warnings);
  return 0;
}
