import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { listUnwanted } from '../../../runner/checks/describe.ts';
import { decodeText } from '../../../runner/common/text.ts';
import type { Trial } from '../../../runner/schema/trial.ts';
import { type Patch, parsePatch } from '../../render/patch.ts';
import { href } from '../links.ts';
import { downloadRoute, type OpenRun, readRunFile } from '../run-source.ts';

export interface TrialPatch extends Patch {
  /** The paths that a failed check objects to. */
  unwanted: string[];
  /** Its end was not stored. */
  cut: boolean;
  download?: string;
}

/** The stored patch, or else the start of it that the report holds. Undefined if neither was recorded. */
export function readPatch(run: OpenRun, trial: Trial, isWhole: boolean): TrialPatch | undefined {
  const stored = readRunFile(run, trial.patch);
  // A report that came alone never had its patch. Beside other evidence, a missing one was deleted on purpose.
  if (!stored && trial.patch && existsSync(join(run.folder, 'trials'))) return undefined;
  const text = stored?.toString() ?? trial.diff ?? (trial.changes && '');
  if (text === undefined) return undefined;
  const unwanted = (trial.checks ?? []).flatMap(listUnwanted);
  // Atlante ends a diff that it has cut with a line of its own.
  const isStart =
    /\n… truncated[^\n]*\n?$/.test(text.slice(-200)) || (trial.patch?.bytes ?? 0) > Buffer.byteLength(text);
  return {
    ...parsePatch(text, unwanted, (path) => readText(run, trial, path), isWhole),
    unwanted,
    cut: stored ? trial.patch?.state === 'cut' : isStart,
    download: stored && trial.patch && href(downloadRoute(run, trial.patch)),
  };
}

function readText(run: OpenRun, trial: Trial, path: string): string | undefined {
  const copy = trial.files?.find((file) => file.path === path);
  const content = copy?.binary || copy?.state === 'cut' ? undefined : readRunFile(run, copy);
  return content && decodeText(content);
}
