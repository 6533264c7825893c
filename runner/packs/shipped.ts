import { relative } from 'node:path';
import { type PackContent, readPack } from '../harness/pack.ts';
import { attempt } from '../project/attempt.ts';
import { readPackMaterial } from '../run/material.ts';
import type { Diagnostic } from '../schema/diagnostic.ts';
import { matchesGlob } from '../schema/glob.ts';
import { normalizePath } from '../schema/safe-path.ts';
import type { Shipped } from './findings/findings.ts';

/** Reads an unpacked pack, with the files and fingerprints of its scenarios. `folder` is a real path. */
export async function readShipped(folder: string, name: string): Promise<PackContent & Shipped> {
  const content = await readPack(folder, name);
  const diagnostics = [...content.diagnostics];
  const materials = content.scenarios.flatMap(
    (scenario) => attempt(diagnostics, () => readPackMaterial(scenario)) ?? [],
  );
  const glob = normalizePath(content.eval?.scenarios ?? '');
  const isOfScenario = ({ severity, code, at }: Diagnostic): boolean =>
    severity === 'error' &&
    code !== 'empty-scenario-glob' &&
    (code.includes('scenario') || (at !== undefined && matchesGlob(glob, relative(folder, at.file))));
  return { ...content, diagnostics, materials, hasUnreadable: diagnostics.some(isOfScenario) };
}
