import { readFileSync, realpathSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { LIMITS } from '../common/limits.ts';
import { isWithin } from '../common/safe-path.ts';
import { decodeText } from '../common/text.ts';
import { isTooDeep } from '../document/document.ts';
import { listFindings } from '../schema/check-result.ts';
import type { Plan } from '../schema/plan.ts';
import type { StoredFile } from '../schema/stored-file.ts';
import { type Transcript, type TranscriptEvent, transcriptEventSchema } from '../schema/transcript.ts';
import type { Trial } from '../schema/trial.ts';

/** The absolute path of a file of evidence, if it is a regular file of a sane size inside the run's folder. */
export function locateEvidence(folder: string, stored: StoredFile | undefined): string | undefined {
  return inspectEvidence(folder, stored)?.path;
}

export function inspectEvidence(
  folder: string,
  stored: StoredFile | undefined,
): { path: string; bytes: number } | undefined {
  if (!stored) return undefined;
  try {
    const file = realpathSync.native(join(folder, stored.file));
    const stats = statSync(file);
    const sound = stats.isFile() && stats.size <= 2 * LIMITS.transcriptBytes;
    // A folder that a real path lies in is real itself, which spares most calls a second look at the disk.
    return sound && (file.startsWith(folder + sep) || isWithin(realpathSync.native(folder), file))
      ? { path: file, bytes: stats.size }
      : undefined;
  } catch {
    return undefined;
  }
}

/** Undefined when the file is missing, as beside a report that was copied alone. */
export function readEvidence(folder: string, stored: StoredFile | undefined): Buffer | undefined {
  const file = locateEvidence(folder, stored);
  return file === undefined ? undefined : readFileSync(file);
}

export function readTranscript(folder: string, trial: Pick<Trial, 'transcript'>): Transcript | undefined {
  const content = readEvidence(folder, trial.transcript);
  if (!content) return undefined;
  const lines = decodeText(content).split('\n').filter(Boolean);
  const events = lines.flatMap((line) => parseEvent(line) ?? []);
  return { events, complete: events.length === lines.length && !trial.transcript?.partial };
}

/** Every file of evidence that a trial names, once each. */
export function listEvidence(trial: Trial): StoredFile[] {
  const checked = (trial.checks ?? []).flatMap(listFindings).map(({ evidence }) => evidence.stored);
  const all = [trial.patch, trial.transcript, trial.answer, ...(trial.files ?? []), ...checked];
  return [...new Map(all.flatMap((stored) => (stored ? [[stored.file, stored]] : []))).values()];
}

/** The stored text of a run's fixtures, by path from its folder, for a run that is derived from it. */
export function readFixtureCopies(folder: string, { scenarios }: Plan): Map<string, Buffer> {
  const copies = Object.values(scenarios).flatMap(({ fixture }) => fixture.copies ?? []);
  return new Map(
    copies.flatMap((stored) => {
      const content = stored.file.startsWith('fixtures/') && readEvidence(folder, stored);
      return content ? [[stored.file, content]] : [];
    }),
  );
}

function parseEvent(line: string): TranscriptEvent | undefined {
  try {
    const value: unknown = JSON.parse(line);
    return isTooDeep(value) ? undefined : transcriptEventSchema.safeParse(value).data;
  } catch {
    return undefined;
  }
}
