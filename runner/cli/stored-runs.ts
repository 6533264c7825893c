import { InputError } from '../common/diagnostic.ts';
import { findRun, findRunPath } from '../store/find.ts';
import type { RunLocation, StoredRun } from '../store/runs.ts';

/** The project in the working directory. */
export async function findRunLocation(): Promise<RunLocation> {
  return (await import('../project/load.ts')).loadProject();
}

/** Finds runs as the user named them. Paths need no project, so reports from other machines can be read anywhere. */
export async function openRuns<const Names extends string[]>(
  references: Names,
): Promise<{ [Position in keyof Names]: StoredRun }> {
  return findRuns(await findLocationOf(references), references);
}

/** A bare name may be a folder and a label may hold a slash, so the project is tried first either way. */
export function findLocationOf(references: string[]): Promise<RunLocation | undefined> {
  return findRunLocation().catch((thrown: unknown) => {
    const arePaths = references.every((reference) => /[/\\]/.test(reference) || findRunPath(reference));
    if (arePaths && thrown instanceof InputError) return undefined;
    throw thrown;
  });
}

export function findRuns<const Names extends string[]>(
  location: RunLocation | undefined,
  references: Names,
): { [Position in keyof Names]: StoredRun } {
  return references.map((reference) => findRun(location, reference)) as { [Position in keyof Names]: StoredRun };
}
