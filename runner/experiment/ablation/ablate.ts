import { existsSync, readdirSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { error, InputError } from '../../common/diagnostic.ts';
import { toIgnoreRule } from '../../common/glob.ts';
import { changeFiles, sweepDrafts } from '../../disk/draft.ts';
import { cutSections } from '../../harness/sections/cut.ts';
import type { AblationResult } from '../../stats/experiments/ablation.ts';
import { readAblation } from '../../stats/experiments/ablation.ts';
import type { StoredRun } from '../../store/runs.ts';
import { isKept } from '../../wording/ablation.ts';
import type { Evaluation } from '../evaluate.ts';
import { runExperiment } from '../evaluate.ts';
import type { AblationOptions } from '../options.ts';
import { ablation } from '../policies/kinds/ablation.ts';
import { resolveOptions } from '../settings.ts';

export interface Ablation extends Pick<Evaluation, 'run' | 'outage' | 'sandboxes'> {
  result: AblationResult;
  /** With `write`, once the folder is filled: its absolute path. */
  written?: string;
}

/** Runs an ablation and stores it as one run. Throws `InputError` or `EnvironmentError` when it cannot go ahead. */
export async function ablate(options: AblationOptions = {}): Promise<Ablation> {
  if (options.write !== undefined) requireEmpty(options.write);
  const { runs, harnesses, outage, sandboxes } = await runExperiment(
    await resolveOptions(options, ablation),
    options.onEvent,
  );
  const run = runs[0] as StoredRun;
  const result = readAblation(run.report) as AblationResult;
  if (options.write === undefined || !canTrim(result)) return { run, result, outage, sandboxes };
  const written = resolve(options.write);
  const dropped = result.sections.flatMap((section, index) => (isKept(section) ? [] : index));
  const files = cutSections(harnesses[0]?.files ?? [], result.sections, dropped);
  // A copy of an ignored file must not land where git would commit it.
  const ignored = files.filter((file) => file.private).map(({ path }) => `${toIgnoreRule(path)}\n`);
  if (ignored.length > 0) files.push({ path: '.gitignore', content: Buffer.from(ignored.join('')), executable: false });
  changeFiles(
    written,
    files.map(({ path, content, executable }) => ({ path, content, mode: executable ? 0o755 : 0o644 })),
  );
  return { run, result, outage, sandboxes, written };
}

/** Short of that, a section that is not shown to matter may never have had the chance. */
function canTrim({ stoppedBecause, scenarios, untested, neverPassed }: AblationResult): boolean {
  return stoppedBecause === 'settled' && new Set([...untested, ...neverPassed]).size < scenarios;
}

/** Checked before any session, so that nothing is overwritten and nothing is paid for in vain. */
function requireEmpty(folder: string): void {
  sweepDrafts(folder);
  if (!existsSync(folder) || (statSync(folder).isDirectory() && readdirSync(folder).length === 0)) return;
  const next = 'Name a folder that is new or empty. Your own files are never overwritten.';
  throw new InputError(error('bad-output', `--write cannot use ${folder}, which is not empty`, { next }));
}
