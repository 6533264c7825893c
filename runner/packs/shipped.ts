import { relative } from 'node:path';
import { collectErrors } from '../common/collect-errors.ts';
import type { Diagnostic } from '../common/diagnostic.ts';
import { matchesGlob } from '../common/glob.ts';
import { normalizePath } from '../common/safe-path.ts';
import { readPackInputs } from '../trial/inputs.ts';
import type { Shipped } from './findings/findings.ts';
import type { PackContent } from './pack-content.ts';
import { readPack } from './read-pack.ts';

/** Reads an unpacked pack, with the files and fingerprints of its scenarios. `folder` is a real path. */
export async function readShipped(folder: string, name: string): Promise<PackContent & Shipped> {
  const content = await readPack(folder, name);
  const diagnostics = [...content.diagnostics];
  const inputs = content.scenarios.flatMap(
    (scenario) => collectErrors(diagnostics, () => readPackInputs(scenario)) ?? [],
  );
  const glob = normalizePath(content.eval?.scenarios ?? '');
  const isOfScenario = ({ severity, code, at }: Diagnostic): boolean =>
    severity === 'error' &&
    code !== 'empty-scenario-glob' &&
    (code.includes('scenario') || (at !== undefined && matchesGlob(glob, relative(folder, at.file))));
  return { ...content, diagnostics, inputs, hasUnreadable: diagnostics.some(isOfScenario) };
}
