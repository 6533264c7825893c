import { resolve } from 'node:path';
import { formatBytes } from '../../common/units.ts';
import { inspect } from '../../disk/disk.ts';
import { replaceFile } from '../../disk/draft.ts';
import { exportRun } from '../../site/export.ts';
import { withRuns } from '../locks.ts';
import { writeOutput } from '../output/files.ts';
import { inform, print, shortenPath, styled } from '../terminal.ts';

export async function run(reference: string, flags: { out?: string }): Promise<number> {
  const { stored, html } = await withRuns([reference], async ([stored]) => ({ stored, html: await exportRun(stored) }));
  const file = resolve(flags.out ?? `trialbook-${stored.report.runId}.html`);
  // A link or a device, such as /dev/stdout, is written through.
  if (inspect(file)?.isFile() === false) writeOutput(file, html);
  else replaceFile(file, html);
  print(`Wrote ${shortenPath(file)} (${formatBytes(Buffer.byteLength(html))}).`);
  inform(
    styled(
      'dim',
      'It includes the prompts, the harness and everything the agent wrote, so read it before you share it.',
    ),
  );
  return 0;
}
