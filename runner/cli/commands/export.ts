import { resolve } from 'node:path';
import { formatBytes } from '../../common/units.ts';
import { exportRun } from '../../site/export.ts';
import { writeOutput } from '../output/files.ts';
import { openRuns } from '../output/stored-runs.ts';
import { inform, print, shortenPath, styled } from '../terminal.ts';

export async function run(reference: string, flags: { out?: string }): Promise<number> {
  const [stored] = await openRuns([reference]);
  const file = resolve(flags.out ?? `trialbook-${stored.report.runId}.html`);
  const html = await exportRun(stored);
  writeOutput(file, html);
  print(`Wrote ${shortenPath(file)} (${formatBytes(Buffer.byteLength(html))}).`);
  inform(
    styled('dim', 'It holds the prompts, the harness and all that the agent wrote, so read it before you send it.'),
  );
  return 0;
}
