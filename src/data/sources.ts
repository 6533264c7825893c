import { getPacks } from '../packs/packs.ts';
import type { RunSource } from './run-source.ts';
import { getRuns } from './runs.ts';

/** Every run that has trial pages, and so evidence to download. */
export async function listRunSources(): Promise<RunSource[]> {
  const reports = (await getPacks()).packs.flatMap(({ versions }) => versions.flatMap(({ run }) => run ?? []));
  return [...(await getRuns()).runs.map(({ source }) => source), ...reports];
}
